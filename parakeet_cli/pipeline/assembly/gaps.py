"""Finding the sound that ended up without words."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import GapReason
from parakeet_cli.pipeline.chunking.levels import ACTIVE_LEVEL
from parakeet_cli.units import Floats

GAP_FRAMES = 12  # a stretch this long without words...
GAP_ACTIVE_FRAMES = 7  # ...of which this many are active, may have lost something
_APART_FRAMES = 25  # this much quiet separates two gaps
_MIN_KNOWN_FRAMES = 4  # of known speech; less is what is left once the next window has found its word
_NOISE_SHARE = 0.5  # a gap with more noise than this, and no known speech, is not marked in the text

Lost = tuple[range, GapReason]  # speech that is known to have no words, however short it is


class FoundGap(NamedTuple):
    span: range
    reason: GapReason
    speech: bool


class GapFinder:
    def __init__(self) -> None:
        self._active: deque[tuple[int, GapReason | None, bool]] = deque()  # each frame's reason, and if it is noise
        self._word_end = 0
        self._first = self._last = self._count = self._noise_count = 0
        self._reason: GapReason | None = None

    def add_levels(self, start: int, levels: Floats, lost: Sequence[Lost] = (), noise: Sequence[range] = ()) -> None:
        for frame in (start + np.flatnonzero(levels > ACTIVE_LEVEL)).tolist():
            reason = next((reason for span, reason in lost if frame in span), None)
            self._active.append((frame, reason, any(frame in span for span in noise)))

    def add_word(self, start: int, end: int) -> list[FoundGap]:
        gaps = self.close(start)
        self._word_end = end
        return gaps

    def advance(self, frame: int) -> list[FoundGap]:
        """The gaps that are over, given that no other word starts before `frame`."""
        gaps = []
        while self._active and self._active[0][0] < frame:
            active, reason, is_noise = self._active.popleft()
            if active >= self._word_end:
                gaps += self._end(active) if active - self._last > _APART_FRAMES else []
                self._first = self._first if self._count else active
                self._last, self._count, self._noise_count = active, self._count + 1, self._noise_count + is_noise
                self._reason = self._reason if self._reason == "language" else reason or self._reason
        return gaps + (self._end(frame) if frame - self._last > _APART_FRAMES else [])

    def close(self, frame: int) -> list[FoundGap]:
        return self.advance(frame) + self._end(frame)

    def _end(self, frame: int) -> list[FoundGap]:
        is_known = self._reason is not None and self._count >= _MIN_KNOWN_FRAMES
        is_gap = is_known or (self._count >= GAP_ACTIVE_FRAMES and frame - self._word_end >= GAP_FRAMES)
        speech = is_known or self._noise_count <= _NOISE_SHARE * self._count
        gap = FoundGap(range(self._first, self._last + 1), self._reason or "no-words", speech)
        self._count, self._noise_count, self._reason = 0, 0, None
        return [gap] if is_gap else []
