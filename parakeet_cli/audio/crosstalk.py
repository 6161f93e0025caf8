"""Removing crosstalk: the voices that a channel's microphone picks up from the other sides, and their echo."""

from collections import deque

import numpy as np

from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Flags, Floats, spectrum

_AROUND_FRAMES = 2  # a frame is judged with this many on each side, since less can match by chance
MAX_ECHO_SAMPLES = 7 * FRAME_SAMPLES  # just over half a second, which a telephone line or a video call can take
_FFT_SAMPLES = 16_384  # holds a frame, its surroundings, and that delay
_EARLY_SAMPLES = SAMPLE_RATE // 25
_SAME_SOUND = 0.35  # crosstalk correlates this well with its source, even in a room; other speech stays under 0.25
_SAME_LOW_SOUND, _LOW_SAMPLES = 0.7, 8  # the same for the band under 1 kHz, which drifting clocks do not smear
_LOUDER = 2.0  # in power: the source must be clearly the louder
_FLOOR_FRAMES = 250
_FADE_SAMPLES = 160


class Crosstalk:
    """Replaces a frame with room noise if it is mostly a weaker copy of another channel, possibly delayed.

    Someone who talks at the same time drowns that copy in their own channel, and so is left alone.
    """

    def __init__(self, channels: int) -> None:
        self._pending = np.zeros((MAX_ECHO_SAMPLES + _AROUND_FRAMES * FRAME_SAMPLES, channels), np.float32)
        self._loudness: deque[Floats] = deque(maxlen=_FLOOR_FRAMES)
        self._kept = np.ones(channels, np.float32)
        self._random = np.random.default_rng(0)

    def push(self, block: Floats, last: bool = False) -> Floats:
        around = _AROUND_FRAMES * FRAME_SAMPLES
        samples = np.concatenate([self._pending, block])
        before = MAX_ECHO_SAMPLES + around
        starts = range(before, len(samples) if last else len(samples) - around - FRAME_SAMPLES + 1, FRAME_SAMPLES)
        frames = [
            self._frame(samples[at : at + FRAME_SAMPLES], samples[at - before : at + FRAME_SAMPLES + around])
            for at in starts
        ]
        self._pending = samples[len(starts) * FRAME_SAMPLES :]
        return np.concatenate([samples[:0], *frames])

    def _frame(self, frame: Floats, surroundings: Floats) -> Floats:
        self._loudness.append(np.diff(frame, axis=0, prepend=frame[:1]).std(axis=0))
        changes = np.diff(surroundings, axis=0)
        is_copy = _is_crosstalk(changes, _SAME_SOUND) | _is_crosstalk(_summed(_summed(changes)), _SAME_LOW_SOUND)
        before, self._kept = self._kept, np.asarray(~is_copy, np.float32)
        if before.all() and self._kept.all():
            return frame
        kept = before + (self._kept - before) * np.minimum(np.arange(len(frame)) / _FADE_SAMPLES, 1)[:, None]
        noise = self._random.standard_normal(frame.shape) * np.percentile(self._loudness, 5, axis=0) / 2
        return np.asarray(frame * kept + noise * (1 - kept), np.float32)


def _summed(samples: Floats) -> Floats:
    """Add each sample to those just before it, which is a low-pass filter."""
    sums = samples.cumsum(axis=0)
    return np.concatenate([sums[:_LOW_SAMPLES], sums[_LOW_SAMPLES:] - sums[:-_LOW_SAMPLES]])


def _is_crosstalk(changes: Floats, correlation: float) -> Flags:
    """Flag each channel whose audio after the first `MAX_ECHO_SAMPLES` is a copy of a louder channel."""
    own = changes[MAX_ECHO_SAMPLES:]
    sums = np.square(np.pad(changes, ((1, 0), (0, 0))), dtype=np.float64).cumsum(axis=0)
    powers = sums[len(own) :] - sums[: -len(own)]  # of each stretch that could be the source; the last is `own`
    loudest = sums[-1].argsort()[::-1]
    sources = np.where(np.arange(len(loudest)) == loudest[0], loudest[:2][-1], loudest[0])  # the loudest other one
    spectra = spectrum(changes.T, _FFT_SAMPLES)[sources] * spectrum(own.T, _FFT_SAMPLES).conj()
    products = np.fft.irfft(spectra).T
    # The copy may also seem a little early, since microphones' own delays differ.
    products = np.abs(products[: len(powers) + _EARLY_SAMPLES])
    theirs = np.pad(powers[:, sources], ((0, _EARLY_SAMPLES), (0, 0)), "edge")
    ours = powers[-1]
    is_copy = (products > correlation * np.sqrt(theirs * ours)) & (theirs > _LOUDER * ours) & (ours > 0)
    return np.asarray(is_copy.any(axis=0) & (sources != np.arange(len(sources))))
