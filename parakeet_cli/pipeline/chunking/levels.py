"""How loud each frame is, judged against the audio around it so that the volume does not matter."""

from collections import deque

import numpy as np

from parakeet_cli.models.features import emphasise_frames
from parakeet_cli.pipeline.chunking.gain import gains
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Flags, Floats

ACTIVE_LEVEL = 0.5  # a frame above this is loud enough to be a syllable
PAUSE_LEVEL = 0.3  # and one below this is part of a pause

_BAND_STARTS_HZ = (80, 400, 800, 1600, 3200)  # about an octave each, so that hum or hiss fills only some
_BAND_BINS = np.array(_BAND_STARTS_HZ) * FRAME_SAMPLES // SAMPLE_RATE
_VOWEL_COLUMNS = slice(1, 4)  # up to 1600 Hz, where a voice is strong and a breath is weak
BANDS, _COLUMNS = slice(1, -1), len(_BAND_BINS) + 2  # of a frame's measures
_HARMONIC_BINS = slice(_BAND_BINS[0], _BAND_BINS[3])
_PITCH_LAGS = slice(SAMPLE_RATE // 400, SAMPLE_RATE // 70)
_TAPER = np.hanning(FRAME_SAMPLES + 2)[1:-1].astype(np.float32)
_HISTORY_FRAMES = 750  # a minute
_FLOOR_PERCENTILE, _SPEECH_PERCENTILE = 10, 90  # speech has more than a tenth of pauses, and of vowels
_MIN_SPAN_DB = 12.0  # keeps the ripple of steady noise from being stretched into levels of speech
_DYNAMIC_RANGE_DB = 70  # a band this far under the loudest holds only rounding noise
_AUDIBLE_DB = 7.0  # steady noise does not rise this far over its own floor, in any band


def measure(frames: Floats) -> Floats:
    """A row for each frame: pre-emphasised energy in dB, in all and in five bands, then periodicity. NaN for zeros."""
    emphasised = emphasise_frames(frames)
    power = np.abs(np.fft.rfft(emphasised * _TAPER)) ** 2
    energies = np.column_stack([np.square(emphasised).sum(axis=1), np.add.reduceat(power, _BAND_BINS, axis=1)])
    rows = np.column_stack([10 * np.log10(energies + 1e-20), _periodicity(power)]).astype(np.float32)
    rows[~frames.any(axis=1)] = np.nan
    return rows


def _periodicity(power: Floats) -> Floats:
    """The peak of the autocorrelation at a voice's pitches, from 0 to 1. The spectrum is flattened a little first."""
    harmonics = np.zeros_like(power)
    harmonics[:, _HARMONIC_BINS] = power[:, _HARMONIC_BINS] ** 0.7
    correlation = np.fft.irfft(harmonics)
    return np.asarray(correlation[:, _PITCH_LAGS].max(axis=1) / (correlation[:, 0] + 1e-30))


class LevelHistory:
    """The measures of the latest minute, addressed by frame."""

    def __init__(self) -> None:
        self.end = 0
        self._rows: deque[Floats] = deque(maxlen=_HISTORY_FRAMES)
        self._evened: tuple[Floats, Floats] | None = None

    def append(self, row: Floats) -> None:
        self._rows.append(row)
        self.end += 1
        self._evened = None

    def rows(self, start: int, end: int) -> Floats:
        rows = [self._rows[frame - self.end] for frame in range(start, end)]
        return np.array(rows, np.float32).reshape(-1, _COLUMNS)

    def levels(self, start: int, end: int) -> Floats:
        """Loudness with the 10th percentile at 0 and the 90th at 1. Digital zeros are 0."""
        return self._scaled(start, end, 0)

    def voice_levels(self, start: int, end: int) -> Floats:
        """Levels that count the lowest band too. Pre-emphasis alone takes an "m" or "n" for a pause."""
        return np.asarray((self._scaled(start, end, 0) + self._scaled(start, end, 1)) / 2, np.float32)

    def audible(self, start: int, end: int) -> Flags:
        """The frames that stand out from the floor of this stretch. Hum and hiss have none."""
        bands = self.rows(start, end)[:, BANDS]
        sounding = bands[~np.isnan(bands[:, 0])]
        if not len(sounding):
            return np.zeros(len(bands), np.bool_)
        floor = np.maximum(np.percentile(sounding, _FLOOR_PERCENTILE, axis=0), sounding.max() - _DYNAMIC_RANGE_DB)
        return np.asarray((bands > floor + _AUDIBLE_DB).any(axis=1))

    def gains(self, start: int, end: int) -> Floats:
        """The decibels that bring a quiet voice up to the others."""
        return self._even()[1][self._slice(start, end)]

    def _scaled(self, start: int, end: int, column: int) -> Floats:
        evened = self._even()[0][:, column]
        sounding = evened[~np.isnan(evened)]
        low, high = np.percentile(sounding if len(sounding) else [0], [_FLOOR_PERCENTILE, _SPEECH_PERCENTILE])
        scaled = (evened[self._slice(start, end)] - low) / max(high - low, _MIN_SPAN_DB)
        return np.asarray(np.nan_to_num(scaled), np.float32)

    def _even(self) -> tuple[Floats, Floats]:
        """All the rows with their gains added, and those gains."""
        if self._evened is None:
            rows = np.array(self._rows, np.float32).reshape(-1, _COLUMNS)
            gain = gains(rows[:, _VOWEL_COLUMNS].max(axis=1), rows[:, -1])
            self._evened = rows + gain[:, None], gain
        return self._evened

    def _slice(self, start: int, end: int) -> slice:
        first = self.end - len(self._rows)
        return slice(start - first, max(end - first, 0))
