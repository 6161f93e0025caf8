"""Laying a cue's words out in lines."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

_CLAUSE_GAIN_LETTERS, _SENTENCE_GAIN_LETTERS = 10, 30  # lines may be this uneven for a break after such a mark
_SPLIT_PHRASE_COST_LETTERS = 1000  # worse than any unevenness


class CueWord(NamedTuple):
    text: str
    binds_to_next: bool = False  # as an article does
    start: float = 0.0
    italic: bool = False
    line: int = 0  # in the cue that it was read from


def line_count(texts: Iterable[str], width: int) -> int:
    lines, used = 0, math.inf
    for text in texts:
        used += 1 + len(text)
        if used > width:
            lines, used = lines + 1, len(text)
    return lines


def phrases(words: Sequence[CueWord], width: int) -> list[str]:
    """Return the texts, with each article or preposition joined to the next word if a line can hold both."""
    joined: list[str] = []
    for word in reversed(words):
        if word.binds_to_next and joined and len(word.text) + 1 + len(joined[-1]) <= width:
            joined[-1] = f"{word.text} {joined[-1]}"
        else:
            joined.append(word.text)
    return joined[::-1]


def lay_out(words: Sequence[CueWord], width: int, most: int) -> tuple[str, ...]:
    """Return the fewest lines that keep phrases whole. Even lengths, and breaks at punctuation, are preferred."""
    texts = [word.text for word in words]
    count = max(min(line_count(phrases(words, width), width), most), line_count(texts, width))
    even = len(" ".join(texts)) / count
    layouts: dict[int, tuple[float, tuple[int, ...]]] = {0: (0.0, (0,))}  # by words used: cost and breaks
    for _ in range(count):
        longer: dict[int, tuple[float, tuple[int, ...]]] = {}
        for first, (cost, breaks) in layouts.items():
            for stop in range(first + 1, len(words) + 1):
                length = len(" ".join(texts[first:stop]))
                if length > width and stop > first + 1:
                    break
                choice = cost + abs(length - even) + _end_cost(words[stop - 1]), (*breaks, stop)
                longer[stop] = min(longer.get(stop, choice), choice)
        layouts = longer
    return tuple(" ".join(texts[first:stop]) for first, stop in pairwise(layouts[len(words)][1]))


def _end_cost(word: CueWord) -> float:
    if word.binds_to_next:
        return _SPLIT_PHRASE_COST_LETTERS
    if word.text.endswith((".", "?", "!")):
        return -_SENTENCE_GAIN_LETTERS
    return -_CLAUSE_GAIN_LETTERS * word.text.endswith((",", ";", ":"))
