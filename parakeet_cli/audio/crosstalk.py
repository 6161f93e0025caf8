"""Taking out of each channel what its microphone only overheard."""

from collections import deque

import numpy as np

from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Floats

_AROUND_FRAMES = 2  # on each side of a frame, judged with it: in less, two voices can match by chance
_MAX_DELAY_SAMPLES = SAMPLE_RATE // 25  # 40 ms is 13 metres of air
_SAME_SOUND = 0.35  # the correlation of an overheard voice with its source, even in a room; others stay under 0.25
_LOUDER = 2.0  # in power: the source must be clearly the louder
_FLOOR_FRAMES = 250
_FADE_SAMPLES = 160


class Crosstalk:
    """A frame that is mostly a weaker copy of the loudest channel becomes room noise.

    Someone who talks at the same time drowns that copy in their own channel, and so is left alone.
    """

    def __init__(self, channels: int) -> None:
        self._pending = np.zeros((_AROUND_FRAMES * FRAME_SAMPLES, channels), np.float32)
        self._loudness: deque[Floats] = deque(maxlen=_FLOOR_FRAMES)
        self._kept = np.ones(channels, np.float32)
        self._random = np.random.default_rng(0)

    def push(self, block: Floats, last: bool = False) -> Floats:
        around = _AROUND_FRAMES * FRAME_SAMPLES
        samples = np.concatenate([self._pending, block])
        starts = range(around, len(samples) if last else len(samples) - around - FRAME_SAMPLES + 1, FRAME_SAMPLES)
        frames = [
            self._frame(samples[at : at + FRAME_SAMPLES], samples[at - around : at + FRAME_SAMPLES + around])
            for at in starts
        ]
        self._pending = samples[len(starts) * FRAME_SAMPLES :]
        return np.concatenate([samples[:0], *frames])

    def _frame(self, frame: Floats, surroundings: Floats) -> Floats:
        self._loudness.append(np.diff(frame, axis=0, prepend=frame[:1]).std(axis=0))
        before, self._kept = self._kept, 1 - _is_overheard(np.diff(surroundings, axis=0))
        if before.all() and self._kept.all():
            return frame
        kept = before + (self._kept - before) * np.minimum(np.arange(len(frame)) / _FADE_SAMPLES, 1)[:, None]
        noise = self._random.standard_normal(frame.shape) * np.percentile(self._loudness, 5, axis=0) / 2
        return np.asarray(frame * kept + noise * (1 - kept), np.float32)


def _is_overheard(changes: Floats) -> Floats:
    """1 or 0 for each channel."""
    power, spectra = np.square(changes, dtype=np.float64).sum(axis=0), np.fft.rfft(changes, 8192, axis=0)
    source = power.argmax()
    by_delay = np.abs(np.fft.irfft(spectra * spectra[:, [source]].conj(), axis=0))
    best = np.maximum(by_delay[:_MAX_DELAY_SAMPLES].max(axis=0), by_delay[-_MAX_DELAY_SAMPLES:].max(axis=0))
    is_copy = best > _SAME_SOUND * np.sqrt(power * power[source])
    return np.asarray(is_copy & (power * _LOUDER < power[source]), np.float32)
