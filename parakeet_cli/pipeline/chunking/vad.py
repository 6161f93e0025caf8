"""Voice activity detection: whether somebody may be speaking, decided as each frame arrives."""

from collections import deque

import numpy as np

from parakeet_cli.pipeline.chunking.levels import BANDS
from parakeet_cli.units import Floats

_FLOOR_FRAMES = 64  # noise that starts and stays becomes the floor within 5 s
_FLOOR_SHARE = 16  # the floor is the top of the quietest sixteenth, so one dropout does not set it
_RISE_DB = 8.0  # steady noise does not rise this far over its floor
_PEAK_FRAMES = 20  # for how long loud speech masks its own echo
_ECHO_DB = 28.0  # breaths and reverberation lie further than this below the speech before them
_FULL_ECHO_FRAMES, _DECAY_DB = 7, 4.0  # after that it fades by this each frame, so that a quiet voice can answer
_WARM_UP_FRAMES = 6  # sound that starts out of nothing has no floor to be judged by


class Vad:
    def __init__(self) -> None:
        self._recent: deque[Floats] = deque(maxlen=_FLOOR_FRAMES)
        self._sounding = 0

    def push(self, row: Floats) -> bool:
        """Take one frame's measures, and say whether it is voiced."""
        if np.isnan(row[0]):
            self._sounding = 0
            return False
        self._sounding += 1
        self._recent.append(row[BANDS])
        recent = np.array(self._recent)
        floor = np.sort(recent, axis=0)[len(recent) // _FLOOR_SHARE]
        peaks = recent[-_PEAK_FRAMES:].max(axis=1)[::-1]
        peak = (peaks - _DECAY_DB * np.maximum(np.arange(len(peaks)) - _FULL_ECHO_FRAMES, 0)).max()
        loud = (row[BANDS] > floor + _RISE_DB) & (row[BANDS] > peak - _ECHO_DB)
        return bool(loud.any()) or self._sounding <= _WARM_UP_FRAMES
