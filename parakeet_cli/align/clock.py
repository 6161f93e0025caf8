"""Timing cues whose words are not in the transcript, such as translations, by the pauses in the speech.

The result is a change of frame rate, and an offset that may jump where the video was cut. Each cue votes for the
offsets at which speech starts and stops when the cue does.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import Transcript
from parakeet_cli.formats.read.subtitles import Span
from parakeet_cli.units import Floats

_STEP_SECONDS = 0.08
_RATES = (24_000 / 1001, 24, 25)  # 30 to 29.97 is as 24 to 23.976
_RATIOS = sorted({new / old for new in _RATES for old in _RATES} | {25 / 29.97, 29.97 / 25}, key=lambda r: abs(r - 1))
_START_SECONDS, _END_SECONDS = 0.2, 0.4  # how far a cue's ends usually lie from those of its speech
_FULL_PAUSE_SECONDS = 0.5
_CUT_COST, _RATIO_COST = 6.0, 2.0  # in votes, of which a cue that fits perfectly gives about 2
RIGHT_SECONDS = 0.3  # a cue that would move by less is left alone, since subtitlers vary by about this much
# The fit must beat the cues run backwards by this many standard deviations; those of another recording stay under 1.1.
_OVER_CHANCE = 2.0


class _Path(NamedTuple):
    total: float
    deviations: float  # standard deviations by which the total beats chance
    ratio: float
    steps: list[int]  # each cue's offset


def by_pauses(times: Sequence[Span], votes: Sequence[bool], transcribed: Transcript) -> list[Span] | None:
    """Return the cues' new times, or None if chance would fit as well. `votes` flags the cues that may vote."""
    order = sorted(range(len(times)), key=times.__getitem__)
    origin = times[order[0]][0]
    cues = [(times[index][0] - origin, times[index][1] - origin, votes[index]) for index in order]
    speech = _Speech(transcribed, cues[-1][0])
    path = _best_of_ratios(cues, speech)
    last = cues[-1][1]
    backwards = [(max(last - end, 0), last - start, has_vote) for start, end, has_vote in reversed(cues)]
    if path.deviations - _best_of_ratios(backwards, speech).deviations < _OVER_CHANCE:
        return None
    moved = list(times)
    for step, members in groupby(zip(order, path.steps, strict=True), key=lambda pair: pair[1]):
        piece = {i: [(t - origin) * path.ratio + step * _STEP_SECONDS for t in times[i]] for i, _ in members}
        if any(abs(start - times[index][0]) >= RIGHT_SECONDS for index, (start, _) in piece.items()):
            for index, (start, end) in piece.items():
                moved[index] = start, end
    return moved


class _Speech:
    """For each step of time: how well a cue would start there, how well it would end, and the speech so far."""

    def __init__(self, transcribed: Transcript, cue_seconds: float) -> None:
        spans = [(word.start, word.end) for word in transcribed.words] + [
            (g.start, g.end) for g in transcribed.gaps if g.speech
        ]
        sentences = {time for segment in transcribed.segments for time in (segment.start, segment.end)}
        size = round(max([transcribed.duration, *(end for _, end in spans)]) / _STEP_SECONDS) + 2
        starts, ends, is_spoken = np.zeros((3, size), np.float32)
        edge = -_FULL_PAUSE_SECONDS, -_FULL_PAUSE_SECONDS
        for (_, stopped), (start, end) in pairwise([edge, *sorted(spans), (np.inf, np.inf)]):
            pause = min(max(start - stopped, 0) / _FULL_PAUSE_SECONDS, 1)
            if stopped >= 0:
                ends[round(stopped / _STEP_SECONDS)] = max(pause, stopped in sentences)
            if start < np.inf:
                starts[round(start / _STEP_SECONDS)] = max(pause, start in sentences)
                is_spoken[round(start / _STEP_SECONDS) : round(end / _STEP_SECONDS) + 1] = 1
        # The largest offset in either direction.
        self.reach = min(max(size, round(cue_seconds / _STEP_SECONDS)), 2 * size)
        pad = 2 * self.reach + 1
        self._starts = np.pad(_blurred(starts, _START_SECONDS), pad)
        self._ends = np.pad(_blurred(ends, _END_SECONDS), pad)
        self._sums = np.pad(is_spoken, pad).cumsum(dtype=np.float32)
        self.size = size

    def votes(self, start: float, end: float) -> Floats:
        """Return this cue's vote for every offset."""
        first, last = (
            min(round(time / _STEP_SECONDS), self.size + self.reach) + self.reach + 1 for time in (start, end)
        )
        at_start, at_end = (slice(step, step + 2 * self.reach + 1) for step in (first, last))
        spoken = (self._sums[at_end] - self._sums[at_start]) / np.float32(max(last - first, 1))
        return np.asarray(self._starts[at_start] + (self._ends[at_end] + spoken) / 2)


def _blurred(peaks: Floats, seconds: float) -> Floats:
    bell = _bell(seconds)
    return np.asarray(np.minimum(np.convolve(peaks, bell)[len(bell) // 2 :][: len(peaks)], 1), np.float32)


def _bell(seconds: float) -> Floats:
    reach = round(3 * seconds / _STEP_SECONDS)
    return np.asarray(np.exp(-((np.arange(-reach, reach + 1) * _STEP_SECONDS / seconds) ** 2) / 2), np.float32)


def _best_of_ratios(cues: Sequence[tuple[float, float, bool]], speech: _Speech) -> _Path:
    paths = (_best_path(cues, speech, ratio) for ratio in _RATIOS)
    return max(paths, key=lambda path: path.total - _RATIO_COST * (path.ratio != 1))


def _best_path(cues: Sequence[tuple[float, float, bool]], speech: _Speech, ratio: float) -> _Path:
    """Find each cue's offset with the Viterbi algorithm. A cue keeps the offset before it, or pays for a cut."""
    totals = np.zeros(2 * speech.reach + 1, np.float32)
    cuts, mean, variance = [], 0.0, 1e-9
    for start, end, has_vote in cues:
        best = int(totals.argmax())
        cuts.append((best, np.packbits(totals < totals[best] - _CUT_COST)))
        np.maximum(totals, totals[best] - _CUT_COST, out=totals)
        if not has_vote or end <= start:
            continue
        votes = speech.votes(start * ratio, end * ratio)
        at = speech.reach - round(start * ratio / _STEP_SECONDS)
        if len(inside := votes[max(at, 0) : max(at + speech.size, 0)]):
            mean, variance = mean + float(inside.mean()), variance + float(inside.var())
        totals += votes
    steps = [int(totals.argmax())]
    for best, was_cut in cuts[:0:-1]:
        steps.append(best if np.unpackbits(was_cut[steps[-1] // 8])[steps[-1] % 8] else steps[-1])
    total = float(totals.max())
    return _Path(total, (total - mean) / variance**0.5, ratio, [step - speech.reach for step in reversed(steps)])
