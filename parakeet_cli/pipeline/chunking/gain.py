"""Raising a far or soft voice to the level of the others. Beside a loud one, the model takes it for silence."""

from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parakeet_cli.units import FRAME_SAMPLES, Floats

_VALLEY_FRAMES = 13  # a dip of under a second is a pause or a weak syllable
_DEPTH_DB = 15.0  # the model minds nothing shallower
_LEFT_DB = 6.0  # of the difference stays, since the noise rises with the voice
_OVER_FLOOR_DB = 8.0  # steady noise does not swing this far
_TAIL_FRAMES = 3  # at each end of a valley, which belong to the loud speech beside it
_PERIODIC = 0.4  # vowels are over this; breaths, clicks and rustling are not
_MIN_VOICED_FRAMES = 7  # about two words


def gains(loudness: Floats, periodicity: Floats) -> Floats:
    """Decibels to add to each frame, given its loudness in decibels. NaN is digital silence."""
    gain = np.zeros(len(loudness), np.float32)
    if np.isnan(loudness).all():
        return gain
    filled = np.nan_to_num(loudness, nan=float(np.nanmin(loudness)))
    envelope = _sliding(_sliding(filled).max(axis=1)).min(axis=1)  # follows the peaks, and fills in short dips
    loud, stop = np.percentile(envelope, 90), 0
    for is_valley, run in groupby(envelope < loud - _DEPTH_DB):
        first, stop = stop, stop + len(list(run))
        inner = slice(first + _TAIL_FRAMES, max(stop - _TAIL_FRAMES, 0))
        if is_valley and (level := _voice_level(loudness[inner], periodicity[inner])) is not None:
            gain[first:stop] = np.maximum(loud - _LEFT_DB - np.maximum(envelope[first:stop], level), 0)
    return gain


def amplified(samples: Floats, gain: Floats | None) -> Floats:
    """The gain changes gradually from the middle of one frame to the next."""
    if gain is None or not gain.any():
        return samples
    middles = (np.arange(len(gain)) + 0.5) * FRAME_SAMPLES
    return np.asarray(samples * np.interp(np.arange(len(samples)), middles, 10 ** (gain / 20)), np.float32)


def _voice_level(loudness: Floats, periodicity: Floats) -> float | None:
    """If enough vowels stand out from the stretch's own noise floor."""
    if np.isnan(loudness).all():
        return None
    vowels = loudness[(loudness > np.nanpercentile(loudness, 10) + _OVER_FLOOR_DB) & (periodicity > _PERIODIC)]
    return float(np.percentile(vowels, 90)) if len(vowels) >= _MIN_VOICED_FRAMES else None


def _sliding(values: Floats) -> Floats:
    return sliding_window_view(np.pad(values, _VALLEY_FRAMES // 2, mode="edge"), _VALLEY_FRAMES)
