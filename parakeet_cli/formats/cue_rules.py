"""The limits that subtitle cues must keep, and finding the cues that break them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import Picture
from parakeet_cli.formats.style import Style
from parakeet_cli.units import Flags, Indices

GAP_FRAMES = 2  # between two cues, so that the eye sees the change
_FASTEST_RATE = 60  # if the frame rate is not known, a gap has to be two frames of at least this one
_ASSUMED_RATE = 2 / 0.084  # for closing gaps then: two of these frames are the 84 ms that the schedule leaves
_ROUNDING_FRAMES = 0.05  # so that half a second is 12 frames at 23.976 a second too


class ShownCue(NamedTuple):
    """A cue as a viewer sees it, without markup."""

    start: float
    end: float
    lines: Sequence[str]


class FrameRules:
    """A style's rules for gaps and shot changes, counted in the frames of one video."""

    def __init__(self, style: Style, picture: Picture | None) -> None:
        self.is_known = bool(picture or style.fps)
        self.rate = picture.rate if picture else exact_rate(style.fps or _ASSUMED_RATE)
        self._first_frame = picture.first_frame if picture else 0.0
        self.shots = np.array([round(self.frame_at(time)) for time in picture.shots] if picture else [], np.intp)
        self.closed_gap = self.frames_in(style.close_gaps)
        self.clearance = self.frames_in(style.shot_seconds)

    def frame_at(self, seconds: float) -> float:
        return (seconds - self._first_frame) * self.rate

    def seconds_at(self, frame: int) -> float:
        return round(self._first_frame + frame / self.rate, 3)

    def frames_in(self, seconds: float) -> int:
        return math.ceil(seconds * self.rate - _ROUNDING_FRAMES)

    def flickers(self, gaps: Indices) -> Flags:
        """Flag the gaps that should have been closed."""
        return np.asarray((gaps > GAP_FRAMES) & (gaps < self.closed_gap))

    def misses_shot(self, frames: Indices, is_end: bool) -> Flags:
        """Flag the times that are near a shot change but not on it. A cue that ends at one leaves the usual gap."""
        first, stop = self.shots.searchsorted([frames.min() - self.clearance, frames.max() + self.clearance + 1])
        offsets = frames[:, None] - self.shots[first:stop]
        is_on_one = (offsets == (-GAP_FRAMES if is_end else 0)).any(axis=1)
        return np.asarray((np.abs(offsets) < self.clearance).any(axis=1) & ~is_on_one)


def exact_rate(rate: float) -> float:
    """Return the rate that 23.976, 29.97 and the like stand for. After two hours, they are a frame off."""
    slowed = round(rate) * 1000 / 1001
    return slowed if abs(rate - slowed) < 0.005 else rate


def reading_seconds(text: str, style: Style) -> float:
    """Return the time that a cue needs. Its characters include the spaces, and one for each line break."""
    return max(len(text) / style.max_cps, 60 * _word_count(text) / style.max_wpm if style.max_wpm else 0)


def _word_count(text: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in text.split())


class CueChecker:
    """Says what is wrong with each cue, given in order of time. Times may be off by `rounding` seconds."""

    def __init__(self, style: Style, picture: Picture | None, rounding: float = 0.001) -> None:
        self._style, self._rounding = style, rounding
        self._rules = FrameRules(style, picture)
        self._latest_end = -math.inf

    def faults_of(self, cue: ShownCue) -> list[str]:
        faults = [*layout_faults(cue.lines, self._style), *self._length_faults(cue), *self._gap_faults(cue.start)]
        if self._style.is_on_frames and self._rules.is_known:
            faults += self._frame_faults(cue)
        self._latest_end = max(self._latest_end, cue.end)
        return faults

    def _length_faults(self, cue: ShownCue) -> Iterator[str]:
        style, seconds, text = self._style, cue.end - cue.start, " ".join(cue.lines)
        if seconds <= 0:
            yield "does not end after its start"
            return
        longest = seconds + self._rounding
        if longest < style.min_cue_seconds:
            yield f"lasts {seconds:.3f} s, under {style.min_cue_seconds:.3g}"
        if seconds - self._rounding > style.max_cue_seconds:
            yield f"lasts {seconds:.3f} s, over {style.max_cue_seconds:.3g}"
        if len(text) / longest > style.max_cps:
            yield f"has {len(text) / seconds:.1f} characters a second, over {style.max_cps:g}"
        if style.max_wpm and 60 * _word_count(text) / longest > style.max_wpm:
            yield f"has {60 * _word_count(text) / seconds:.0f} words a minute, over {style.max_wpm:g}"

    def _gap_faults(self, start: float) -> Iterator[str]:
        rules, gap = self._rules, start - self._latest_end
        if gap < 0:
            yield f"overlaps the cue before it by {-gap:.3f} s"
        elif gap + self._rounding < GAP_FRAMES / (rules.rate if rules.is_known else _FASTEST_RATE):
            yield f"follows the cue before it after {gap:.3f} s, under two frames"
        elif gap < math.inf and rules.flickers(np.array(round(gap * rules.rate))):
            yield f"follows the cue before it after {gap:.3f} s, a gap that should be closed to two frames"

    def _frame_faults(self, cue: ShownCue) -> Iterator[str]:
        rules = self._rules
        for verb, seconds in (("starts", cue.start), ("ends", cue.end)):
            frame = round(rules.frame_at(seconds))
            if abs(rules.seconds_at(frame) - seconds) > 1.5 * self._rounding:
                yield f"{verb} between two frames, at {rules.rate:.5g} a second"
            if rules.misses_shot(np.array([frame]), is_end=verb == "ends")[0]:
                offset = int(min(frame - rules.shots, key=abs))
                place = f"{abs(offset)} frame(s) {'after' if offset > 0 else 'before'}" if offset else "on"
                yield f"{verb} {place} a shot change"


def layout_faults(lines: Sequence[str], style: Style) -> Iterator[str]:
    if len(lines) > style.max_lines:
        yield f"has {len(lines)} lines, over {style.max_lines}"
    if (width := max(map(len, lines), default=0)) > style.max_line_width:
        yield f"has a line of {width} characters, over {style.max_line_width}"
