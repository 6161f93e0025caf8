"""The speaker model, which turns a few seconds of speech into a speaker embedding."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parakeet_cli.errors import ModelError
from parakeet_cli.models.features import FFT_SAMPLES, HANN_SAMPLES, emphasise_frames
from parakeet_cli.models.interface import Runtime
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.units import HOP_SAMPLES, SAMPLE_RATE, Floats, dot_products, spectrum

_BANDS, _LOWEST_HZ = 80, 20
PEAK = 16_384  # the model was trained on the values of 16-bit samples
_MIN_SAMPLES = 3 * SAMPLE_RATE // 10  # less leaves the pooling nothing to pool
TAPER = np.hamming(HANN_SAMPLES).astype(np.float32)


class OnnxSpeakerModel:
    is_batched = False

    def __init__(self, path: Path, runtime: Runtime) -> None:
        self._session = OnnxSession(path, runtime)
        if list(self._session.inputs) != ["feats"] or "embs" not in self._session.outputs:
            raise ModelError(f"{path} is not a WeSpeaker model; give `speaker_model` one that takes feats to embs")

    def embed(self, pieces: Sequence[Floats]) -> list[Floats]:
        rows = (self._session.run(["embs"], {"feats": fbank(long_enough(piece))[None]})[0][0] for piece in pieces)
        return [np.asarray(row / (np.linalg.norm(row) + 1e-9), np.float32) for row in rows]


def long_enough(samples: Floats) -> Floats:
    """Repeat a piece that is too short for the model. An empty one becomes zeros."""
    return np.resize(samples, max(len(samples), _MIN_SAMPLES))


def fbank(samples: Floats) -> Floats:
    """Return Kaldi's log-mel features [hops, bands], less each band's mean."""
    frames = sliding_window_view(samples / (np.abs(samples).max() + 1e-12) * PEAK, HANN_SAMPLES)[::HOP_SAMPLES]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = emphasise_frames(frames)
    power = np.abs(spectrum(frames * TAPER, FFT_SAMPLES)) ** 2
    energies = dot_products(power, kaldi_filters())
    mel = np.log(np.maximum(energies, np.finfo(np.float32).eps))
    return np.asarray(mel - mel.mean(axis=0), np.float32)


@cache
def kaldi_filters() -> Floats:
    """Return triangular filters that are evenly spaced on the HTK mel scale."""
    mels = np.log1p(np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE) / 700)
    corners, step = np.linspace(np.log1p(_LOWEST_HZ / 700), mels[-1], _BANDS + 2, retstep=True)
    return np.asarray(np.maximum(1 - np.abs(mels - corners[1:-1, None]) / step, 0), np.float32)
