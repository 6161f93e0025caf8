"""A file, pipe or array, opened and ready to be heard."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.audio.convert import Selection, convert
from parakeet_cli.audio.decode import files
from parakeet_cli.audio.decode.background import in_background
from parakeet_cli.audio.decode.decoded import Decoded, check_shape
from parakeet_cli.errors import ParakeetError
from parakeet_cli.units import Floats, as_floats


@dataclass(frozen=True)
class Recording:
    blocks: Iterator[Floats]  # 16 kHz, [samples, streams]; empty while a pipe has nothing new
    start: float = 0.0
    duration: float | None = None  # expected, from `start` on
    channels: tuple[int | None, ...] = (None,)  # the label of each stream


def open_recording(path: Path, selection: Selection, live: bool = False) -> Recording:
    """Decodes the first block at once, so that a bad file is known before any other work."""
    name = files.name_of(path)

    def read() -> Iterator[Decoded | Floats]:
        with files.open_bytes(path) as file:
            decoded = files.decode(name, file, selection.track)
            yield decoded
            yield from convert(name, decoded, selection, live)

    items = read() if os.path.isfile(path) else in_background(read())
    decoded = next(item for item in items if isinstance(item, Decoded))
    blocks = (item if isinstance(item, np.ndarray) else np.zeros((0, 1), np.float32) for item in items)
    first = list(islice(blocks, 1))
    duration = None if decoded.duration is None else min(decoded.duration, selection.end) - selection.start
    channels = tuple(range(1, decoded.channels + 1)) if selection.split_channels else (None,)
    return Recording(chain(first, blocks), selection.start, duration, channels)


def from_array(samples: NDArray[Any], rate: int) -> Recording:
    """Samples as [time] or [time, channels]."""
    floats = as_floats(samples)
    if floats.ndim not in (1, 2):
        raise ParakeetError(f"the array has shape {floats.shape}; give [time] or [time, channels]")
    columns = floats[:, None] if floats.ndim == 1 else floats
    check_shape("the array, read as [time, channels],", rate, columns.shape[1])
    parts = (columns[at : at + rate] for at in range(0, len(columns), rate))
    return Recording(convert("the array", Decoded(rate, columns.shape[1], None, parts), Selection()))
