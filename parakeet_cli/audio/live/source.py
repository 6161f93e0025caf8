"""Choosing the source of live audio."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from parakeet_cli.audio.decode.files import STDIN, name_of, open_bytes
from parakeet_cli.audio.live.feeds import paced, raw_pcm
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.options import Selection
from parakeet_cli.units import Floats


@dataclass(frozen=True)
class Source:
    name: str
    blocks: Iterator[Floats]  # mono, 16 kHz; nothing is heard before the first is asked for
    can_wait: bool = False  # starting late loses nothing


def open_source(path: Path | None, mic: str | None, rate: int, channels: int) -> Source:
    """A microphone, unless there is a path. Raises now if the source is not there."""
    if path == STDIN:
        return Source(name_of(STDIN), raw_pcm(open_bytes(STDIN), rate, channels))
    if path:
        return Source(name_of(path), paced(open_recording(path, Selection(), live=True)), can_wait=True)
    from parakeet_cli.audio.live.microphone import choose, record

    microphone = choose(mic)
    return Source(microphone.name, record(microphone))
