"""Retiming subtitles. A cue whose words are in the transcript is an anchor, and the other cues follow the anchors."""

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
from parakeet_cli.text.words import normalise_word

_UNSPOKEN = re.compile(r"\[[^\]]*\]|\([^)]*\)")  # [door slams]
_MIN_MATCHED_WORDS = 3  # a cue that shares fewer words with the speech, and under half of its own, may be a sign
_PAUSE_SECONDS = 2.5  # a cue seldom spans a longer one, or leaves out more at its start
_NEIGHBOURS = 4  # this many anchors on each side give the offset at a cue
# A cue may stay this far from its words if its neighbours are right, or if they all move together.
_LOOSE_SECONDS, _CLOSE_SECONDS = 0.5, 0.25
_EARLY_SECONDS = 0.45  # subtitlers may begin a cue earlier than they may begin it late
_SAME_SPEED = 0.003  # the local offsets absorb a slower drift
_CUT_SECONDS = 2.0  # the offset jumps by more only where the video was cut
_SAME_TIME_SECONDS = 0.01  # ASS files have times in hundredths
_SHORTEST_SECONDS = 0.8  # of a cue that had no length


class Retimed(NamedTuple):
    times: list[Span]
    spoken: int  # the number of cues with words of their own
    unmatched: list[int]  # indices of the cues that were placed by their neighbours
    unplaced: list[int]  # indices of the cues that the recording has no room for


class _Anchor(NamedTuple):
    """When a cue's words were spoken."""

    start: float
    earliest: float  # the cue may begin at any time from here until `latest`
    latest: float
    last: Word
    matched: int


class _Placed(NamedTuple):
    """An anchor that has been moved."""

    old_start: float  # after any change of frame rate
    offset: float  # that the cues around it follow
    span: Span


def retime(subtitles: Subtitles, transcribed: Transcript) -> Retimed | None:
    """Return the cues' new times, or None if neither their words nor their pauses fit the recording."""
    times = subtitles.times
    leaders = _leaders(subtitles)
    lines = {
        index: _spoken_words_of(cue.lines)
        for index, cue in enumerate(subtitles.cues)
        if cue.lines and index not in leaders
    }
    spoken = spoken_words(transcribed)
    orders = dict.fromkeys([tuple(lines), tuple(sorted(lines, key=lambda index: times[index][0]))])
    found = max((_anchors(order, lines, spoken) for order in orders), key=_word_count)
    if found and 2 * len(found) >= sum(map(any, lines.values())):
        moved = _by_anchors(times, found)
    elif clocked := by_pauses(
        times, [index in lines and index not in found for index in range(len(times))], transcribed
    ):
        moved = _by_anchors(clocked, found)
    elif found and 2 * _word_count(found) >= len(spoken):  # the rest are signs and songs
        moved = _by_anchors(times, found)
    else:
        return None
    for index, leader in leaders.items():
        if span := moved[leader]:
            shift = span[1] - times[leader][1]
            moved[index] = max(times[index][0] + shift, 0), max(times[index][1] + shift, 0)
    starts = {
        index: span[0] if (span := moved[index]) else transcribed.duration for index in lines if index not in found
    }
    unmatched = [index for index, start in starts.items() if start < transcribed.duration]
    unplaced = [index for index, start in starts.items() if start >= transcribed.duration]
    return Retimed(_with_unplaced(moved), len(lines), unmatched, unplaced)


def _leaders(subtitles: Subtitles) -> dict[int, int]:
    """Map each cue that only goes on showing an earlier cue's words, as a moving sign does, to that earlier cue."""
    leaders: dict[int, int] = {}
    for index, (before, cue) in enumerate(pairwise(subtitles.cues), 1):
        follows = before.start.seconds <= cue.start.seconds <= before.end.seconds + 0.01 < cue.end.seconds + 0.02
        if follows and before.start.seconds < before.end.seconds and cue.lines in ([], before.lines):
            leaders[index] = leaders.get(index - 1, index - 1)
    return leaders


def _spoken_words_of(lines: list[list[Word]]) -> list[list[str]]:
    """Return the normalised words of each line, without speakers' names and descriptions of sounds."""
    texts = (" ".join(word.text for word in line).lstrip("-> ") for line in lines)
    bare = (rest if is_name(label) else text for text in texts for label, rest in [label_of(text)])
    return [
        list(filter(None, map(normalise_word, line.split())))
        for line in _UNSPOKEN.sub(" ", "\n".join(bare)).split("\n")
    ]


def _word_count(found: dict[int, _Anchor]) -> int:
    return sum(anchor.matched for anchor in found.values())


def _anchors(order: Sequence[int], lines: dict[int, list[list[str]]], spoken: list[Word]) -> dict[int, _Anchor]:
    """Return the anchors by the index of their cue, in the order of the speech."""
    text = [(index, n, key) for index in order for line in lines[index] for n, key in enumerate(line)]
    pairs = anchors([key for *_, key in text], [normalise_word(word.text) for word in spoken])
    found, free = {}, 0  # the first word that no earlier cue has
    for index, group in groupby(pairs, key=lambda pair: text[pair[0]][0]):
        own = _together(list(group), spoken)
        size = sum(map(len, lines[index]))
        if len(own) < _MIN_MATCHED_WORDS and 2 * len(own) <= size:
            continue
        first, lead = own[0][1], text[own[0][0]][1]
        low = first  # goes back over the words that no cue has, which this one may lack or spell differently
        while low > free and spoken[low].start - spoken[low - 1].end < _PAUSE_SECONDS:
            low -= 1
        start = spoken[max(first - lead, low)].start
        latest = spoken[first].start
        earliest = max(spoken[low].start, start - _PAUSE_SECONDS)
        if lead > first - low:  # the model missed its first words
            earliest = min(max(earliest - _PAUSE_SECONDS, spoken[low - 1].start if low else 0), earliest)
        found[index] = _Anchor(start, earliest, latest, spoken[own[-1][1]], len(own))
        tail = sum(1 for cue, *_ in text[own[-1][0] + 1 : own[-1][0] + _MIN_MATCHED_WORDS] if cue == index)
        free = own[-1][1] + 1 + tail  # the model may have got its last words wrong
    return found


def _together(pairs: list[tuple[int, int]], spoken: list[Word]) -> list[tuple[int, int]]:
    """Return the largest group of a cue's matches that are close in time. A common word also matches far away."""
    groups = [pairs[:1]]
    for (_, before), pair in pairwise(pairs):
        if spoken[pair[1]].start - spoken[before].end > 2 * _PAUSE_SECONDS:
            groups.append([])
        groups[-1].append(pair)
    return max(groups, key=len)


def _by_anchors(times: Sequence[Span], found: dict[int, _Anchor]) -> list[Span | None]:
    """Move each anchor to its words, and the other cues along with the anchors beside them."""
    ratio = _speed([(times[index][0], anchor.start) for index, anchor in found.items()])
    scaled = [(start * ratio, end * ratio) for start, end in times]
    own_offsets = [anchor.start - scaled[index][0] for index, anchor in found.items()]

    placed: dict[int, _Placed] = {}
    for place, (index, anchor) in enumerate(found.items()):
        offset, is_in_sync = _local_offset(own_offsets, place, ratio)
        placed[index] = _Placed(scaled[index][0], offset, _anchor_span(anchor, scaled[index], offset, is_in_sync))
    _remove_new_overlaps(placed, times, scaled)

    anchors_by_time = sorted((times[index][0], index) for index in found)
    result: list[Span | None] = []
    for index, old in enumerate(times):
        after = bisect_left(anchors_by_time, (old[0], index))
        neighbours = [placed[other] for _, other in anchors_by_time[max(after - 1, 0) : after + 1]]
        new = placed[index].span if index in placed else _between(scaled[index], neighbours)
        result.append(new and _final_span(old, new))
    return result


def _local_offset(offsets: list[float], place: int, ratio: float) -> tuple[float, bool]:
    """Return the offset at one anchor, and whether the cues around it are already in sync.

    It is the median of the neighbours' offsets if most of them agree, and otherwise the anchor's own.
    """
    near = offsets[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
    usual = median(near)
    if 2 * sum(abs(offset - usual) <= RIGHT_SECONDS for offset in near) <= len(near):
        return offsets[place], False
    is_in_sync = -RIGHT_SECONDS < usual < _EARLY_SECONDS and ratio == 1
    return (0.0, True) if is_in_sync else (usual, False)


def _anchor_span(anchor: _Anchor, span: Span, offset: float, is_in_sync: bool) -> Span:
    """Shift an anchor by the local offset if that puts it at its words. Otherwise move it straight to them."""
    start, end = span
    slack = _LOOSE_SECONDS if is_in_sync else _CLOSE_SECONDS
    is_at_its_words = anchor.earliest - slack <= start + offset <= anchor.latest + slack
    if is_in_sync and is_at_its_words and end > start:
        return span
    new_start = max(start + offset, 0) if is_at_its_words else anchor.start
    new_end = new_start + end - start
    if new_end <= anchor.last.start:  # it would vanish before its last word
        new_end = max(anchor.last.end, new_start + _SHORTEST_SECONDS)
    return new_start, new_end


def _remove_new_overlaps(placed: dict[int, _Placed], times: Sequence[Span], scaled: Sequence[Span]) -> None:
    """Shorten each anchor that now runs into the next, unless the two overlapped in the same way before."""
    for first, second in pairwise(placed):
        start, end = placed[first].span
        next_start = placed[second].span[0]
        is_as_before = abs((end - next_start) - (scaled[first][1] - scaled[second][0])) < _SAME_TIME_SECONDS
        overlapped_before = times[first][1] > times[second][0]
        if start < next_start < end and not (is_as_before and overlapped_before):
            placed[first] = placed[first]._replace(span=(start, next_start))


def _final_span(old: Span, new: Span) -> Span | None:
    """Keep the old times if they have hardly changed. A cue that would come before the recording has no place."""
    if max(abs(new[0] - old[0]), abs(new[1] - old[1])) < _SAME_TIME_SECONDS:
        return old
    if new[0] <= -RIGHT_SECONDS:
        return None
    return max(new[0], 0), max(new[1], 0)


def _speed(starts: list[tuple[float, float]]) -> float:
    """Estimate the recording's length for each second of the cues, from the anchors' old and new starts."""
    step = max(min(len(starts) // 3, 4 * _NEIGHBOURS), 1)
    slopes = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in zip(starts, starts[step:], strict=False) if b[0] > a[0]]
    ratio = median(slopes) if len(slopes) >= _NEIGHBOURS else 1.0
    drift = abs(ratio - 1) * (starts[-1][0] - starts[0][0]) if starts else 0
    return ratio if abs(ratio - 1) > _SAME_SPEED and drift > _CUT_SECONDS / 2 else 1.0


def _between(span: Span, neighbours: list[_Placed]) -> Span | None:
    """Place a cue that is not an anchor by the one or two anchors beside it. Return None if there is no room."""
    start, end = span
    if len(neighbours) < 2:
        offset = neighbours[0].offset if neighbours else 0.0
        return (start + offset, end + offset) if end > start else None
    before, after = neighbours
    free_from = before.span[1]
    free_until = after.span[0]
    if end <= start:  # it has no times, and gets the room between the two
        return (free_from, free_until) if free_until - free_from >= _CLOSE_SECONDS else None
    if abs(after.offset - before.offset) <= _CUT_SECONDS:
        change = (after.offset - before.offset) * (start - before.old_start)
        offset = before.offset + change / max(after.old_start - before.old_start, 1e-3)
        return start + offset, end + offset
    # The video was cut between the two, so the cue goes with one of them. The nearer is tried first.
    is_nearer_before = start - before.old_start < after.old_start - start
    for anchor in (before, after) if is_nearer_before else (after, before):
        if free_from - RIGHT_SECONDS <= start + anchor.offset and end + anchor.offset <= free_until + RIGHT_SECONDS:
            return start + anchor.offset, end + anchor.offset
    return None


def _with_unplaced(moved: Sequence[Span | None]) -> list[Span]:
    """Put each cue that has no place at the end of the one before it, so that the file keeps its order."""
    times: list[Span] = []
    for span in moved:
        start, end = span or (times[-1][1] if times else 0.0,) * 2
        times.append((round(start, 3), round(end, 3)))
    return times
