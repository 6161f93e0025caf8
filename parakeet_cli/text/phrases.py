"""Rating the places where a line or a cue may break, by how closely the words on either side belong together.

A phrase begins with small words and ends with content words, as in "of the gang members". So the good places are
before a small word, and the bad ones are after it or between two content words.
"""

import re

from parakeet_cli.text.disfluencies import sounds_like_filler
from parakeet_cli.text.function_words import CONJUNCTIONS, SUBJECTS, binds_to_next
from parakeet_cli.text.numbers import is_number
from parakeet_cli.text.words import bare_lower, ends_sentence

# The cost of a break. One more cue costs 10, so a cue is added rather than "gang / members" be parted.
_AT_SENTENCE = -10.0
_AT_MARK = 0.0
_BEFORE_CLAUSE = 6.0
_BEFORE_PREPOSITION = 10.0
_BEFORE_SMALL_WORD = 16.0
_INSIDE_PHRASE = 40.0
BOUND = 120.0  # after a word that needs the next, which is worse than a cue of one word
_AFTER_ARTICLE = 600.0  # or after a preposition

_CLAUSE_OPENERS = {
    "cs": "který která které kteří když protože aby pokud kde",
    "da": "som at når hvis fordi hvor mens da",
    "de": "als ob obwohl während nachdem bevor damit sondern denn wie wo sowie",
    "en": "that which who whom whose when where while whereas what how why unless though so nor",
    "es": "cuando donde como si aunque mientras quien sino ni pues",
    "fi": "joka jotka kun jos koska kuin sekä",
    "fr": "qui quand où dont comme si lorsque parce puisque car ni qu'il qu'elle qu'on qu'ils",
    "it": "quando dove come se perché mentre",
    "nl": "dat die als wanneer waar terwijl want",
    "pl": "który która które którzy kiedy gdy jeśli bo żeby aby oraz lub",
    "pt": "quando onde como se porque enquanto embora",
    "ru": "который которая которое которые когда если чтобы где как потому а",
    "sv": "som att när eftersom där medan",
    "uk": "який яка яке які коли якщо щоб де як бо та а",
}
_DETERMINERS = {
    "da": "min mit mine sin sit sine vores deres hans hendes enhver ethvert denne dette disse",
    "de": "mein meine meinen meinem meiner seine seinen seinem seiner ihre ihren ihrem ihrer unser unsere unseren "
    "dieser diese dieses diesen diesem kein keine keinen jeder jede jedes sehr",
    "en": "my your our their its his every each any some no these those very such another several",
    "es": "mi mis tu tus su sus nuestro nuestra este esta estos estas ese esa cada muy tan",
    "fr": "mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs ce cet cette ces chaque très",
    "it": "mio mia suo sua suoi nostro nostra questo questa questi queste ogni",
    "nl": "mijn jouw haar onze hun deze elke ieder geen",
    "pl": "mój moja moje jego jej ich nasz nasza ten ta te każdy bardzo",
    "pt": "meu minha seu sua seus suas nosso nossa este esta esse essa cada",
    "ru": "мой моя моё мои наш наша наши свой своя свои этот эта эти каждый очень",
    "sv": "min mitt mina sin sitt sina vår våra deras hans hennes denna detta varje",
}
_BEFORE_VERBS = {  # auxiliaries, negations and unstressed pronouns
    "cs": "ne",
    "da": "er var har havde kan skal vil må ikke",
    "en": "am is are was were be been being has have had do does did will would shall should can could may might must "
    "not never don't doesn't didn't won't wouldn't can't cannot couldn't isn't aren't wasn't haven't hasn't",
    "es": "no se me te nos le les ha han había habían he es son está están fue era puede pueden",
    "fr": "ne se me te nous vous lui y a ai ont avait est sont était s'est n'est n'a peut peuvent",
    "it": "non si mi ti ci ha hanno è sono era può",
    "pl": "nie",
    "pt": "não me é são foi está tem pode",
    "ru": "не",
    "sv": "är var har hade kan ska vill inte",
    "uk": "не",
}
# These prepositions tie a noun or a verb to what follows, so a break before them is not as good as before others.
_LINKING = {"en": "of off", "es": "de del", "fr": "de des du d'un d'une", "it": "di del della", "pt": "de do da"}
_MARK = re.compile(r"[,;:.?!…—–)\]][\"'»”’)]*$")
_OPENING_MARKS = tuple('(«“„¿¡["')


def break_cost(before: str, after: str, language: str | None) -> float:
    """Return the cost of a break between these two words, which have their punctuation."""
    language = language or ""
    first, second = bare_lower(before), bare_lower(after)
    if ends_sentence(before, after, language or None):
        return _AT_SENTENCE
    if before.endswith(".") and len(first) <= 4 and before[-2:-1] != ".":  # a title, an initial or an ordinal
        return BOUND
    if _MARK.search(before):
        return _AT_MARK
    if binds_to_next(before, language):
        return _AFTER_ARTICLE
    if _needs_next(first, language):
        return BOUND
    if sounds_like_filler(first, language) or sounds_like_filler(second, language):
        return _BEFORE_SMALL_WORD
    if _opens_clause(second, language) or after.startswith(_OPENING_MARKS):
        return _BEFORE_CLAUSE
    if binds_to_next(after, language) and not _is_in(_LINKING, second, language):
        return _BEFORE_PREPOSITION if second not in ("a", "an", "the") or language != "en" else _BEFORE_SMALL_WORD
    if binds_to_next(after, language) or _needs_next(second, language):
        return _BEFORE_SMALL_WORD
    is_name = before[:1].isupper() and after[:1].isupper() and language != "de"  # German gives every noun a capital
    is_counted = first[-1:].isdigit() or is_number(before, language) or (language == "en" and first.endswith("'s"))
    return BOUND if is_name or is_counted else _INSIDE_PHRASE


def _opens_clause(word: str, language: str) -> bool:
    return word in CONJUNCTIONS.get(language, ()) or _is_in(_CLAUSE_OPENERS, word, language)


def _needs_next(word: str, language: str) -> bool:
    is_listed = _is_in(_DETERMINERS, word, language) or _is_in(_BEFORE_VERBS, word, language)
    return is_listed or word in SUBJECTS.get(language, ()) or _opens_clause(word, language)


def _is_in(lists: dict[str, str], word: str, language: str) -> bool:
    return f" {word} " in f" {lists.get(language, '')} " and bool(word)
