"""Retiming cues by a piecewise linear clock: a frame-rate ratio, and an offset that changes only at cuts.

Each cue votes for the offsets at which its words were heard, and at which speech starts and stops as it does.
The second kind of vote is all that a translation has.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from parakeet_cli.align.anchors import anchors
from parakeet_cli.events import Transcript
from parakeet_cli.text.words import key_of
from parakeet_cli.units import Floats

_STEP_SECONDS = 0.08
_MAX_STEPS = 22_500  # half an hour, either way
_RATES = (24_000 / 1001, 24, 25)  # 30 to 29.97 is as 24 to 23.976
_RATIOS = sorted({new / old for new in _RATES for old in _RATES}, key=lambda ratio: abs(ratio - 1))
_START_SECONDS, _END_SECONDS = 0.2, 0.4  # how far a cue's ends usually lie from those of its speech
_FULL_PAUSE_SECONDS = 0.5
_WORDS_VOTE = 3.0  # against about 2 for a cue that fits the pauses perfectly
_CUT_COST, _RATIO_COST = 6.0, 2.0  # in votes
_RIGHT_SECONDS = 0.3  # cues that would move less are right: subtitlers begin about this much early or late
_CHANCE_DEVIATIONS = 5.0  # the best of all offsets reaches about 4 for another recording's cues

TimedText = tuple[float, float, str]


class Fit(NamedTuple):
    times: list[tuple[float, float]]
    ratio: float
    offsets: list[float]  # in seconds, one for each piece between cuts
    matched: int  # cues with words that were heard
    belongs: bool


class _Path(NamedTuple):
    total: float
    deviations: float  # by which the total is over that of chance
    ratio: float
    steps: list[int]  # each cue's offset


def fit_clock(cues: Sequence[TimedText], heard: Transcript) -> Fit:
    order = sorted(range(len(cues)), key=lambda index: cues[index][0])
    cues, speech = [cues[index] for index in order], _Speech(heard)
    starts = _heard_starts(cues, heard)
    paths = (_best_path(cues, starts, speech, ratio) for ratio in _RATIOS)
    path = max(paths, key=lambda path: path.total - _RATIO_COST * (path.ratio != 1))
    times: list[tuple[float, float]] = []
    offsets = []
    for step, members in groupby(range(len(cues)), key=path.steps.__getitem__):
        piece, offset = list(members), step * _STEP_SECONDS
        ratio = path.ratio
        if all(abs(cues[index][0] * (ratio - 1) + offset) < _RIGHT_SECONDS for index in piece):
            ratio, offset = 1, 0
        offsets.append(round(offset, 2))
        for index in piece:
            start, end = (round(time * ratio + offset, 3) for time in cues[index][:2])
            late = max((times[-1][0] if times else 0) - start, 0)  # its scene was cut out
            times.append((round(start + late, 3), round(max(end, start + late), 3)))
    belongs = 2 * len(starts) >= sum(bool(cue[2]) for cue in cues) > 0 or path.deviations >= _CHANCE_DEVIATIONS
    return Fit([time for _, time in sorted(zip(order, times, strict=True))], path.ratio, offsets, len(starts), belongs)


def _heard_starts(cues: Sequence[TimedText], heard: Transcript) -> dict[int, float]:
    """By each cue's first word that was heard, less the time of those before it."""
    text = [
        (index, n, key)
        for index, cue in enumerate(cues)
        for n, key in enumerate(filter(None, map(key_of, cue[2].split())))
    ]
    said, starts = sorted(heard.words, key=lambda word: word.start), {}
    for i, j in reversed(anchors([key for *_, key in text], [key_of(word.text) for word in said])):
        starts[text[i][0]] = said[max(j - text[i][1], 0)].start
    return starts


class _Speech:
    """For each step: how much it is like the start of a cue, like the end of one, and the speech so far."""

    def __init__(self, heard: Transcript) -> None:
        spans = [(word.start, word.end) for word in heard.words] + [(g.start, g.end) for g in heard.gaps if g.speech]
        sentences = {time for segment in heard.segments for time in (segment.start, segment.end)}
        size = round(max([heard.duration, *(end for _, end in spans)]) / _STEP_SECONDS) + 2
        starts, ends, is_spoken = np.zeros((3, size), np.float32)
        edge = -_FULL_PAUSE_SECONDS, -_FULL_PAUSE_SECONDS
        for (_, stopped), (start, end) in pairwise([edge, *sorted(spans), (np.inf, np.inf)]):
            pause = min(max(start - stopped, 0) / _FULL_PAUSE_SECONDS, 1)
            if stopped >= 0:
                ends[round(stopped / _STEP_SECONDS)] = max(pause, stopped in sentences)
            if start < np.inf:
                starts[round(start / _STEP_SECONDS)] = max(pause, start in sentences)
                is_spoken[round(start / _STEP_SECONDS) : round(end / _STEP_SECONDS) + 1] = 1
        pad = 2 * _MAX_STEPS + 1
        self._starts, self._ends = (
            np.pad(_blurred(starts, _START_SECONDS), pad),
            np.pad(_blurred(ends, _END_SECONDS), pad),
        )
        self._sums, self.size = np.pad(is_spoken, pad).cumsum(dtype=np.float32), size

    def votes(self, start: float, end: float) -> Floats:
        """For every offset."""
        first, last = (
            min(round(time / _STEP_SECONDS), self.size + _MAX_STEPS) + _MAX_STEPS + 1 for time in (start, end)
        )
        at_start, at_end = (slice(step, step + 2 * _MAX_STEPS + 1) for step in (first, last))
        spoken = (self._sums[at_end] - self._sums[at_start]) / np.float32(max(last - first, 1))
        return np.asarray(self._starts[at_start] + (self._ends[at_end] + spoken) / 2)


def _blurred(peaks: Floats, seconds: float) -> Floats:
    bell = _bell(seconds)
    return np.asarray(np.minimum(np.convolve(peaks, bell)[len(bell) // 2 :][: len(peaks)], 1), np.float32)


def _bell(seconds: float) -> Floats:
    reach = round(3 * seconds / _STEP_SECONDS)
    return np.asarray(np.exp(-((np.arange(-reach, reach + 1) * _STEP_SECONDS / seconds) ** 2) / 2), np.float32)


def _best_path(cues: Sequence[TimedText], heard_starts: dict[int, float], speech: _Speech, ratio: float) -> _Path:
    """Viterbi over the offsets. A cue keeps the one before it, or pays for a cut from the best so far."""
    totals, bell = np.zeros(2 * _MAX_STEPS + 1, np.float32), _WORDS_VOTE * _bell(_START_SECONDS)
    cuts, mean, variance = [], 0.0, 1e-9
    for index, (start, end, text) in enumerate(cues):
        best = int(totals.argmax())
        cuts.append((best, np.packbits(totals < totals[best] - _CUT_COST)))
        np.maximum(totals, totals[best] - _CUT_COST, out=totals)
        if not text:  # a drawing, or a comment
            continue
        votes, at = speech.votes(start * ratio, end * ratio), _MAX_STEPS - round(start * ratio / _STEP_SECONDS)
        if len(inside := votes[max(at, 0) : max(at + speech.size, 0)]):
            mean, variance = mean + float(inside.mean()), variance + float(inside.var())
        totals += votes
        if index in heard_starts:
            first = _MAX_STEPS + round((heard_starts[index] - start * ratio) / _STEP_SECONDS) - len(bell) // 2
            if 0 <= first <= len(totals) - len(bell):
                totals[first : first + len(bell)] += bell
    steps = [int(totals.argmax())]
    for best, was_cut in cuts[:0:-1]:
        steps.append(best if np.unpackbits(was_cut[steps[-1] // 8])[steps[-1] % 8] else steps[-1])
    total = float(totals.max())
    return _Path(total, (total - mean) / variance**0.5, ratio, [step - _MAX_STEPS for step in reversed(steps)])
