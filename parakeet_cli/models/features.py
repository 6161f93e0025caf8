"""Log-mel features as NeMo computes them, with the padding, cuts and change of speed that an input asks for."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_cli.units import HOP_SAMPLES, HOPS_PER_FRAME, SAMPLE_RATE, Floats, Indices, spectrum

FFT_SAMPLES = 512
HANN_SAMPLES = 400
PREEMPHASIS = 0.97
POWER_FLOOR = 2.0**-24
MIN_DEVIATION = 1e-5

TAPER = np.pad(np.hanning(HANN_SAMPLES), (FFT_SAMPLES - HANN_SAMPLES) // 2).astype(np.float32)
# The Slaney scale: 200/3 Hz a mel up to 1 kHz (mel 15), then 27 mels for each factor of 6.4.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27

PEAK = 0.5  # the features' floor is absolute, so each input is scaled to this peak
QUIET_SHARE = 12  # the quietest twelfth of an input stands for its background noise
FADE_HOPS = 12

Hops = NDArray[np.float64]


def emphasise(samples: Floats, previous: float = 0.0) -> Floats:
    emphasised = np.empty_like(samples)
    emphasised[:1] = np.float32(previous) * np.float32(-PREEMPHASIS)
    np.multiply(samples[:-1], np.float32(-PREEMPHASIS), out=emphasised[1:])
    emphasised += samples
    return emphasised


def emphasise_frames(frames: Floats) -> Floats:
    """Apply pre-emphasis to each row by itself, as if its first sample had also come before it."""
    emphasised = emphasise(frames.ravel()).reshape(frames.shape)
    emphasised[:, 0] = frames[:, 0] - np.float32(PREEMPHASIS) * frames[:, 0]
    return emphasised


def log_mel(samples: Floats, bands: int) -> Floats:
    """Return the features of a whole window: [hops, bands]."""
    padded = np.pad(emphasise(samples), FFT_SAMPLES // 2)
    return _spectra(padded, len(samples) // HOP_SAMPLES, bands)


def normalise(mel: Floats) -> Floats:
    """Give each band zero mean and unit deviation over the window."""
    scaled: Floats = (mel - mel.mean(axis=0)) / (mel.std(axis=0, ddof=1) + np.float32(MIN_DEVIATION))
    return scaled


class MelStream:
    """Computes `log_mel` for endless audio, each hop as soon as its samples have arrived."""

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
    spectra = spectrum(frames * TAPER, FFT_SAMPLES)
    power = spectra.real**2 + spectra.imag**2
    # A sparse sum: a BLAS product would start threads that compete with the encoder's.
    bins, weights, firsts = _filters(bands)
    mel: Floats = np.log(np.add.reduceat(power[:, bins] * weights, firsts, axis=1) + POWER_FLOOR)
    return mel


@cache
def mel_filters(bands: int) -> Floats:
    """Return the triangular filters [bands, FFT bins]."""
    top = _KNEE_MEL + np.log(SAMPLE_RATE / 2 / _KNEE_HZ) / _LOG_STEP
    mels = np.linspace(0, top, bands + 2)[:, None]
    above = _KNEE_HZ * np.exp((mels - _KNEE_MEL) * _LOG_STEP)
    corners = np.where(mels < _KNEE_MEL, mels * _KNEE_HZ / _KNEE_MEL, above)
    low = corners[:-2]
    peak = corners[1:-1]
    high = corners[2:]
    hz = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)
    triangles = np.minimum((hz - low) / (peak - low), (high - hz) / (high - peak))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low), np.float32)


@cache
def _filters(bands: int) -> tuple[NDArray[np.intp], Floats, NDArray[np.intp]]:
    """Return the filters' non-zero entries: their FFT bins, their weights, and where each band's entries begin."""
    band, bins = np.nonzero(mel_filters(bands))
    return bins, mel_filters(bands)[band, bins], np.searchsorted(band, np.arange(bands))


class EncoderInput(NamedTuple):
    """The samples to encode, and what to do to their features first."""

    samples: Floats
    pad: tuple[int, int] = (0, 0)  # frames of background before and after: the model drops speech that seems cut
    speed: float = 1.0  # over 1 is faster
    skipped: tuple[range, ...] = ()  # frames of the samples that are left out


def features_of(audio: EncoderInput, bands: int) -> tuple[Floats, Hops]:
    """Return the normalised features [hops, bands], and the hop of the samples at which each one lies."""
    mel = log_mel(audio.samples / np.abs(audio.samples).max() * np.float32(PEAK), bands)
    hops = hops_to_take(audio, len(mel))
    padded = _padded(mel, audio.pad) if any(audio.pad) else mel
    places = hops + audio.pad[0] * HOPS_PER_FRAME
    before = places.astype(np.intp)
    if audio.speed == 1:
        return normalise(padded[before]), hops
    after = np.minimum(before + 1, len(padded) - 1)
    share = (places - before).astype(np.float32)[:, None]
    return normalise(padded[before] * (1 - share) + padded[after] * share), hops


def hops_to_take(audio: EncoderInput, count: int) -> Hops:
    """Choose the positions to sample among `count` hops. The padding lies outside them."""
    paced = np.arange(0, count, audio.speed, dtype=np.float64)
    for frames in audio.skipped:
        paced = paced[(paced < frames.start * HOPS_PER_FRAME) | (paced >= frames.stop * HOPS_PER_FRAME)]
    lead, tail = (frames * HOPS_PER_FRAME for frames in audio.pad)
    return np.concatenate([np.arange(-lead, 0), np.minimum(paced, count - 1), count + np.arange(tail)])


def background_ranks(count: int, pad: tuple[int, int]) -> list[Indices]:
    """Choose the quiet hops that pad each end, by their rank from the quietest. A constant floor works less well."""
    shuffle = np.random.default_rng(0)
    return [shuffle.integers(max(count // QUIET_SHARE, 1), size=frames * HOPS_PER_FRAME) for frames in pad]


def _padded(mel: Floats, pad: tuple[int, int]) -> Floats:
    """Add background noise before and after the features, and fade them into it."""
    quiet = mel[np.argsort(mel.mean(axis=1), kind="stable")[: max(len(mel) // QUIET_SHARE, 1)]]
    background = quiet.mean(axis=0)
    rise = np.minimum(np.arange(len(mel), dtype=np.float32) / FADE_HOPS, 1)[:, None]
    for frames, gain in zip(pad, (rise, rise[::-1]), strict=True):
        if frames:
            mel = background + (mel - background) * gain
    lead, tail = background_ranks(len(mel), pad)
    return np.concatenate([quiet[lead], mel, quiet[tail]])
