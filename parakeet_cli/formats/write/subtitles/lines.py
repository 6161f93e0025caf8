"""Laying a cue's words out in lines."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

_UNEVEN_COST = 0.5  # for each character by which a line differs from the mean, on the scale of `phrases.break_cost`
_EXTRA_LINE_COST = 30.0  # so that a line is added only to keep a phrase whole


class CueWord(NamedTuple):
    text: str
    break_cost: float = 0.0  # of a break after it
    start: float = 0.0
    italic: bool = False
    line: int = 0  # in the cue that it was read from


class Layout(NamedTuple):
    cost: float
    breaks: tuple[int, ...]  # the index of each line's first word, and then the number of words


def line_count(texts: Iterable[str], width: int) -> int:
    lines, used = 0, math.inf
    for text in texts:
        used += 1 + len(text)
        if used > width:
            lines, used = lines + 1, len(text)
    return lines


def lay_out(words: Sequence[CueWord], width: int, most: int) -> tuple[str, ...]:
    breaks = best_layout(words, width, most).breaks
    return tuple(" ".join(word.text for word in words[first:stop]) for first, stop in pairwise(breaks))


def best_layout(words: Sequence[CueWord], width: int, most: int) -> Layout:
    """Choose the cheapest breaks. Words that fit on one line stay on one, and `most` is exceeded only if it must be."""
    fewest = line_count((word.text for word in words), width)
    layout = _in_lines(words, width, fewest)
    if 1 < fewest < min(most, len(words)):
        longer = _in_lines(words, width, fewest + 1)
        layout = min(layout, longer._replace(cost=longer.cost + _EXTRA_LINE_COST))
    return layout


def _in_lines(words: Sequence[CueWord], width: int, count: int) -> Layout:
    offsets = [0, *accumulate(len(word.text) + 1 for word in words)]
    mean_length = offsets[-1] / count - 1
    layouts = {0: Layout(0.0, (0,))}  # by the number of words that they hold
    for line in range(count):
        is_last = line == count - 1
        longer: dict[int, Layout] = {}
        for first, (cost, breaks) in layouts.items():
            for stop in [len(words)] if is_last else range(first + 1, len(words)):
                length = offsets[stop] - offsets[first] - 1
                if length > width and stop > first + 1:
                    break
                own_cost = _UNEVEN_COST * abs(length - mean_length) + (0 if is_last else words[stop - 1].break_cost)
                choice = Layout(cost + own_cost, (*breaks, stop))
                longer[stop] = min(longer.get(stop, choice), choice)
        layouts = longer
    return layouts[len(words)]
