"""Changing a stretch so that the model takes it for a whole utterance. It drops those that seem cut."""

import numpy as np

from parakeet_cli.units import HOPS_PER_FRAME, Floats

_QUIET_SHARE = 12  # the quietest twelfth of the stretch stands for its background
_FADE_HOPS = 12
_HISS_DB = 14  # below the speech


def with_hiss(samples: Floats) -> Floats:
    """Faint white noise brings back most of the sentences that padding does not."""
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    return np.asarray(samples + noise * samples.std() * 10 ** (-_HISS_DB / 20), np.float32)


def pad_with_background(mel: Floats, before_frames: int, after_frames: int) -> Floats:
    """Fade each padded edge into a shuffle of the quietest features. A constant floor works less often."""
    quiet = mel[np.argsort(mel.mean(axis=1), kind="stable")[: max(len(mel) // _QUIET_SHARE, 1)]]
    background, shuffle = quiet.mean(axis=0), np.random.default_rng(0)
    rise = np.minimum(np.arange(len(mel), dtype=np.float32) / _FADE_HOPS, 1)[:, None]
    for frames, gain in ((before_frames, rise), (after_frames, rise[::-1])):
        if frames:
            mel = background + (mel - background) * gain
    lead, tail = (quiet[shuffle.integers(len(quiet), size=n * HOPS_PER_FRAME)] for n in (before_frames, after_frames))
    return np.concatenate([lead, mel, tail])
