"""Live audio that is not a microphone: raw PCM on standard input, and a file at real pace."""

import time
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from parakeet_cli.audio.convert import convert
from parakeet_cli.audio.decode.decoded import Decoded, check_shape
from parakeet_cli.audio.decode.reader import read_some
from parakeet_cli.audio.recording import Recording
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE, Floats, as_floats

_PACE_SAMPLES = 320  # 20 ms


def raw_pcm(file: BinaryIO, rate: int, channels: int) -> Iterator[Floats]:
    """16-bit little-endian samples, in whatever pieces they arrive."""
    check_shape("standard input", rate, channels)

    def blocks() -> Iterator[Floats]:
        pending = b""
        while data := read_some(file, 8192):
            pending += data
            whole = len(pending) - len(pending) % (2 * channels)
            yield as_floats(np.frombuffer(pending[:whole], "<i2")).reshape(-1, channels)
            pending = pending[whole:]

    decoded = Decoded(rate, channels, None, blocks())
    converted = convert("standard input", decoded, Selection(), live=True)
    return (block[:, 0] for block in converted if isinstance(block, np.ndarray))


def paced(recording: Recording) -> Iterator[Floats]:
    """Each block comes when its last sample would have been spoken."""
    began, count = time.monotonic(), 0
    for block in recording.mono():
        for at in range(0, len(block), _PACE_SAMPLES):
            piece = block[at : at + _PACE_SAMPLES]
            count += len(piece)
            time.sleep(max(began + count / SAMPLE_RATE - time.monotonic(), 0))
            yield piece
