"""What a decoder hands on: audio at its own rate, and the stretches that are missing from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.units import Floats

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
MIN_LOSS_SECONDS = 0.4  # encoders pad, and headers round, by less than this
STALL_SECONDS = 2.0


@dataclass(frozen=True)
class Track:
    rate: int
    channels: int
    duration: float | None  # as the header gives it
    # [samples, channels] from the start that was asked for. Silence follows a gap, unless the file is cut off there.
    blocks: Iterator[Floats | Gap]
    number: int = 1  # among...
    names: tuple[str, ...] = ("Track 1",)  # ...these, by name


class Stall:
    """A pipe has given nothing for `STALL_SECONDS`, so what is held back should come out. More may follow."""


def check_shape(name: str, rate: int, channels: int) -> None:
    if not isinstance(rate, Real) or not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{name} claims a sample rate of {rate} Hz; export it at {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise InputError(f"{name} claims {channels} channels; export it with 1 to {MAX_CHANNELS}")


def damage(start: float, end: float) -> Gap:
    return Gap(round(start, 3), round(end, 3), reason="damaged")


def stretched(samples: Floats, count: int) -> Floats:
    """[samples, channels] with a few more or fewer, to keep up with a clock."""
    if count == len(samples):
        return samples
    places, known = np.linspace(0, len(samples), count, endpoint=False), np.arange(len(samples))
    return np.column_stack([np.interp(places, known, channel) for channel in samples.T]).astype(np.float32)


def is_placeholder(size: int) -> bool:
    """Writers that cannot seek leave a size near the largest that fits in 31, 32 or 63 bits."""
    return size >= 2**62 or any(abs(size - limit) < 2**16 for limit in (0x7F00_0000, 2**31, 2**32))
