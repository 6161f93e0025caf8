"""Log-mel features, as NeMo computes them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_cli.units import HOP_SAMPLES, SAMPLE_RATE, Floats

FFT_SAMPLES = 512
HANN_SAMPLES = 400
PREEMPHASIS = 0.97
POWER_FLOOR = 2.0**-24
MIN_DEVIATION = 1e-5

TAPER = np.pad(np.hanning(HANN_SAMPLES), (FFT_SAMPLES - HANN_SAMPLES) // 2).astype(np.float32)
# The Slaney scale: 200/3 Hz a mel up to 1 kHz (mel 15), then 27 mels for each factor of 6.4.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27


def emphasise(samples: Floats, previous: float = 0.0) -> Floats:
    emphasised = np.empty_like(samples)
    emphasised[:1] = np.float32(previous) * np.float32(-PREEMPHASIS)
    np.multiply(samples[:-1], np.float32(-PREEMPHASIS), out=emphasised[1:])
    emphasised += samples
    return emphasised


def emphasise_frames(frames: Floats) -> Floats:
    """Each row on its own, as if its first sample had also come before it."""
    emphasised = emphasise(frames.ravel()).reshape(frames.shape)
    emphasised[:, 0] = frames[:, 0] - np.float32(PREEMPHASIS) * frames[:, 0]
    return emphasised


def log_mel(samples: Floats, bands: int) -> Floats:
    """Features of a whole window: [len(samples) // 160, bands]."""
    padded = np.pad(emphasise(samples), FFT_SAMPLES // 2)
    return _spectra(padded, len(samples) // HOP_SAMPLES, bands)


def normalise(mel: Floats) -> Floats:
    """Zero mean and unit deviation for each band, over the window."""
    scaled: Floats = (mel - mel.mean(axis=0)) / (mel.std(axis=0, ddof=1) + np.float32(MIN_DEVIATION))
    return scaled


class MelStream:
    """The frames of `log_mel` for endless audio, each computed once its samples are all there."""

    def __init__(self, bands: int) -> None:
        self._bands = bands
        self._pending = np.zeros(FFT_SAMPLES // 2, np.float32)
        self._previous = 0.0

    def push(self, samples: Floats) -> Floats:
        self._pending = np.concatenate([self._pending, emphasise(samples, self._previous)])
        if len(samples):
            self._previous = float(samples[-1])
        count = (len(self._pending) - FFT_SAMPLES) // HOP_SAMPLES + 1
        if count <= 0:
            return np.zeros((0, self._bands), np.float32)
        mel = _spectra(self._pending, count, self._bands)
        self._pending = self._pending[count * HOP_SAMPLES :]
        return mel


def _spectra(padded: Floats, count: int, bands: int) -> Floats:
    frames = sliding_window_view(padded, FFT_SAMPLES)[::HOP_SAMPLES][:count]
    spectrum = np.fft.rfft(frames * TAPER)
    power = spectrum.real**2 + spectrum.imag**2
    # A sparse sum: a BLAS product would start threads that compete with the encoder's.
    bins, weights, firsts = _filters(bands)
    mel: Floats = np.log(np.add.reduceat(power[:, bins] * weights, firsts, axis=1) + POWER_FLOOR)
    return mel


@cache
def mel_filters(bands: int) -> Floats:
    """Triangles [bands, FFT bins]."""
    top = _KNEE_MEL + np.log(SAMPLE_RATE / 2 / _KNEE_HZ) / _LOG_STEP
    mels = np.linspace(0, top, bands + 2)[:, None]
    above = _KNEE_HZ * np.exp((mels - _KNEE_MEL) * _LOG_STEP)
    corners = np.where(mels < _KNEE_MEL, mels * _KNEE_HZ / _KNEE_MEL, above)
    low, peak, high = corners[:-2], corners[1:-1], corners[2:]
    hz = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)
    triangles = np.minimum((hz - low) / (peak - low), (high - hz) / (high - peak))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low), np.float32)


@cache
def _filters(bands: int) -> tuple[NDArray[np.intp], Floats, NDArray[np.intp]]:
    """The triangles' non-zero entries: FFT bin, weight, and where each band's entries begin."""
    band, bins = np.nonzero(mel_filters(bands))
    return bins, mel_filters(bands)[band, bins], np.searchsorted(band, np.arange(bands))
