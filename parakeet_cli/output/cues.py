"""Breaking a sentence into subtitle cues, and a cue into lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from parakeet_cli.events import Segment, Word
from parakeet_cli.output.style import EOU_MARK, Style, label

LONG_SILENCE_SECONDS = 1.5  # a cue that spanned one would show words long before they are said
_CUE_COST = 10.0  # the scale of the other costs: fewer cues are easier to read
_LONE_WORD_COST = 100.0  # worse than any break
_EMPTY_ROOM_COST = 6.0  # of a nearly empty cue; it evens out their lengths
_MID_CLAUSE_COST = 12.0  # a little worse than one more cue
_PAUSE_GAIN, _FULL_PAUSE_SECONDS = 9.0, 0.5  # a break at a pause is nearly as good as one at a comma
_SHORT_WORD_COST, _SHORT_WORD_LETTERS = 2.0, 3  # articles and prepositions belong with what follows
_COMMA_GAIN_LETTERS = 10  # lines may be this uneven for the sake of a break after a comma


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    lines: tuple[str, ...]


def break_segment(segment: Segment, style: Style) -> list[Cue]:
    """The cheapest run of cues that keeps every limit. A word too long for them gets its own."""
    words, room = segment.words, style.max_lines * style.max_line_width

    def texts(first: int, stop: int) -> list[str]:
        parts = [word.text for word in words[first:stop]]
        parts[0] = label(segment) + parts[0]
        return parts + ([EOU_MARK.strip()] if stop == len(words) and segment.eou and style.eou else [])

    best: list[tuple[float, int]] = [(0.0, 0)]  # for each count of words: the cost, and the last cue's first
    for stop in range(1, len(words) + 1):
        choices = []
        for first in range(stop - 1, -1, -1):
            parts = texts(first, stop)
            if first < stop - 1 and (
                _line_count(parts, style.max_line_width) > style.max_lines
                or words[stop - 1].end - words[first].start > style.max_cue_seconds
                or words[first + 1].start - words[first].end > LONG_SILENCE_SECONDS
            ):
                break
            cost = (
                _CUE_COST
                + _EMPTY_ROOM_COST * (1 - len(" ".join(parts)) / room) ** 2
                + _LONE_WORD_COST * (first == stop - 1)
            )
            choices.append(
                (best[first][0] + cost + (_break_cost(*words[first - 1 : first + 1]) if first else 0), first)
            )
        best.append(min(choices))
    cues, stop = [], len(words)
    while stop:
        first = best[stop][1]
        cues.append(Cue(words[first].start, words[stop - 1].end, _balance(texts(first, stop), style.max_line_width)))
        stop = first
    return cues[::-1]


def _break_cost(before: Word, after: Word) -> float:
    """Nothing at a clause, less at a pause, and most after a short word such as an article."""
    if before.text.endswith((",", ";", ":", "?", "!")):
        return 0.0
    pause = min((after.start - before.end) / _FULL_PAUSE_SECONDS, 1)
    return _MID_CLAUSE_COST - _PAUSE_GAIN * pause + _SHORT_WORD_COST * (len(before.text) <= _SHORT_WORD_LETTERS)


def _line_count(parts: Sequence[str], width: int) -> int:
    lines, used = 0, math.inf
    for part in parts:
        used += 1 + len(part)
        if used > width:
            lines, used = lines + 1, len(part)
    return lines


def _balance(parts: list[str], width: int) -> tuple[str, ...]:
    """The fewest lines, as even as they can be, with a liking for a break after a comma."""
    count, even = _line_count(parts, width), len(" ".join(parts))
    layouts: dict[int, tuple[float, tuple[int, ...]]] = {0: (0.0, (0,))}  # by words used: cost and breaks
    for _ in range(count):
        longer: dict[int, tuple[float, tuple[int, ...]]] = {}
        for first, (cost, breaks) in layouts.items():
            for stop in range(first + 1, len(parts) + 1):
                line = " ".join(parts[first:stop])
                if len(line) > width and stop > first + 1:
                    break
                choice = (
                    cost + abs(len(line) - even / count) - _COMMA_GAIN_LETTERS * line.endswith(","),
                    (*breaks, stop),
                )
                longer[stop] = min(longer.get(stop, choice), choice)
        layouts = longer
    return tuple(" ".join(parts[first:stop]) for first, stop in pairwise(layouts[len(parts)][1]))
