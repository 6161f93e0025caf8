"""How loud each frame is, judged against the audio around it so that the volume does not matter."""

from collections import deque

import numpy as np

from parakeet_cli.models.features import emphasise
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Flags, Floats

ACTIVE_LEVEL = 0.5
PAUSE_LEVEL = 0.3

_BAND_BINS = np.array([80, 400, 800, 1600, 3200]) * FRAME_SAMPLES // SAMPLE_RATE
_TAPER = np.hanning(FRAME_SAMPLES + 2)[1:-1].astype(np.float32)
_HISTORY_FRAMES = 750  # a minute
_MIN_SPAN_DB = 12.0
_AUDIBLE_DB = 7.0  # steady noise does not rise this far over its own floor, in any band


def measure(frame: Floats) -> Floats:
    """One frame's pre-emphasised energy in dB: in all, then in five bands. NaN for digital zeros."""
    if not frame.any():
        return np.full(1 + len(_BAND_BINS), np.nan, np.float32)
    emphasised = emphasise(frame, float(frame[0]))
    power = np.abs(np.fft.rfft(emphasised * _TAPER, FRAME_SAMPLES)) ** 2
    energies = np.array([np.square(emphasised).sum(), *np.add.reduceat(power, _BAND_BINS)])
    return np.asarray(10 * np.log10(energies + 1e-20), np.float32)


class LevelHistory:
    """The measures of the latest minute, addressed by frame."""

    def __init__(self) -> None:
        self.end = 0
        self._rows: deque[Floats] = deque(maxlen=_HISTORY_FRAMES)

    def append(self, row: Floats) -> None:
        self._rows.append(row)
        self.end += 1

    def rows(self, start: int, end: int) -> Floats:
        rows = [self._rows[frame - self.end] for frame in range(start, end)]
        return np.array(rows, np.float32).reshape(-1, 1 + len(_BAND_BINS))

    def levels(self, start: int, end: int) -> Floats:
        """Loudness with the 10th percentile at 0 and the 90th at 1. Digital zeros are 0."""
        return self._scaled(start, end, 0)

    def voice_levels(self, start: int, end: int) -> Floats:
        """Levels that count the lowest band too. Pre-emphasis alone takes an "m" or "n" for a pause."""
        return np.asarray((self._scaled(start, end, 0) + self._scaled(start, end, 1)) / 2, np.float32)

    def audible(self, start: int, end: int) -> Flags:
        """The frames that stand out from the floor of this stretch. Hum and hiss have none."""
        bands = self.rows(start, end)[:, 1:]
        sounding = bands[~np.isnan(bands[:, 0])]
        if not len(sounding):
            return np.zeros(len(bands), np.bool_)
        floor = np.maximum(np.percentile(sounding, 10, axis=0), sounding.max() - 70)
        return np.asarray((bands > floor + _AUDIBLE_DB).any(axis=1))

    def _scaled(self, start: int, end: int, column: int) -> Floats:
        sounding = [row[column] for row in self._rows if row[0] == row[0]]
        low, high = np.percentile(sounding or [0], [10, 90])
        scaled = (self.rows(start, end)[:, column] - low) / max(high - low, _MIN_SPAN_DB)
        return np.asarray(np.nan_to_num(scaled), np.float32)


class Vad:
    """Says of each frame, as it arrives, whether somebody may be speaking."""

    _FLOOR_FRAMES = 64  # noise that starts and stays becomes the floor within 5 s
    _RISE_DB = 8.0
    _PEAK_FRAMES = 20
    _WARM_UP_FRAMES = 6  # sound that starts out of nothing has no floor to be judged by
    _ECHO_DB = 28.0  # breaths and reverberation lie further than this below the speech before them

    def __init__(self) -> None:
        self._recent: deque[Floats] = deque(maxlen=self._FLOOR_FRAMES)
        self._sounding = 0

    def push(self, row: Floats) -> bool:
        if np.isnan(row[0]):
            self._sounding = 0
            return False
        self._sounding += 1
        self._recent.append(row[1:])
        recent = np.array(self._recent)
        floor = np.sort(recent, axis=0)[len(recent) // 16]
        peaks = recent[-self._PEAK_FRAMES :].max(axis=0)
        loud = (row[1:] > floor + self._RISE_DB) & (row[1:] > peaks.max() - self._ECHO_DB)
        return bool(loud.any()) or self._sounding <= self._WARM_UP_FRAMES
