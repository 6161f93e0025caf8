"""`--chunking fixed`: equal centres on the frame grid, with equal context on both sides."""

from parakeet_cli.pipeline.chunking.levels import LevelHistory
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.units import Floats

MIN_LAST_FRAMES = 13  # a second


class FixedChunker:
    def __init__(self, center_frames: int, context_frames: int) -> None:
        self._center, self._context = center_frames, context_frames
        self._history = LevelHistory()
        self._start = 0

    @property
    def needed_from(self) -> int:
        return max(self._start - self._context, 0)

    @property
    def open_span(self) -> range:
        return range(0)

    def push(self, row: Floats, voiced: bool) -> list[Window]:
        self._history.append(row)
        if self._history.end - self._start < self._center + max(self._context, MIN_LAST_FRAMES):
            return []
        return [self._close(self._start + self._center)]

    def finish(self) -> list[Window]:
        end, windows = self._history.end, []
        if self._start + self._center < end:
            windows.append(self._close(min(self._start + self._center, end - MIN_LAST_FRAMES)))
        if self._start < end:
            windows.append(self._close(end, last=True))
        return windows

    def _close(self, end: int, last: bool = False) -> Window:
        center = range(self._start, end)
        span = range(self.needed_from, min(end + self._context, self._history.end))
        self._start = end
        return Window(center, span, self._history.levels(center.start, end), end, last=last)
