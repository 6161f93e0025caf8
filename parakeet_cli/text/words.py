"""Written words: taking one apart, where sentences end, and timing words that take the place of others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import sentencex
from rapidfuzz.distance import Indel

from parakeet_cli.events import Word
from parakeet_cli.text.languages import alphabets_in

_PARTS = re.compile(r"([\"'«“„‘(\[¿¡]*)(.*?)([,.?!…;:\"'»“”’)\]]*)", re.DOTALL)

_CLOSERS = "\"'»”)"
_ORDINAL_LANGUAGES = ("cs", "da", "de", "et", "fi", "hr", "hu", "lv", "pl", "sk", "sl")  # which write "3." for "third"
_ORDINAL = re.compile(r"\d{1,2}\.")
_INITIALS = re.compile(r"[^\W\d]\.|(\w{1,2}\.){2,}")
_TITLE = re.compile(r"(Mr|Mrs|Ms|Dr|Dra|Prof|St|Sr|Sra|Mme|Nr|vs|bzw|ca)\.")  # in any language, or if it is not known


def parts_of(text: str) -> tuple[str, str, str]:
    """The opening marks, the word itself, and the closing marks."""
    found = _PARTS.fullmatch(text)
    return (found[1], found[2], found[3]) if found else ("", text, "")


def key_of(text: str) -> str:
    """A word without case and punctuation."""
    return "".join(filter(str.isalnum, text)).casefold()


def capitalised(text: str) -> str:
    lead, bare, tail = parts_of(text)
    return lead + bare[:1].upper() + bare[1:] + tail


def common_runs(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int, int]]:
    """What two texts share, in order: each run's place in both, and its length. The last is empty, at their ends."""
    return [(run.a, run.b, run.size) for run in Indel.opcodes(first, second).as_matching_blocks()]


def shared_times(texts: Sequence[str], start: float, end: float) -> list[tuple[float, float]]:
    """Each gets a part of the time, by its length."""
    sums = [0, *accumulate(map(len, texts))]
    return list(pairwise(round(start + (end - start) * done / max(sums[-1], 1), 3) for done in sums))


def spread(texts: Sequence[str], like: Word, start: float, end: float) -> list[Word]:
    times = shared_times(texts, start, end)
    return [
        replace(like, text=text, start=first, end=last, paragraph=None if index else like.paragraph)
        for index, (text, (first, last)) in enumerate(zip(texts, times, strict=True))
    ]


def retyped(words: Sequence[Word], texts: Sequence[str]) -> list[Word]:
    """Words that are left keep their times. New ones share those of the words that they replace, or the pause."""
    result: list[Word] = []
    done = new_done = 0
    for at, new_at, size in common_runs([key_of(word.text) for word in words], list(map(key_of, texts))):
        old, like = words[done:at], replace(words[min(done, len(words) - 1)], confidence=1.0, paragraph=None)
        start = old[0].start if old else result[-1].end if result else like.start
        result += spread(texts[new_done:new_at], like, start, old[-1].end if old else max(like.start, start))
        result += [replace(words[at + n], text=texts[new_at + n]) for n in range(size)]
        done, new_done = at + size, new_at + size
    return result


def ends_sentence(word: str, following: str | None = None, language: str | None = None) -> bool:
    """Without the `following` word, only an end that is certain counts."""
    bare, opening = word.rstrip(_CLOSERS), (following or "").lstrip("\"'«“(¿¡")
    is_greek_question = bare.endswith((";", "\u037e")) and (language == "el" or "GREEK" in alphabets_in(bare))
    if not (bare.endswith((".", "?", "!", "…")) or is_greek_question) or opening[:1].islower():
        return False
    if not bare.endswith(".") or bare != word:
        return True
    if _TITLE.fullmatch(word):
        return False
    is_ordinal = language in _ORDINAL_LANGUAGES and _ORDINAL.fullmatch(word)
    is_abbreviation = len(sentencex.segment(language or "en", f"Name name {word} Name name")) == 1
    if word.lower() not in ("i.", "no.") and (is_ordinal or is_abbreviation or _INITIALS.fullmatch(word)):
        return opens_sentences(opening, language or "en")  # and so is no name or noun that belongs to this word
    return True


def opens_sentences(word: str, language: str) -> bool:
    from stopwordsiso import stopwords

    return not _INITIALS.fullmatch(word) and word.rstrip(",.?!").casefold() in stopwords(language)
