"""Voice activity detection: whether somebody may be speaking, decided as each frame arrives."""

from collections import deque

import numpy as np

from parakeet_cli.units import Floats

_FLOOR_FRAMES = 64  # noise that starts and stays becomes the floor within 5 s
_FLOOR_SHARE = 16  # the floor is the top of the quietest sixteenth, so one dropout does not set it
_RISE_DB = 8.0  # steady noise does not rise this far over its floor
_PEAK_FRAMES = 20  # for how long loud speech masks its own echo
_ECHO_DB = 28.0  # breaths and reverberation lie further than this below the speech before them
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
        self._recent.append(row[1:])
        recent = np.array(self._recent)
        floor = np.sort(recent, axis=0)[len(recent) // _FLOOR_SHARE]
        peak = recent[-_PEAK_FRAMES:].max()
        loud = (row[1:] > floor + _RISE_DB) & (row[1:] > peak - _ECHO_DB)
        return bool(loud.any()) or self._sounding <= _WARM_UP_FRAMES
