"""The time base. Positions are samples or encoder frames until they are shown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.errors import ParakeetError

SAMPLE_RATE = 16_000
HOP_SAMPLES = 160  # one feature frame, 10 ms
HOPS_PER_FRAME = 8  # the encoder's subsampling
FRAME_SAMPLES = HOP_SAMPLES * HOPS_PER_FRAME  # one encoder frame, 80 ms
MAX_WINDOW_FRAMES = 400  # the built encoder's position table ends here
MAX_SAMPLE = 1e10  # full scale is 1, but float files scaled like 32-bit integers still pass

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


def as_floats(samples: NDArray[Any]) -> Floats:
    array = np.asarray(samples)
    if array.dtype.kind not in "fi":
        raise ParakeetError(f"samples must be floats or signed integers, not {array.dtype}")
    scaled = array if array.dtype.kind == "f" else array / -float(np.iinfo(array.dtype).min)
    return scaled.astype(np.float32, copy=False)


def to_seconds(frames: float) -> float:
    return round(frames * FRAME_SAMPLES / SAMPLE_RATE, 3)


def to_frames(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / FRAME_SAMPLES)


def clock(seconds: float) -> str:
    """A time as players show it: 1:02.5 or 1:02:03.5."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    lead = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{lead}:{tenths / 10:04.1f}"
