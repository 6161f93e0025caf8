"""Log-mel features as NeMo computes them, and the padding and change of speed that an encoder input may ask for."""

from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_cli.units import HOP_SAMPLES, HOPS_PER_FRAME, SAMPLE_RATE, Flags, Floats, Indices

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
_PAUSE_STRIDE = 4  # one frame in four is left to mark a shortened pause
_LONGEST_PAUSE_FRAMES = 7  # a longer one may part two sentences or speakers, and shortening it runs them together
_BAND_GROUPS = 4
_PAUSE_SHARE = 0.4  # of the way from a band's floor to its speech, in decibels
_MIN_DEPTH = 20 / 4.343  # 20 dB in nats: over music or noise, a dip is no proof of a pause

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
    spectrum = np.fft.rfft(frames * TAPER)
    power = spectrum.real**2 + spectrum.imag**2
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
    shorten_pauses: bool = False


def features_of(audio: EncoderInput, bands: int) -> tuple[Floats, Hops]:
    """Return the normalised features [hops, bands], and the hop of the samples at which each one lies."""
    mel = log_mel(audio.samples / np.abs(audio.samples).max() * np.float32(PEAK), bands)
    hops = hops_to_take(audio, len(mel), mel if audio.shorten_pauses else None)
    padded = _padded(mel, audio.pad) if any(audio.pad) else mel
    places = hops + audio.pad[0] * HOPS_PER_FRAME
    before = places.astype(np.intp)
    after = np.minimum(before + 1, len(padded) - 1)
    share = (places - before).astype(np.float32)[:, None]
    return normalise(padded[before] * (1 - share) + padded[after] * share), hops


def hops_to_take(audio: EncoderInput, count: int, mel: Floats | None) -> Hops:
    """Choose the positions to sample among `count` hops. The padding lies outside them. With `mel`, pauses shrink."""
    runs, first = [], 0
    for is_pause, run in groupby([] if mel is None else _pauses(mel)):
        frames = len(list(run))
        kept = -(-frames // _PAUSE_STRIDE) if is_pause and frames <= _LONGEST_PAUSE_FRAMES else frames
        runs.append(first + np.arange(kept * HOPS_PER_FRAME) * frames // kept)
        first += frames * HOPS_PER_FRAME
    taken = np.concatenate([*runs, np.arange(first, count)])
    paced = np.interp(np.arange(0, len(taken), audio.speed), np.arange(len(taken)), taken)
    lead, tail = (frames * HOPS_PER_FRAME for frames in audio.pad)
    return np.concatenate([np.arange(-lead, 0), paced, count + np.arange(tail)])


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


def _pauses(mel: Floats) -> Flags:
    """Flag the frames that are quiet in every band, except those next to speech, where weak consonants lie."""
    frames = len(mel) // HOPS_PER_FRAME
    bands = mel.shape[1] // _BAND_GROUPS
    power = np.exp(mel[: frames * HOPS_PER_FRAME, : bands * _BAND_GROUPS])
    energy = np.log(power.reshape(frames, HOPS_PER_FRAME, _BAND_GROUPS, bands).mean(axis=(1, 3)))
    floor, speech = np.percentile(energy, [5, 90], axis=0)
    total = np.logaddexp.reduce(energy, axis=1)
    is_quiet = (energy <= floor + _PAUSE_SHARE * np.maximum(speech - floor, _MIN_DEPTH)).all(axis=1)
    is_quiet &= total < np.percentile(total, 90) - _MIN_DEPTH
    return np.asarray(sliding_window_view(np.pad(is_quiet, 1, mode="edge"), 3).all(axis=1))
