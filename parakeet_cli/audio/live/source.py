"""The sources of live audio: a microphone, a pipe on standard input, or a file at real pace."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from parakeet_cli.audio.decode.headerless import HEADERS
from parakeet_cli.audio.decode.reader import STDIN, ByteReader, name_of, open_bytes
from parakeet_cli.audio.live.pcm import PcmDecoder
from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE, Floats

_PACE_SAMPLES = 320  # 20 ms


@dataclass(frozen=True)
class Source:
    name: str
    blocks: Iterator[Floats]  # mono, 16 kHz; nothing is heard before the first is asked for
    can_wait: bool = False  # starting late loses nothing


def open_source(path: Path | None, mic: str | None, rate: int, channels: int) -> Source:
    """A microphone, unless there is a path. Raises now if the source is not there."""
    if path == STDIN:
        return Source(name_of(STDIN), piped(open_bytes(STDIN), rate, channels))
    if path:
        return Source(name_of(path), paced(open_recording(path, Selection(), live=True)), can_wait=True)
    from parakeet_cli.audio.live.microphone import choose, record

    microphone = choose(mic)
    return Source(microphone.name, record(microphone))


def piped(file: BinaryIO, rate: int, channels: int) -> Iterator[Floats]:
    """16-bit little-endian samples, in whatever pieces they arrive, unless a header says what they are."""
    decoder, reader = PcmDecoder(name_of(STDIN), rate, channels), ByteReader(file)

    def blocks() -> Iterator[Floats]:
        if reader.peek(4).startswith(HEADERS):
            yield from open_recording(cast(BinaryIO, reader), Selection(), live=True, name=name_of(STDIN)).mono()
            return
        while data := reader.read(8192):
            yield decoder.push(data)
        yield decoder.push(b"", last=True)

    return blocks()


def paced(recording: Recording) -> Iterator[Floats]:
    """Each block comes when its last sample would have been spoken."""
    began, count = time.monotonic(), 0
    for block in recording.mono():
        for at in range(0, len(block), _PACE_SAMPLES):
            piece = block[at : at + _PACE_SAMPLES]
            count += len(piece)
            time.sleep(max(began + count / SAMPLE_RATE - time.monotonic(), 0))
            yield piece
