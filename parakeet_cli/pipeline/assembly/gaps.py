"""Finding the sound that ended up without words."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from parakeet_cli.events import GapReason
from parakeet_cli.pipeline.chunking.levels import ACTIVE_LEVEL
from parakeet_cli.units import Floats

GAP_FRAMES = 12  # a stretch this long without words...
GAP_ACTIVE_FRAMES = 7  # ...of which this many are active, may have lost something
_APART_FRAMES = 25  # this much quiet separates two gaps

Lost = tuple[range, GapReason]  # speech that is known to have no words, however short or soft it is


class GapFinder:
    def __init__(self) -> None:
        self._active: deque[tuple[int, GapReason | None]] = deque()
        self._word_end = 0
        self._first = self._last = self._count = 0
        self._reason: GapReason | None = None

    def add_levels(self, start: int, levels: Floats, lost: Sequence[Lost] = ()) -> None:
        frames: dict[int, GapReason | None] = dict.fromkeys((start + np.flatnonzero(levels > ACTIVE_LEVEL)).tolist())
        frames |= {frame: reason for span, reason in lost for frame in span if 0 <= frame - start < len(levels)}
        self._active.extend(sorted(frames.items()))

    def add_word(self, start: int, end: int) -> list[Lost]:
        gaps = self.close(start)
        self._word_end = end
        return gaps

    def advance(self, frame: int) -> list[Lost]:
        """The gaps that are over, given that no other word starts before `frame`."""
        gaps = []
        while self._active and self._active[0][0] < frame:
            active, reason = self._active.popleft()
            if active >= self._word_end:
                gaps += self._end(active) if active - self._last > _APART_FRAMES else []
                self._first = self._first if self._count else active
                self._last, self._count = active, self._count + 1
                self._reason = self._reason if self._reason == "language" else reason or self._reason
        return gaps + (self._end(frame) if frame - self._last > _APART_FRAMES else [])

    def close(self, frame: int) -> list[Lost]:
        return self.advance(frame) + self._end(frame)

    def _end(self, frame: int) -> list[Lost]:
        count, reason, self._count, self._reason = self._count, self._reason, 0, None
        is_gap = reason or (count >= GAP_ACTIVE_FRAMES and frame - self._word_end >= GAP_FRAMES)
        return [(range(self._first, self._last + 1), reason or "no-words")] if is_gap else []
