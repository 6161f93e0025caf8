"""Changing the pace of the features. `fast` strides over them, and shortens pauses, at some cost in punctuation."""

from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_cli.units import HOPS_PER_FRAME, Flags, Floats

FAST_STRIDE = 1.3  # people speak this much faster themselves; past it the errors climb
_PAUSE_STRIDE = 4  # one frame in four is left to mark the pause
_MARGIN_FRAMES = 1  # beside speech, where weak consonants lie
_LONGEST_FRAMES = 7  # a longer pause may part two sentences or speakers, and shortening it runs them together
_BAND_GROUPS = 4
_PAUSE_SHARE = 0.4  # of the way from a band's floor to its speech, in decibels
_MIN_DEPTH = 20 / 4.343  # 20 dB in nats: over music or noise, a dip is no proof of a pause


def paced(mel: Floats, stride: float, shorten_pauses: bool) -> NDArray[np.float64]:
    """The hops to take. A stride of 1 takes each as it is."""
    hops, first = [], 0
    for is_pause, run in groupby(_pauses(mel) if shorten_pauses else []):
        frames = len(list(run))
        kept = -(-frames // _PAUSE_STRIDE) if is_pause and frames <= _LONGEST_FRAMES else frames
        hops.append(first + np.arange(kept * HOPS_PER_FRAME) * frames // kept)
        first += frames * HOPS_PER_FRAME
    taken = np.concatenate([*hops, np.arange(first, len(mel))])
    return np.asarray(np.interp(np.arange(0, len(taken), stride), np.arange(len(taken)), taken))


def features_at(features: Floats, hops: NDArray[np.float64]) -> Floats:
    before = hops.astype(np.intp)
    after, share = np.minimum(before + 1, len(features) - 1), (hops - before).astype(np.float32)[:, None]
    return np.asarray(features[before] * (1 - share) + features[after] * share)


def _pauses(mel: Floats) -> Flags:
    """The whole frames that are quiet in every band, and have no other kind beside them."""
    frames, bands = len(mel) // HOPS_PER_FRAME, mel.shape[1] // _BAND_GROUPS
    if not frames:
        return np.zeros(0, np.bool_)
    power = np.exp(mel[: frames * HOPS_PER_FRAME, : bands * _BAND_GROUPS])
    energy = np.log(power.reshape(frames, HOPS_PER_FRAME, _BAND_GROUPS, bands).mean(axis=(1, 3)))
    floor, speech = np.percentile(energy, [5, 90], axis=0)
    total = np.logaddexp.reduce(energy, axis=1)
    is_quiet = (energy <= floor + _PAUSE_SHARE * np.maximum(speech - floor, _MIN_DEPTH)).all(axis=1)
    is_quiet &= total < np.percentile(total, 90) - _MIN_DEPTH
    padded = np.pad(is_quiet, _MARGIN_FRAMES, mode="edge")
    return np.asarray(sliding_window_view(padded, 2 * _MARGIN_FRAMES + 1).all(axis=1))
