"""The sources of live audio: devices, a pipe on standard input, or a file at real pace."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from parakeet_cli.audio.decode.reader import STDIN, ByteReader, name_of, open_bytes
from parakeet_cli.audio.decode.track import HEADERS
from parakeet_cli.audio.live.pcm import PcmDecoder
from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.errors import UsageError
from parakeet_cli.events import Gap
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE, Floats

_PACE_SAMPLES = 320  # 20 ms


@dataclass(frozen=True)
class Source:
    name: str
    blocks: Iterator[Floats | Gap]  # 16 kHz [samples, sides]; recording begins when the first is asked for
    channels: tuple[int | None, ...] = (None,)  # the label of each side
    speakers: tuple[str, ...] = ()
    can_wait: bool = False  # starting late loses nothing
    stopping: threading.Event | None = None  # when set, the source yields what it has buffered, and ends


def open_devices(mics: Sequence[str | None], with_system: bool = False) -> Source:
    """Open the microphones, each as one side if there are several. Raise at once if one is missing."""
    from parakeet_cli.audio.live.devices import record
    from parakeet_cli.audio.live.microphone import choose, system_audio

    others = [system_audio()] if with_system else []
    devices = [*map(choose, mics), *others]
    if len({device.index for device in devices[: len(mics)]}) < len(mics):
        raise UsageError("one microphone is given twice; give each side its own")
    name = " and ".join(device.name for device in devices)
    stopping = threading.Event()
    channels = tuple(range(1, len(devices) + 1)) if len(devices) > 1 else (None,)
    near = ["Me"] if len(mics) == 1 else [f"Mic {number}" for number in range(1, len(mics) + 1)]
    speakers = (*near, "Them") if with_system else ()
    return Source(name, record(devices, stopping), channels, speakers, stopping=stopping)


def open_input(path: Path, rate: int, channels: int, split: bool = False) -> Source:
    if path == STDIN:
        return piped(open_bytes(STDIN), rate, channels, split)
    recording = open_recording(path, Selection(split_channels=split), live=True)
    return Source(name_of(path), paced(recording), recording.channels, can_wait=True)


def piped(file: BinaryIO, rate: int, channels: int, split: bool = False) -> Source:
    """Read a pipe. Unless it begins with a header, it is taken for 16-bit little-endian samples."""
    name, reader = name_of(STDIN), ByteReader(file)
    decoder = PcmDecoder(name, rate, channels, split=split)

    def with_header() -> Recording | None:
        selection = Selection(split_channels=split)
        is_known = reader.peek(4).startswith(HEADERS)
        return open_recording(cast(BinaryIO, reader), selection, live=True, name=name) if is_known else None

    def blocks(recording: Recording | None) -> Iterator[Floats]:
        if recording := recording if split else with_header():
            yield from (block for block in recording.blocks if isinstance(block, np.ndarray))
            return
        while data := reader.read(8192):
            yield decoder.push(data)
        yield decoder.push(b"", last=True)

    if not split:
        return Source(name, blocks(None))
    recording = with_header()  # only that knows how many sides there are
    return Source(name, blocks(recording), recording.channels if recording else tuple(range(1, channels + 1)))


def paced(recording: Recording) -> Iterator[Floats]:
    """Yield each block at the moment when its last sample would have been spoken."""
    began, count = time.monotonic(), 0
    for block in (block for block in recording.blocks if isinstance(block, np.ndarray)):
        for at in range(0, len(block), _PACE_SAMPLES):
            piece = block[at : at + _PACE_SAMPLES]
            count += len(piece)
            time.sleep(max(began + count / SAMPLE_RATE - time.monotonic(), 0))
            yield piece
