"""Finding the sound that ended up without words."""

from collections import deque

import numpy as np

from parakeet_cli.pipeline.chunking.levels import ACTIVE_LEVEL
from parakeet_cli.units import Floats

GAP_FRAMES = 12  # a stretch this long without words...
GAP_ACTIVE_FRAMES = 7  # ...of which this many are active, may have lost something
_APART_FRAMES = 25  # this much quiet separates two gaps


class GapFinder:
    def __init__(self) -> None:
        self._active: deque[int] = deque()
        self._word_end = 0
        self._first = self._last = self._count = 0

    def add_levels(self, start: int, levels: Floats) -> None:
        self._active.extend((start + np.flatnonzero(levels > ACTIVE_LEVEL)).tolist())

    def add_word(self, start: int, end: int) -> list[range]:
        gaps = self.close(start)
        self._word_end = end
        return gaps

    def advance(self, frame: int) -> list[range]:
        """The gaps that are over, given that no other word starts before `frame`."""
        gaps = []
        while self._active and self._active[0] < frame:
            active = self._active.popleft()
            if active >= self._word_end:
                gaps += self._end(active) if active - self._last > _APART_FRAMES else []
                self._first = self._first if self._count else active
                self._last, self._count = active, self._count + 1
        return gaps + (self._end(frame) if frame - self._last > _APART_FRAMES else [])

    def close(self, frame: int) -> list[range]:
        return self.advance(frame) + self._end(frame)

    def _end(self, frame: int) -> list[range]:
        count, self._count = self._count, 0
        is_gap = count >= GAP_ACTIVE_FRAMES and frame - self._word_end >= GAP_FRAMES
        return [range(self._first, self._last + 1)] if is_gap else []
