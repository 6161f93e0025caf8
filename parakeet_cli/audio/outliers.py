"""Samples that only a float format can hold: NaN, lone spikes, and an offset far past full scale."""

from collections.abc import Iterator

import numpy as np

from parakeet_cli.audio.decode.decoded import MIN_LOSS_SECONDS, Decoded, damage
from parakeet_cli.events import Gap
from parakeet_cli.units import MAX_SAMPLE, Floats

_FRAME_SECONDS = 0.08
_OVER_FULL_SCALE = 2.0  # lossy decoders overshoot 1 a little
_SPIKE_SAMPLES, _SPIKE_RATIO = 8, 30  # no sound is this much louder than its eighth loudest sample


def without_outliers(decoded: Decoded, start: float) -> Iterator[Floats | Gap]:
    """The same blocks, judged on a fixed grid of frames. A long run of NaN is damage."""
    size = round(_FRAME_SECONDS * decoded.rate)
    offset = np.zeros(decoded.channels, np.float32)
    position = valid_until = 0

    def lost() -> Iterator[Gap]:
        if position - valid_until > MIN_LOSS_SECONDS * decoded.rate:
            yield damage(start + valid_until / decoded.rate, start + position / decoded.rate)

    for block in _whole_frames(decoded, size):
        if isinstance(block, Gap):
            yield block
            continue
        if not offset.any() and -_OVER_FULL_SCALE <= block.min() <= block.max() <= _OVER_FULL_SCALE:
            yield from lost()
            valid_until = position = position + len(block)
            yield block
            continue
        for frame in np.split(block, range(size, len(block), size)):
            valid = np.abs(frame) < MAX_SAMPLE
            if valid.mean() > 0.5:
                yield from lost()
                valid_until = position + len(frame)
            position += len(frame)
            yield _mended(np.where(valid, frame, offset), offset)
    yield from lost()


def _mended(frame: Floats, offset: Floats) -> Floats:
    """`offset` follows the frame's middle only when that has moved further than the signal swings."""
    low, middle, high = np.percentile(frame, [1, 50, 99], axis=0)
    np.copyto(offset, middle, "same_kind", np.abs(middle - offset) > np.maximum(high - low, _OVER_FULL_SCALE))
    centred = frame - offset
    loud = np.sort(np.abs(centred), axis=0)[-min(_SPIKE_SAMPLES, len(frame))]
    return np.where(np.abs(centred) > np.maximum(_SPIKE_RATIO * loud, _OVER_FULL_SCALE), 0, centred)


def _whole_frames(decoded: Decoded, size: int) -> Iterator[Floats | Gap]:
    pending = np.zeros((0, decoded.channels), np.float32)
    for block in decoded.blocks:
        if isinstance(block, Gap):
            yield block
            continue
        pending = np.concatenate([pending, block]) if len(pending) else block
        if whole := len(pending) - len(pending) % size:
            yield pending[:whole]
        pending = pending[whole:]
    if len(pending):
        yield pending
