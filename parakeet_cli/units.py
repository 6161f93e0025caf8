"""The time base. Positions are samples or encoder frames until they are shown."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from parakeet_cli.errors import InputError

SAMPLE_RATE = 16_000
HOP_SAMPLES = 160  # one feature frame, 10 ms
HOPS_PER_FRAME = 8  # the encoder's subsampling
FRAME_SAMPLES = HOP_SAMPLES * HOPS_PER_FRAME  # one encoder frame, 80 ms
MAX_WINDOW_FRAMES = 400  # the built encoder's position table ends here
MAX_SAMPLE = 1e10  # full scale is 1, but float files scaled like 32-bit integers still pass

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


def as_floats(samples: ArrayLike) -> Floats:
    """Convert samples to floats with full scale at 1. Python's integers and int64 are taken for 16-bit samples."""
    try:
        array = np.asarray(samples)
    except ValueError:
        raise InputError("the samples have rows of unequal length; give [time] or [time, channels]") from None
    if array.dtype.kind not in "fi":
        raise InputError(f"samples must be floats or signed integers, not {array.dtype}")
    if array.dtype == np.int64 and not np.array_equal(array, array := array.astype(np.int16)):
        raise InputError("these integers do not fit 16-bit samples; give them as int32, or as floats")
    scaled = array if array.dtype.kind == "f" else array / -float(np.iinfo(array.dtype).min)
    return scaled.astype(np.float32, copy=False)


def runs(flags: Flags) -> list[range]:
    """Return the ranges in which the flags are true."""
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return list(map(range, edges[::2], edges[1::2]))


def percentiles(values: NDArray[Any], *ranks: float) -> list[Any]:
    """Return percentiles along the first axis. On short arrays, this is ten times as fast as numpy's own."""
    ordered, found = np.sort(values, axis=0), []
    for rank in ranks:
        below, share = divmod(rank / 100 * (len(ordered) - 1), 1)
        low = ordered[int(below)]
        high = ordered[int(below) + (share > 0)]
        found.append(low + (high - low) * share)
    return found


def dot_products(rows: Floats, others: Floats) -> Floats:
    """Multiply [..., width] with each row of [count, width]. A matmul's threads would compete with the encoder's."""
    return np.asarray(np.vecdot(rows[..., None, :], others))


def spectrum(rows: Floats, size: int) -> NDArray[np.complex64]:
    """Return the FFT of each row, padded to `size`.

    The norm keeps numpy in single precision, which is eight times as fast.
    """
    return np.asarray(np.fft.rfft(rows, size, norm="forward") * np.float32(size))


def to_seconds(frames: float) -> float:
    return round(frames * FRAME_SAMPLES / SAMPLE_RATE, 3)


def to_frames(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / FRAME_SAMPLES)


def from_clock(text: str) -> float:
    """Parse 90, 1:30 or 0:01:30.5 into seconds."""
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


def whole_clock(seconds: float) -> str:
    """Format seconds as 1:02 or 1:02:03."""
    return clock(int(seconds)).removesuffix(".0")


def clock(seconds: float) -> str:
    """Format seconds as 1:02.5 or 1:02:03.5."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    lead = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{lead}:{tenths / 10:04.1f}"
