"""Chunking for live speech: start on a window as soon as a pause begins, and hear nothing between."""

from dataclasses import replace

import numpy as np

from parakeet_cli.pipeline.chunking.pauses import MARGIN_FRAMES, PauseChunker
from parakeet_cli.pipeline.chunking.window import PAD_FRAMES, Window
from parakeet_cli.units import Floats

PAUSE_FRAMES = 3  # less is a gap between words
_LONG_FRAMES = 36  # a chunk of 3 s has context enough to be closed at any pause
_MAX_DRAFT_FRAMES = 9
_MIN_VOICED_FRAMES = 2  # less is a click


class LiveChunker(PauseChunker):
    """A window is drafted at the first quiet frame, and closed if the pause lasts. A short one needs `wait_frames`."""

    def __init__(self, center_frames: int, context_frames: int, wait_frames: int) -> None:
        super().__init__(center_frames, context_frames)
        self._wait = max(min(wait_frames, _MAX_DRAFT_FRAMES), PAUSE_FRAMES + 1)
        self._voiced = self._quiet = 0
        self._draft: Window | None = None

    @property
    def open_span(self) -> range:
        """The speech that no window covers yet."""
        return range(self.needed_from, self._history.end if self._voiced and not self._draft else 0)

    def push(self, row: Floats, voiced: bool) -> list[Window]:
        self._history.append(row)
        if voiced:
            self._voiced, self._quiet, self._draft = self._voiced + 1, 0, None
            return self._cut_if_full()
        self._quiet += 1
        if self._draft:
            wait = PAUSE_FRAMES if len(self._draft.center) >= _LONG_FRAMES else self._wait
            return [self._close(self._draft), self._silence()] if self._quiet >= wait else []
        if self._voiced >= _MIN_VOICED_FRAMES:
            windows, end = self._cut_until_rest_fits(), self._history.end
            window = self._window(end, end, end, last=True)
            self._draft = replace(window, pad=(window.pad[0], PAD_FRAMES))  # the pause that has not been heard yet
            return [*windows, replace(self._draft, draft=True)]
        return self._cut_if_full() if self._voiced and self._quiet < PAUSE_FRAMES else [self._silence()]

    def finish(self) -> list[Window]:
        return [self._close(self._draft), self._silence()] if self._draft else super().finish()

    def _silence(self) -> Window:
        center = range(self._start, self._history.end)
        next_start = max(center.stop - MARGIN_FRAMES, self.needed_from)
        return self._close(Window(center, range(0), np.zeros(len(center), np.float32), next_start))

    def _close(self, window: Window) -> Window:
        self._voiced, self._draft = 0, None
        return self._commit(window)
