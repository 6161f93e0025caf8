"""Retiming subtitles. A cue whose words were heard is an anchor, and goes to them. The others go by the anchors."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from parakeet_cli.align.anchors import anchors, spoken_words
from parakeet_cli.align.clock import RIGHT_SECONDS, by_pauses
from parakeet_cli.events import Transcript, Word
from parakeet_cli.formats.read.labels import is_name, label_of
from parakeet_cli.formats.read.subtitles import Span, Subtitles
from parakeet_cli.text.words import key_of

_UNSPOKEN = re.compile(r"\[[^\]]*\]|\([^)]*\)")  # [door slams]
_TELLING_WORDS = 3  # a cue that shares fewer with the speech, and not half of its own, may be a sign
_PAUSE_SECONDS = 2.5  # a cue seldom spans a longer one, or leaves out more at its start
_NEIGHBOURS = 4  # anchors on each side, which tell the clock there
# How far from its words a cue may stay where its neighbours are right, or go along where they all move together.
_LOOSE_SECONDS, _CLOSE_SECONDS = 0.5, 0.25
_EARLY_SECONDS = 0.45  # subtitlers rightly begin earlier than they may be late
_SAME_SPEED = 0.003  # the neighbours take up a slower drift
_CUT_SECONDS = 2.0  # the clock jumps by more only at a cut
_SHORTEST_SECONDS = 0.8  # of a cue that had no length


class Retimed(NamedTuple):
    times: list[Span]
    spoken: int  # the number of cues with words of their own. These are among them, by index:
    unheard: list[int]  # placed by the clock
    unplaced: list[int]  # the recording has no room for them, so they get no time, or lie past its end


class _Anchor(NamedTuple):
    """When a cue's words were said."""

    start: float
    earliest: float  # the cue could rightly begin anywhere from here...
    latest: float  # ...to here
    last: Word
    matched: int


def retime(subtitles: Subtitles, heard: Transcript) -> Retimed | None:
    """None if neither the words nor the pauses fit."""
    times, leaders = subtitles.times, _leaders(subtitles)
    lines = {index: _keys(cue.lines) for index, cue in enumerate(subtitles.cues) if cue.lines and index not in leaders}
    said = spoken_words(heard)
    orders = dict.fromkeys([tuple(lines), tuple(sorted(lines, key=lambda index: times[index][0]))])
    found = max((_anchors(order, lines, said) for order in orders), key=_word_count)
    if found and 2 * len(found) >= sum(map(any, lines.values())):
        moved = _by_anchors(times, found)
    elif clocked := by_pauses(times, [index in lines and index not in found for index in range(len(times))], heard):
        moved = _by_anchors(clocked, found)
    elif found and 2 * _word_count(found) >= len(said):  # the rest are signs and songs
        moved = _by_anchors(times, found)
    else:
        return None
    for index, leader in leaders.items():
        if span := moved[leader]:
            shift = span[1] - times[leader][1]
            moved[index] = max(times[index][0] + shift, 0), max(times[index][1] + shift, 0)
    starts = {index: span[0] if (span := moved[index]) else heard.duration for index in lines if index not in found}
    unheard = [index for index, start in starts.items() if start < heard.duration]
    unplaced = [index for index, start in starts.items() if start >= heard.duration]
    return Retimed(_with_unplaced(moved), len(lines), unheard, unplaced)


def _leaders(subtitles: Subtitles) -> dict[int, int]:
    """For a cue that only goes on showing the words of an earlier one, as the frames of a moving sign do: that one."""
    leaders: dict[int, int] = {}
    for index, (before, cue) in enumerate(pairwise(subtitles.cues), 1):
        follows = before.start.seconds <= cue.start.seconds <= before.end.seconds + 0.01 < cue.end.seconds + 0.02
        if follows and before.start.seconds < before.end.seconds and cue.lines in ([], before.lines):
            leaders[index] = leaders.get(index - 1, index - 1)
    return leaders


def _keys(lines: list[list[Word]]) -> list[list[str]]:
    """Of the words that are meant to be spoken."""
    texts = (" ".join(word.text for word in line).lstrip("-> ") for line in lines)
    bare = (rest if is_name(label) else text for text in texts for label, rest in [label_of(text)])
    return [list(filter(None, map(key_of, line.split()))) for line in _UNSPOKEN.sub(" ", "\n".join(bare)).split("\n")]


def _word_count(found: dict[int, _Anchor]) -> int:
    return sum(anchor.matched for anchor in found.values())


def _anchors(order: Sequence[int], lines: dict[int, list[list[str]]], said: list[Word]) -> dict[int, _Anchor]:
    """By the index of the cue, in the order of the speech."""
    text = [(index, n, key) for index in order for line in lines[index] for n, key in enumerate(line)]
    pairs = anchors([key for *_, key in text], [key_of(word.text) for word in said])
    found, free = {}, 0  # the first word that no earlier cue has
    for index, group in groupby(pairs, key=lambda pair: text[pair[0]][0]):
        own, size = _together(list(group), said), sum(map(len, lines[index]))
        if len(own) < _TELLING_WORDS and 2 * len(own) <= size:
            continue
        first, lead = own[0][1], text[own[0][0]][1]
        low = first  # of the words before it that no cue has, and that this one may have misheard or left out
        while low > free and said[low].start - said[low - 1].end < _PAUSE_SECONDS:
            low -= 1
        start, latest = said[max(first - lead, low)].start, said[first].start
        earliest = max(said[low].start, start - _PAUSE_SECONDS)
        if lead > first - low:  # its first words were not heard at all
            earliest = min(max(earliest - _PAUSE_SECONDS, said[low - 1].start if low else 0), earliest)
        found[index] = _Anchor(start, earliest, latest, said[own[-1][1]], len(own))
        tail = sum(1 for cue, *_ in text[own[-1][0] + 1 : own[-1][0] + _TELLING_WORDS] if cue == index)
        free = own[-1][1] + 1 + tail  # its last words may have been misheard
    return found


def _together(pairs: list[tuple[int, int]], said: list[Word]) -> list[tuple[int, int]]:
    """The most of a cue's matches that have no long stretch between them. A common word also matches far away."""
    groups = [pairs[:1]]
    for (_, before), pair in pairwise(pairs):
        if said[pair[1]].start - said[before].end > 2 * _PAUSE_SECONDS:
            groups.append([])
        groups[-1].append(pair)
    return max(groups, key=len)


def _by_anchors(times: Sequence[Span], found: dict[int, _Anchor]) -> list[Span | None]:
    ratio = _speed([(times[index][0], anchor.start) for index, anchor in found.items()])
    scaled = [(start * ratio, end * ratio) for start, end in times]
    offsets = [anchor.start - scaled[index][0] for index, anchor in found.items()]
    moved: dict[int, Span] = {}
    clock: dict[int, float] = {}  # the offset at each anchor, for the cues around it
    for place, (index, anchor) in enumerate(found.items()):
        near = offsets[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
        usual, (start, end) = median(near), scaled[index]
        is_steady = 2 * sum(abs(offset - usual) <= RIGHT_SECONDS for offset in near) > len(near)
        is_right = is_steady and -RIGHT_SECONDS < usual < _EARLY_SECONDS and ratio == 1
        clock[index] = 0.0 if is_right else usual if is_steady else offsets[place]
        slack, new = _LOOSE_SECONDS if is_right else _CLOSE_SECONDS, start + clock[index]
        is_at_its_words = anchor.earliest - slack <= new <= anchor.latest + slack
        if is_right and is_at_its_words and end > start:
            moved[index] = times[index]
            continue
        new = max(new, 0) if is_at_its_words else anchor.start
        is_cut_short = new + end - start <= anchor.last.start
        moved[index] = new, max(anchor.last.end, new + _SHORTEST_SECONDS) if is_cut_short else new + end - start
    for first, second in pairwise(found):  # two that have moved apart must not come to overlap
        (start, end), following = moved[first], moved[second][0]
        is_as_before = abs((end - following) - (scaled[first][1] - scaled[second][0])) < 0.01
        if start < following < end and not (is_as_before and times[first][1] > times[second][0]):
            moved[first] = start, following
    by_time = sorted((times[index][0], index) for index in found)
    placed: list[Span | None] = []
    for index, span in enumerate(scaled):
        at = bisect_left(by_time, (times[index][0], index))
        around = [(scaled[i][0], clock[i], moved[i]) for _, i in by_time[max(at - 1, 0) : at + 1]]
        own = moved.get(index) or _between(span, around)
        is_unmoved = own and max(abs(own[0] - times[index][0]), abs(own[1] - times[index][1])) < 0.01
        is_inside = own and own[0] > -RIGHT_SECONDS
        placed.append(times[index] if is_unmoved else (max(own[0], 0), max(own[1], 0)) if own and is_inside else None)
    return placed


def _speed(starts: list[tuple[float, float]]) -> float:
    """Of the recording against the cues, from the old and new starts of anchors some way apart."""
    step = max(min(len(starts) // 3, 4 * _NEIGHBOURS), 1)
    slopes = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in zip(starts, starts[step:], strict=False) if b[0] > a[0]]
    ratio = median(slopes) if len(slopes) >= _NEIGHBOURS else 1.0
    drift = abs(ratio - 1) * (starts[-1][0] - starts[0][0]) if starts else 0
    return ratio if abs(ratio - 1) > _SAME_SPEED and drift > _CUT_SECONDS / 2 else 1.0


def _between(span: Span, around: list[tuple[float, float, Span]]) -> Span | None:
    """For a cue that was not heard, from the old start, the offset and the new time of the anchors beside it."""
    start, end = span
    if len(around) < 2:
        offset = around[0][1] if around else 0.0
        return (start + offset, end + offset) if end > start else None
    (early, left, (_, free_from)), (late, right, (free_until, _)) = around
    if end <= start:  # it has no times, and gets the room between the two
        return (free_from, free_until) if free_until - free_from >= _CLOSE_SECONDS else None
    if abs(right - left) <= _CUT_SECONDS:
        offset = left + (right - left) * (start - early) / max(late - early, 1e-3)
        return start + offset, end + offset
    for offset in (left, right) if start - early < late - start else (right, left):
        if free_from - RIGHT_SECONDS <= start + offset and end + offset <= free_until + RIGHT_SECONDS:
            return start + offset, end + offset
    return None


def _with_unplaced(moved: Sequence[Span | None]) -> list[Span]:
    """They stand at the end of the cue before, so that the file keeps its order."""
    times: list[Span] = []
    for span in moved:
        start, end = span or (times[-1][1] if times else 0.0,) * 2
        times.append((round(start, 3), round(end, 3)))
    return times
