"""Replacing whole words and phrases: the user's own list, and punctuation that was dictated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from parakeet_cli.events import Word
from parakeet_cli.text.words import capitalised, parts_of, spread

PAUSE_SECONDS = 2.0  # no phrase has a longer one inside it
_BREAK, _OPENERS, _STOPS = "\n", ("(", "“", "„", "«", "¿", "¡"), (".", "?", "!")
_SPOKEN = {
    "en": {
        ",": "comma", ".": "period|full stop", "?": "question mark", "!": "exclamation mark|exclamation point",
        ":": "colon", ";": "semicolon|semi colon", "(": "open parenthesis|open bracket", "“": "open quote",
        ")": "close parenthesis|close bracket", "”": "close quote|end quote", _BREAK: "new paragraph|new line",
    },
    "de": {
        ",": "komma", ".": "punkt", "?": "fragezeichen", "!": "ausrufezeichen|ausrufungszeichen", ":": "doppelpunkt",
        ";": "semikolon|strichpunkt", "(": "klammer auf", ")": "klammer zu", _BREAK: "neuer absatz|neue zeile",
    },
    "fr": {
        ",": "virgule", ".": "point|point final", "?": "point d'interrogation", "!": "point d'exclamation",
        ":": "deux points", ";": "point virgule", "(": "ouvrez la parenthèse|ouvrir la parenthèse",
        ")": "fermez la parenthèse|fermer la parenthèse", _BREAK: "nouveau paragraphe|à la ligne|nouvelle ligne",
    },
    "es": {
        ",": "coma", ".": "punto|punto final|punto y seguido", "?": "signo de interrogación|cerrar interrogación",
        "!": "signo de exclamación|cerrar exclamación", "¿": "abrir interrogación", "¡": "abrir exclamación",
        ":": "dos puntos", ";": "punto y coma", "(": "abrir paréntesis", ")": "cerrar paréntesis",
        _BREAK: "nuevo párrafo|nueva línea", "." + _BREAK: "punto y aparte",
    },
}  # fmt: skip
# After one of these, the mark is talked about and not dictated: "a comma", "the period".
_ARTICLES = {
    "en": ("a", "an", "the"),
    "de": ("ein", "einen", "einem", "der", "den", "dem", "zum"),
    "fr": ("un", "une", "le", "la", "au", "du", "ce"),
    "es": ("un", "una", "el", "la", "en", "a", "al"),
}
# These are nouns too, which they stay between a determiner and the rest of their clause: "the grace period expires".
_NOUNS = ("period", "colon", "punkt", "point", "punto")
_NOUN_PHRASE_WORDS = 3
_DETERMINERS = {
    "en": "a an the this that each every my your his her its our their",
    "de": "ein einen einem der den dem zum dieser diesen diesem jeder jeden kein keinen",
    "fr": "un le au du ce chaque mon ton son notre votre leur",
    "es": "un el al del este ese cada mi tu su nuestro",
}
_CLAUSE_OPENERS = {
    "en": "i you he she it we they there this the then please thanks what how why when where who do but so",
    "de": "ich du er sie es wir ihr das die dann bitte danke was wie warum wann wo wer aber",
    "fr": "je j'ai tu il elle on nous vous ils elles c'est le la les merci comment pourquoi quand mais",
    "es": "yo tú él ella nosotros ellos el la los las gracias qué cómo cuándo dónde pero luego",
}
_BREATH_SECONDS = 0.4

Phrase = tuple[str, ...]


class Rewritten(NamedTuple):
    source: int  # the index of the word that it begins at
    word: Word


def phrase_of(text: str) -> Phrase:
    """Case, hyphens and the marks around each word do not count."""
    keys = (parts_of(word)[1].casefold().replace("’", "'") for word in text.replace("-", " ").split())
    return tuple(filter(None, keys))


class Replacements:
    def __init__(self, listed: Mapping[str, str], spoken_punctuation: bool) -> None:
        self._listed = {phrase_of(old): new.split() for old, new in listed.items()}
        self._marks = {
            code: {phrase_of(name): mark for mark, names in table.items() for name in names.split("|")}
            for code, table in (_SPOKEN if spoken_punctuation else {}).items()
        }
        phrases = [*self._listed, *(phrase for table in self._marks.values() for phrase in table)]
        self._may_change_the_last = bool(self._marks) or not all(self._listed.values())
        self._beginnings = {phrase[:count] for phrase in phrases for count in range(1, len(phrase))}

    def rewrite(self, words: Sequence[Word], may_go_on: bool = False) -> tuple[list[Rewritten], int]:
        """The words as they are to be written, and how many were used. If more may come, the last ones have to wait."""
        done: list[Rewritten] = []
        unmarked: Word | None = None  # the last word, while its punctuation is still the model's own
        index, opening, capital, paragraph = 0, "", False, False
        while index < len(words):
            before = done[-1].word if done else None
            count, new, is_open = self._match(words, index, before)
            if isinstance(new, str) and count == 1 and _may_be_a_noun(words[index], done):
                is_open |= index + 1 == len(words)
                new = None if index + 1 < len(words) and _goes_on(words[index], words[index + 1]) else new
            if is_open and may_go_on:
                break
            first, last = words[index], words[index + count - 1]
            if isinstance(new, str) and (new in _OPENERS or new == _BREAK or before):
                opening += new * (new in _OPENERS)
                paragraph |= new.endswith(_BREAK)
                capital = capital or new.endswith((*_STOPS, _BREAK))
                if before and new not in _OPENERS and (mark := new.rstrip(_BREAK)):
                    text = before.text if before is not unmarked and mark in ")”" else before.text.rstrip(",.?!;:")
                    done[-1] = done[-1]._replace(word=replace(before, text=text + mark, end=last.end))
            elif new == []:  # as `clean` does: its capital and opening marks go to the next, and its stop to the last
                (lead, bare, _), tail = parts_of(first.text), parts_of(last.text)[2]
                opening, paragraph = opening + lead, paragraph or bool(first.paragraph)
                if not before or before.text.endswith(_STOPS) or before.speaker != first.speaker:
                    capital |= bare[:1].isupper()
                elif tail.strip(",") or (tail and before.text[0].islower()):  # unlike in "Well, uh,"
                    text = before.text.removesuffix(",") + tail * bool(tail.strip(","))
                    done[-1] = done[-1]._replace(word=replace(before, text=text))
            else:
                for word in _replaced([new] if isinstance(new, str) else new, first, last, before):
                    text = opening + (capitalised(word.text) if capital else word.text)
                    done.append(Rewritten(index, replace(word, text=text, paragraph=paragraph or word.paragraph)))
                    opening, capital, paragraph, unmarked = "", False, False, done[-1].word
            index += count
        if may_go_on and self._may_change_the_last:  # the last word may yet get a mark
            return _before_the_last(done, words)
        return done, index

    def _match(
        self, words: Sequence[Word], index: int, before: Word | None
    ) -> tuple[int, list[str] | str | None, bool]:
        """The length of the longest phrase here, its new words or its mark, and whether a longer one may follow."""
        code = words[index].language or "en"
        marks = {} if before and before.text.casefold() in _ARTICLES.get(code, ()) else self._marks.get(code, {})
        phrase: Phrase = ()
        best: tuple[int, list[str] | str | None] = 1, None
        for at in range(index, len(words)):
            is_apart = words[at].start - words[at - 1].end > PAUSE_SECONDS or words[at].speaker != words[index].speaker
            if at > index and is_apart:
                return *best, False
            phrase += phrase_of(words[at].text)
            if phrase in self._listed or phrase in marks:
                best = at + 1 - index, self._listed.get(phrase, marks.get(phrase))
            if phrase not in self._beginnings:
                return *best, False
        return *best, True


def replacements_for(listed: Mapping[str, str], spoken_punctuation: bool) -> Replacements | None:
    """None if there is nothing to do."""
    return Replacements(listed, spoken_punctuation) if listed or spoken_punctuation else None


def _may_be_a_noun(word: Word, done: list[Rewritten]) -> bool:
    return word.text.casefold() in _NOUNS and _is_in_a_noun_phrase(done, word.language)


def _is_in_a_noun_phrase(done: list[Rewritten], language: str | None) -> bool:
    """Whether the next word may be."""
    recent = takewhile(str.isalpha, (word.text.casefold() for _, word in done[: -_NOUN_PHRASE_WORDS - 1 : -1]))
    return not set(recent).isdisjoint(_DETERMINERS.get(language or "en", "").split())


def _goes_on(word: Word, following: Word) -> bool:
    opens = parts_of(following.text)[1] in _CLAUSE_OPENERS.get(word.language or "en", "").split()
    return following.text[0].islower() and following.start - word.end < _BREATH_SECONDS and not opens


def _before_the_last(done: list[Rewritten], words: Sequence[Word]) -> tuple[list[Rewritten], int]:
    """Up to a word that stands as it was said, so that starting again from there changes nothing."""
    for count in reversed(range(len(done))):
        source, word = done[count]
        follows_an_article = count and any(done[count - 1].word.text.casefold() in a for a in _ARTICLES.values())
        recent = done[max(count - _NOUN_PHRASE_WORDS, 0) : count]
        if word == words[source] and not follows_an_article and not _is_in_a_noun_phrase(recent, word.language):
            return done[:count], source
    return [], 0


def _replaced(texts: list[str] | None, first: Word, last: Word, before: Word | None) -> list[Word]:
    if not texts:
        return [first]
    (lead, bare, _), tail, new = parts_of(first.text), parts_of(last.text)[2], list(texts)
    if bare[:1].isupper() and new[0].islower() and (not before or before.text.endswith(_STOPS)):
        new[0] = capitalised(new[0])
    new[0] = lead + new[0]
    new[-1] += tail.removeprefix(".") if new[-1].endswith(".") else tail
    return spread(new, replace(first, confidence=1.0), first.start, last.end)
