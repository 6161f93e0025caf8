"""Written words: their punctuation and spelling, where sentences end, and the times of words that replace others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import sentencex
from rapidfuzz.distance import Indel

from parakeet_cli.events import Word
from parakeet_cli.text.languages import alphabets_in

_PARTS = re.compile(r"([\"'«“„‘(\[¿¡]*)(.*?)([,.?!…—;:\"'»“”’)\]]*)", re.DOTALL)

CUT_OFF = "—"  # ends a sentence that was not finished
_CLOSERS = "\"'»”)"
_ORDINAL_LANGUAGES = ("cs", "da", "de", "et", "fi", "hr", "hu", "lv", "pl", "sk", "sl")  # which write "3." for "third"
_ORDINAL = re.compile(r"\d{1,2}\.")
_INITIALS = re.compile(r"[^\W\d]\.|(\w{1,2}\.){2,}")
_TITLE = re.compile(r"(Mr|Mrs|Ms|Dr|Dra|Prof|St|Sr|Sra|Mme|Nr|vs|bzw|ca)\.")  # in any language, or if it is not known


def split_punctuation(text: str) -> tuple[str, str, str]:
    """Split a word into its opening punctuation, the word itself, and its closing punctuation."""
    found = _PARTS.fullmatch(text)
    return (found[1], found[2], found[3]) if found else ("", text, "")


def normalise_word(text: str) -> str:
    """Remove a word's case and punctuation."""
    return "".join(filter(str.isalnum, text)).casefold()


def bare_lower(text: str) -> str:
    """Remove a word's case and the punctuation around it. An apostrophe or a hyphen inside it stays."""
    return split_punctuation(text)[1].lower().replace("’", "'")


def capitalised(text: str) -> str:
    lead, bare, tail = split_punctuation(text)
    return lead + bare[:1].upper() + bare[1:] + tail


class LeftBehind:
    """The punctuation and the capital that removed words leave to their neighbours."""

    def __init__(self) -> None:
        self.opening = ""  # punctuation for the start of the next word
        self.needs_capital = False

    def remove(self, first: str, last: str, previous: str | None, previous_is_first: bool) -> str | None:
        """Remove the words from `first` to `last`, and return the new text of the word before them.

        `previous` is that word, or None if they open a sentence. `previous_is_first` says that it opens one itself.
        """
        opening, bare, _ = split_punctuation(first)
        closing = split_punctuation(last)[2]
        self.opening += opening
        if previous is None:
            self.needs_capital |= bare[:1].isupper()
            return None
        if closing.strip(","):  # they ended the sentence
            return previous.removesuffix(",") + closing
        if closing and not previous_is_first:  # both commas were theirs, unlike in "Well, uh,"
            return previous.removesuffix(",")
        return previous

    def add_to(self, text: str) -> str:
        """Give the next word that stays whatever has been left for it."""
        text = self.opening + (capitalised(text) if self.needs_capital else text)
        self.opening, self.needs_capital = "", False
        return text


def common_runs(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int, int]]:
    """Return the runs that two texts share: each one's index in both, and its length.

    The last is empty, at their ends.
    """
    return [(run.a, run.b, run.size) for run in Indel.opcodes(first, second).as_matching_blocks()]


def shared_times(texts: Sequence[str], start: float, end: float) -> list[tuple[float, float]]:
    """Divide the time among the texts by their lengths."""
    sums = [0, *accumulate(map(len, texts))]
    return list(pairwise(round(start + (end - start) * done / max(sums[-1], 1), 3) for done in sums))


def spread(texts: Sequence[str], like: Word, start: float, end: float) -> list[Word]:
    times = shared_times(texts, start, end)
    return [
        replace(like, text=text, start=first, end=last, paragraph=None if index else like.paragraph)
        for index, (text, (first, last)) in enumerate(zip(texts, times, strict=True))
    ]


def retyped(words: Sequence[Word], texts: Sequence[str]) -> list[Word]:
    """Time corrected texts.

    Unchanged words keep their times, and new ones share those of the words that they replace.
    """
    result: list[Word] = []
    done = new_done = 0
    for at, new_at, size in common_runs(
        [normalise_word(word.text) for word in words], list(map(normalise_word, texts))
    ):
        old = words[done:at]
        like = replace(words[min(done, len(words) - 1)], confidence=1.0, paragraph=None, original=None)
        start = old[0].start if old else result[-1].end if result else like.start
        result += spread(texts[new_done:new_at], like, start, old[-1].end if old else max(like.start, start))
        result += [replace(words[at + n], text=texts[new_at + n]) for n in range(size)]
        done, new_done = at + size, new_at + size
    return result


def ends_sentence(word: str, following: str | None = None, language: str | None = None) -> bool:
    """Return True if a sentence ends with this word. Without the `following` word, only a certain end counts."""
    bare = word.rstrip(_CLOSERS)
    opening = (following or "").lstrip("\"'«“(¿¡")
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


def capitalised_after(before: str, text: str, language: str | None) -> str:
    """Capitalise a word after the end of a sentence, but not after an abbreviation, an ellipsis or a quotation."""
    has_stop = text.islower() and re.search(r"[^\W\d][.?!]$", before)
    return capitalised(text) if has_stop and ends_sentence(before, None, language) else text


def opens_sentences(word: str, language: str) -> bool:
    from stopwordsiso import stopwords

    return not _INITIALS.fullmatch(word) and word.rstrip(",.?!").casefold() in stopwords(language)
