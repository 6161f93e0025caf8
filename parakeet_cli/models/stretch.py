"""A stretch of audio as the encoder gets it: at another pace, or with its edges faded into background."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_cli.models.features import log_mel, normalise
from parakeet_cli.units import HOPS_PER_FRAME, Flags, Floats, Indices

PEAK = 0.5  # the features' floor is absolute, so each stretch is brought to one volume
QUIET_SHARE = 12  # the quietest twelfth of a stretch stands for its background
FADE_HOPS = 12
_PAUSE_STRIDE = 4  # one frame in four is left to mark a shortened pause
_LONGEST_PAUSE_FRAMES = 7  # a longer one may part two sentences or speakers, and shortening it runs them together
_BAND_GROUPS = 4
_PAUSE_SHARE = 0.4  # of the way from a band's floor to its speech, in decibels
_MIN_DEPTH = 20 / 4.343  # 20 dB in nats: over music or noise, a dip is no proof of a pause

Hops = NDArray[np.float64]


class Stretch(NamedTuple):
    samples: Floats
    pad: tuple[int, int] = (0, 0)  # frames of background before and after: the model drops speech that seems cut
    stride: float = 1.0  # over 1 is faster
    shorten_pauses: bool = False


def features_of(stretch: Stretch, bands: int) -> tuple[Floats, Hops]:
    """Normalised features [hops, bands], and the hop of the samples at which each lies."""
    mel = log_mel(stretch.samples / np.abs(stretch.samples).max() * np.float32(PEAK), bands)
    hops = hops_to_take(stretch, len(mel), mel if stretch.shorten_pauses else None)
    padded = _padded(mel, stretch.pad) if any(stretch.pad) else mel
    places = hops + stretch.pad[0] * HOPS_PER_FRAME
    before = places.astype(np.intp)
    after, share = np.minimum(before + 1, len(padded) - 1), (places - before).astype(np.float32)[:, None]
    return normalise(padded[before] * (1 - share) + padded[after] * share), hops


def hops_to_take(stretch: Stretch, count: int, mel: Floats | None) -> Hops:
    """Of `count` hops; those of the padding lie outside them. Pauses are shortened if the `mel` is given."""
    runs, first = [], 0
    for is_pause, run in groupby([] if mel is None else _pauses(mel)):
        frames = len(list(run))
        kept = -(-frames // _PAUSE_STRIDE) if is_pause and frames <= _LONGEST_PAUSE_FRAMES else frames
        runs.append(first + np.arange(kept * HOPS_PER_FRAME) * frames // kept)
        first += frames * HOPS_PER_FRAME
    taken = np.concatenate([*runs, np.arange(first, count)])
    paced = np.interp(np.arange(0, len(taken), stretch.stride), np.arange(len(taken)), taken)
    lead, tail = (frames * HOPS_PER_FRAME for frames in stretch.pad)
    return np.concatenate([np.arange(-lead, 0), paced, count + np.arange(tail)])


def background_ranks(count: int, pad: tuple[int, int]) -> list[Indices]:
    """For each end, the hops that make its padding, counted from the quietest. A constant floor works less often."""
    shuffle = np.random.default_rng(0)
    return [shuffle.integers(max(count // QUIET_SHARE, 1), size=frames * HOPS_PER_FRAME) for frames in pad]


def _padded(mel: Floats, pad: tuple[int, int]) -> Floats:
    quiet = mel[np.argsort(mel.mean(axis=1), kind="stable")[: max(len(mel) // QUIET_SHARE, 1)]]
    background = quiet.mean(axis=0)
    rise = np.minimum(np.arange(len(mel), dtype=np.float32) / FADE_HOPS, 1)[:, None]
    for frames, gain in zip(pad, (rise, rise[::-1]), strict=True):
        if frames:
            mel = background + (mel - background) * gain
    lead, tail = background_ranks(len(mel), pad)
    return np.concatenate([quiet[lead], mel, quiet[tail]])


def _pauses(mel: Floats) -> Flags:
    """The whole frames that are quiet in every band. Not those beside speech, where weak consonants lie."""
    frames, bands = len(mel) // HOPS_PER_FRAME, mel.shape[1] // _BAND_GROUPS
    power = np.exp(mel[: frames * HOPS_PER_FRAME, : bands * _BAND_GROUPS])
    energy = np.log(power.reshape(frames, HOPS_PER_FRAME, _BAND_GROUPS, bands).mean(axis=(1, 3)))
    floor, speech = np.percentile(energy, [5, 90], axis=0)
    total = np.logaddexp.reduce(energy, axis=1)
    is_quiet = (energy <= floor + _PAUSE_SHARE * np.maximum(speech - floor, _MIN_DEPTH)).all(axis=1)
    is_quiet &= total < np.percentile(total, 90) - _MIN_DEPTH
    return np.asarray(sliding_window_view(np.pad(is_quiet, 1, mode="edge"), 3).all(axis=1))
