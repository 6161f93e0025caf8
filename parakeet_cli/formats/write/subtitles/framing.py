"""Putting cues on a video's frames, with small gaps closed, and clear of shot changes. Times here are frames.

The rules pull against one another, so each has a cost, and the Viterbi algorithm finds the cheapest start and end of
every cue. `formats/cue_rules.py` states the rules, for this and for the check.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.formats.cue_rules import GAP_FRAMES, FrameRules, reading_seconds
from parakeet_cli.formats.style import Style
from parakeet_cli.formats.write.subtitles.cues import Cue
from parakeet_cli.units import Indices

Costs = NDArray[np.float64]

# The cost of each second by which a time is off. A cue that is late, or leaves early, hides words that are spoken.
_EARLY_START, _LATE_START, _EARLY_END, _LATE_END = 6.0, 10.0, 8.0, 1.0
_UNREAD = 8.0  # for each second that a cue lacks for reading
# The cost of breaking a rule. Only the reading speed often cannot be kept, and it is not worth a cue out of sync.
_TOO_FAST, _BROKEN_RULE, _WRONG_LENGTH = 1.5, 30.0, 100.0
_NEEDLESS_CROSSING = 10.0  # of a shot change that the speech does not cross
_ON_SHOT = -2.5  # a gain, by which a cue moves onto a shot change that is near, and not away from it
_SLACK_SECONDS = 0.2  # a time may always move this far, as in the schedule


def on_frames(scheduled: Sequence[Cue], rules: FrameRules, style: Style, end: float) -> list[Cue]:
    """Retime the cues that the schedule has put in order. `end` is the time at which the audio ends."""
    times = np.array([-GAP_FRAMES], np.intp)  # the choices for the latest start or end, with the cheapest way to each
    totals: Costs = np.zeros(1)
    steps: list[tuple[Indices, Indices]] = []  # each one's choices, and the best earlier choice for each of them

    def extend(choices: Indices, own: Costs, after_earlier: Costs) -> None:
        nonlocal times, totals
        paths = totals[:, None] + after_earlier
        steps.append((choices, paths.argmin(axis=0)))
        times, totals = choices, paths.min(axis=0) + own

    reach = rules.frames_in(max(style.shot_seconds, _SLACK_SECONDS)) + GAP_FRAMES
    last_frame = math.floor(rules.frame_at(end))
    for index, cue in enumerate(scheduled):
        first, last = map(rules.frame_at, cue.speech)
        earliest = int(times[np.isfinite(totals)].min()) + GAP_FRAMES
        starts = _choices(first - reach, rules.frame_at(cue.start) + reach, earliest)
        gaps = starts - times[:, None]
        extend(starts, _start_costs(starts, first, rules), _gap_costs(gaps, rules) if index else np.zeros(gaps.shape))

        held = max(rules.frame_at(cue.end), last + rules.frames_in(style.hold_seconds))
        latest = min(held + reach + rules.closed_gap, max(last_frame, last))
        earliest = int(starts[np.isfinite(totals)].min()) + 1
        ends = _choices(min(last, rules.frame_at(cue.end)) - reach, latest, earliest)
        extend(ends, _end_costs(ends, last, rules, style), _length_costs(ends - starts[:, None], cue, rules, style))

    chosen, path = int(totals.argmin()), []
    for choices, earlier in reversed(steps):
        path.append(rules.seconds_at(int(choices[chosen])))
        chosen = int(earlier[chosen])
    path.reverse()
    return [replace(cue, start=path[2 * n], end=path[2 * n + 1]) for n, cue in enumerate(scheduled)]


def _choices(low: float, high: float, earliest: int) -> Indices:
    first = max(round(low), earliest)
    return np.arange(first, max(round(high), first) + 1)


def _start_costs(starts: Indices, speech_start: float, rules: FrameRules) -> Costs:
    late = (starts - speech_start) / rules.rate
    crosses = rules.shots.searchsorted(starts, "right") < rules.shots.searchsorted(speech_start, "right")
    costs = np.where(late > 0, _LATE_START * late, -_EARLY_START * late) + _NEEDLESS_CROSSING * crosses
    is_near = np.abs(starts - speech_start) < rules.clearance
    costs += _ON_SHOT * (is_near & np.isin(starts, rules.shots))
    return np.asarray(costs + _BROKEN_RULE * rules.misses_shot(starts, is_end=False))


def _end_costs(ends: Indices, speech_end: float, rules: FrameRules, style: Style) -> Costs:
    late = (ends - speech_end) / rules.rate
    crosses = rules.shots.searchsorted(ends) > rules.shots.searchsorted(speech_end)
    costs = _EARLY_END * np.maximum(-late, 0) + _LATE_END * np.abs(late - style.hold_seconds)
    is_near = (-style.shot_seconds / 2 < late) & (late < style.hold_seconds + style.shot_seconds)
    costs += _ON_SHOT * (is_near & np.isin(ends + GAP_FRAMES, rules.shots))
    return np.asarray(costs + _NEEDLESS_CROSSING * crosses + _BROKEN_RULE * rules.misses_shot(ends, is_end=True))


def _gap_costs(gaps: Indices, rules: FrameRules) -> Costs:
    return np.where(gaps < GAP_FRAMES, np.inf, _BROKEN_RULE * rules.flickers(gaps))


def _length_costs(lengths: Indices, cue: Cue, rules: FrameRules, style: Style) -> Costs:
    seconds = lengths / rules.rate
    unread = np.maximum(reading_seconds(cue.text, style) - seconds, 0)
    excess = np.maximum(style.min_cue_seconds - seconds, seconds - style.max_cue_seconds)
    costs = _UNREAD * unread + _TOO_FAST * (unread > 0) + _WRONG_LENGTH * (1 + excess) * (excess > 1e-4)
    return np.where(lengths < 1, np.inf, costs)
