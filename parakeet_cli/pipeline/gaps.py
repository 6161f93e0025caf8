"""Finding gaps: the loud frames that no word covers, gathered across the seams between windows."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import GapReason
from parakeet_cli.pipeline.chunking import PAUSE_FRAMES
from parakeet_cli.pipeline.confidence import GAP_ACTIVE_FRAMES, GAP_FRAMES
from parakeet_cli.pipeline.levels import ACTIVE_LEVEL
from parakeet_cli.units import Floats

_SEPARATING_FRAMES = 25  # sounds with more than 2 s of silence between them are separate gaps


class FoundGap(NamedTuple):
    start: int
    end: int
    reason: GapReason
    is_speech: bool


class _LoudFrame(NamedTuple):
    frame: int
    reason: GapReason | None  # set if its window reported it as lost speech
    is_noise: bool


class GapFinder:
    def __init__(self) -> None:
        self._undecided: deque[_LoudFrame] = deque()  # a word may still come for these
        self._wordless: list[_LoudFrame] = []  # the gap that is open
        self._last_word_end = 0

    def add_levels(
        self, start: int, levels: Floats, lost: Sequence[tuple[range, GapReason]] = (), noise: Sequence[range] = ()
    ) -> None:
        """Take the levels of the frames from `start` on, with the spans that are known to be lost speech or noise."""
        reasons = {frame: reason for span, reason in lost for frame in span}
        noisy = {frame for span in noise for frame in span}
        loud = (start + np.flatnonzero(levels > ACTIVE_LEVEL)).tolist()
        self._undecided += [_LoudFrame(frame, reasons.get(frame), frame in noisy) for frame in loud]

    def advance(self, frame: int) -> list[FoundGap]:
        """Return the gaps that silence has ended, given that no other word starts before `frame`."""
        gaps = []
        while self._undecided and self._undecided[0].frame < frame:
            loud = self._undecided.popleft()
            if loud.frame >= self._last_word_end:
                gaps += self._close_after_silence(loud.frame)
                self._wordless.append(loud)
        return gaps + self._close_after_silence(frame)

    def add_word(self, start: int, end: int) -> list[FoundGap]:
        """Return the gap that this word ends, if any. Call `advance` to its start first."""
        gaps = self.close(start)
        self._last_word_end = end
        return gaps

    def close(self, frame: int) -> list[FoundGap]:
        """End the open gap at that frame, and return it unless it is too slight to have lost a word."""
        frames, self._wordless = self._wordless, []
        reasons = {loud.reason for loud in frames} - {None}
        # Up to a pause's worth of lost frames is left over when the next window has found their word.
        is_lost_speech = bool(reasons) and len(frames) > PAUSE_FRAMES
        is_long = len(frames) >= GAP_ACTIVE_FRAMES and frame - self._last_word_end >= GAP_FRAMES
        if not is_lost_speech and not is_long:
            return []
        is_mostly_noise = 2 * sum(loud.is_noise for loud in frames) > len(frames)
        reason: GapReason = "language" if "language" in reasons else "no-words"
        return [FoundGap(frames[0].frame, frames[-1].frame + 1, reason, is_lost_speech or not is_mostly_noise)]

    def _close_after_silence(self, frame: int) -> list[FoundGap]:
        if self._wordless and frame - self._wordless[-1].frame > _SEPARATING_FRAMES:
            return self.close(frame)
        return []
