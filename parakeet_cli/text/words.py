"""Taking a written word apart, and timing words that take the place of others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from parakeet_cli.events import Word

_PARTS = re.compile(r"([\"'«“„‘(\[¿¡]*)(.*?)([,.?!…;:\"'»“”’)\]]*)", re.DOTALL)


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
    matcher = SequenceMatcher(None, [key_of(word.text) for word in words], list(map(key_of, texts)), autojunk=False)
    for kind, first, stop, new_first, new_stop in matcher.get_opcodes():
        old, new = words[first:stop], texts[new_first:new_stop]
        if kind == "equal":
            result += [replace(word, text=text) for word, text in zip(old, new, strict=True)]
            continue
        like = replace(words[min(first, len(words) - 1)], confidence=1.0, paragraph=None)
        start = old[0].start if old else result[-1].end if result else like.start
        result += spread(new, like, start, old[-1].end if old else max(like.start, start))
    return result
