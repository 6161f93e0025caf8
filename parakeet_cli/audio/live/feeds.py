"""Live audio that is not a microphone: raw PCM on standard input, and a file at real pace."""

import time
from collections.abc import Iterator
from typing import BinaryIO

from parakeet_cli.audio.decode.reader import read_some
from parakeet_cli.audio.live.pcm import PcmDecoder
from parakeet_cli.audio.recording import Recording
from parakeet_cli.units import SAMPLE_RATE, Floats

_PACE_SAMPLES = 320  # 20 ms


def raw_pcm(file: BinaryIO, rate: int, channels: int) -> Iterator[Floats]:
    """16-bit little-endian samples, in whatever pieces they arrive."""
    decoder = PcmDecoder("standard input", rate, channels)

    def blocks() -> Iterator[Floats]:
        while data := read_some(file, 8192):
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
