"""The names by which punctuation is dictated, and telling them from the same words in their ordinary meaning."""

from parakeet_cli.events import Word
from parakeet_cli.text.function_words import binds_to_next
from parakeet_cli.text.words import bare_lower

BREAK = "\n"
NAMES_OF_MARKS = {
    "en": {
        ",": "comma", ".": "period|full stop", "?": "question mark", "!": "exclamation mark|exclamation point",
        ":": "colon", ";": "semicolon|semi colon", "(": "open parenthesis|open bracket", "“": "open quote",
        ")": "close parenthesis|close bracket", "”": "close quote|end quote", BREAK: "new paragraph|new line",
    },
    "de": {
        ",": "komma", ".": "punkt", "?": "fragezeichen", "!": "ausrufezeichen|ausrufungszeichen", ":": "doppelpunkt",
        ";": "semikolon|strichpunkt", "(": "klammer auf", ")": "klammer zu", BREAK: "neuer absatz|neue zeile",
    },
    "fr": {
        ",": "virgule", ".": "point|point final", "?": "point d'interrogation", "!": "point d'exclamation",
        ":": "deux points", ";": "point virgule", "(": "ouvrez la parenthèse|ouvrir la parenthèse",
        ")": "fermez la parenthèse|fermer la parenthèse", BREAK: "nouveau paragraphe|à la ligne|nouvelle ligne",
    },
    "es": {
        ",": "coma", ".": "punto|punto final|punto y seguido", "?": "signo de interrogación|cerrar interrogación",
        "!": "signo de exclamación|cerrar exclamación", "¿": "abrir interrogación", "¡": "abrir exclamación",
        ":": "dos puntos", ";": "punto y coma", "(": "abrir paréntesis", ")": "cerrar paréntesis",
        BREAK: "nuevo párrafo|nueva línea", "." + BREAK: "punto y aparte",
    },
}  # fmt: skip
# After one of these, the mark is talked about and not dictated: "a comma", "the period".
_ARTICLES = {
    "en": ("a", "an", "the"),
    "de": ("ein", "einen", "einem", "der", "den", "dem", "zum"),
    "fr": ("un", "une", "le", "la", "au", "du", "ce"),
    "es": ("un", "una", "el", "la", "en", "a", "al"),
}
# These are ordinary words too, which they stay if their sentence goes on: "colon cancer", "Punkt acht Uhr".
ALSO_WORDS = (
    "period", "colon", "full stop", "new line", "punkt", "neue zeile", "point", "deux points", "à la ligne",
    "nouvelle ligne", "coma", "punto", "dos puntos", "nueva línea",
)  # fmt: skip
# They also stay after a preposition or one of these words, even at the end of a sentence: "during this period".
_BEFORE_NOUNS = {
    "en": "this that each every my your his her its our their same brand grace trial waiting transition difficult "
    "long short brief first last whole",
    "de": "dieser diesen diesem jeder jeden kein keinen eine die guter wichtiger letzter letzten",
    "fr": "chaque mon ton son notre votre leur quel bon ces les de sur par pêche pêcher marqué gagné perdu",
    "es": "del este ese cada mi tu su nuestro los estos de por buen cierto tal qué",
}
_OF = ("of", "de", "du", "des", "del", "von")  # no sentence begins with these
_CLAUSE_OPENERS = {
    "en": "i you he she it we they there this the then please thanks what how why when where who do but so",
    "de": "ich du er sie es wir ihr das die dann bitte danke was wie warum wann wo wer aber",
    "fr": "je j'ai tu il elle on nous vous ils elles c'est le la les merci comment pourquoi quand mais",
    "es": "yo tú él ella nosotros ellos el la los las gracias qué cómo cuándo dónde pero luego",
}
_BREATH_SECONDS = 0.4


def is_article(word: Word | None, language: str) -> bool:
    return word is not None and word.text.casefold() in _ARTICLES.get(language, ())


def comes_before_nouns(word: Word | None, language: str) -> bool:
    if word is None:
        return False
    return binds_to_next(word.text, language) or word.text.casefold() in _BEFORE_NOUNS[language].split()


def sentence_goes_on(before: Word | None, last: Word, following: Word, mark: str) -> bool:
    """Return True if nothing shows that a clause ends with a mark's name, whose last word is `last`."""
    has_pause = following.start - last.end >= _BREATH_SECONDS or following.speaker != last.speaker
    if has_pause or not last.text[-1].isalnum():
        return False
    if bare_lower(following.text) in _OF:
        return True
    if mark == BREAK and before and not before.text[-1].isalnum():  # "Dear Jo, new line"
        return False
    openers = _CLAUSE_OPENERS.get(last.language or "en", "").split()
    return not following.text[0].isupper() and bare_lower(following.text) not in openers
