"""What the audio decoders share: the track that they return, its limits, and the formats that have no header."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np

from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.units import Floats, Indices

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
MIN_LOSS_SECONDS = 0.4  # encoders pad, and headers round, by less than this
_LANCZOS_SAMPLES = 8  # on each side
STALL_SECONDS = 2.0

HEADERS = (b"RIFF", b"RF64", b".snd", b"FORM", b"OggS", b"fLaC", b"ID3\3", b"ID3\4")  # no bare samples begin so


@dataclass(frozen=True)
class Track:
    rate: int
    channels: int
    duration: float | None  # as the header gives it
    # [samples, channels] from the start that was asked for. Silence follows a gap, unless the file is cut off there.
    blocks: Iterator[Floats | Gap]
    number: int = 1  # counted from 1
    names: tuple[str, ...] = ("Track 1",)  # of all the file's audio tracks


class Stall:
    """Signals that a pipe has been silent for `STALL_SECONDS`, so the pending words should be printed."""


def check_shape(name: str, rate: int, channels: int) -> None:
    if not isinstance(rate, Real) or not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{name} claims a sample rate of {rate} Hz; export it at {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise InputError(f"{name} claims {channels} channels; export it with 1 to {MAX_CHANNELS}")


def damage(start: float, end: float) -> Gap:
    return Gap(round(start, 3), round(end, 3), reason="damaged")


def stretched(samples: Floats, count: int) -> Floats:
    """Resample [samples, channels] to a slightly different `count`, to keep up with a clock."""
    if count == len(samples):
        return samples
    neighbours, weights = _lanczos(len(samples), count)
    padded = np.pad(samples, ((_LANCZOS_SAMPLES, _LANCZOS_SAMPLES), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(np.einsum("nk,nkc->nc", weights, padded[neighbours + _LANCZOS_SAMPLES]), np.float32)


@lru_cache(maxsize=16)
def _lanczos(size: int, count: int) -> tuple[Indices, Floats]:
    """Return the samples around each new one, and their weights. Straight lines between two would dull the treble."""
    places = np.linspace(0, size - 1, count)[:, None]
    neighbours = places.astype(np.intp) + np.arange(1 - _LANCZOS_SAMPLES, _LANCZOS_SAMPLES + 1)
    distances = places - neighbours
    weights = np.sinc(distances) * np.sinc(distances / _LANCZOS_SAMPLES)
    return neighbours, np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def is_placeholder(size: int) -> bool:
    """Return True for a size near the 31-, 32- or 63-bit limit, which writers that cannot seek leave in a header."""
    return size >= 2**62 or any(abs(size - limit) < 2**16 for limit in (0x7F00_0000, 2**31, 2**32))


class Headerless(NamedTuple):
    """The format of a telephone system's file, which has no header and is known only by its extension."""

    format: str  # as FFmpeg calls it
    rate: int | None = None  # unless the codec has only one

    @property
    def options(self) -> dict[str, str]:
        return {"sample_rate": str(self.rate)} if self.rate else {}


HEADERLESS_EXTENSIONS = {
    **dict.fromkeys(("ulaw", "ul", "mulaw", "mu", "ulw", "pcmu", "g711u"), Headerless("mulaw", 8000)),
    **dict.fromkeys(("alaw", "al", "alw", "pcma", "g711a"), Headerless("alaw", 8000)),
    **dict.fromkeys(("sln", "slin"), Headerless("s16le", 8000)),
    **{
        f"sln{khz}": Headerless("s16le", 44_100 if khz == 44 else 1000 * khz)
        for khz in (12, 16, 24, 32, 44, 48, 96, 192)
    },
    **{name: Headerless(name) for name in ("gsm", "g722", "g729")},
    "g723": Headerless("g723_1"),
}


def headerless(extension: str, head: bytes) -> Headerless | None:
    return None if head.startswith(HEADERS) else HEADERLESS_EXTENSIONS.get(extension.removeprefix(".").lower())
