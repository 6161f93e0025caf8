"""Made-up pauses around a stretch, since the model drops sentences that start or stop abruptly."""

import numpy as np

from parakeet_cli.units import HOPS_PER_FRAME, Floats

_QUIET_SHARE = 12  # the quietest twelfth of the stretch stands for its background
_FADE_HOPS = 12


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
