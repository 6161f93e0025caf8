"""Keeping live audio in a WAV file that is valid after every block."""

import wave
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from parakeet_cli.errors import OutputError, writing
from parakeet_cli.units import SAMPLE_RATE, Floats

MAX_HOURS = 37  # of one channel: a WAV header counts bytes in 32 bits


class WavWriter:
    def __init__(self, file: BinaryIO, path: Path, channels: int) -> None:
        self._file, self._path, self._hours = file, path, MAX_HOURS / channels
        with writing(path):
            self._wave = wave.open(self._file, "wb")  # noqa: SIM115
            self._wave.setparams((channels, 2, SAMPLE_RATE, 0, "NONE", ""))
            self._wave.writeframes(b"")

    def write(self, block: Floats) -> None:
        if self._wave.tell() > self._hours * 3600 * SAMPLE_RATE:
            raise OutputError(f"{self._path} is full after {self._hours:g} hours")
        with writing(self._path):
            self._wave.writeframes(np.clip(np.rint(block * 32768), -32768, 32767).astype(np.int16).tobytes())

    def close(self) -> None:
        with suppress(OSError):  # it only repeats a failed write, which has been reported
            self._wave.close()
        self._file.close()
