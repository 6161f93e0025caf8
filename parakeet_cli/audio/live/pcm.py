"""Live PCM: decoding raw samples as they arrive, and saving them in a WAV file that is valid after every block."""

import io
import wave
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from parakeet_cli.audio.convert import Converter
from parakeet_cli.audio.decode.track import check_shape
from parakeet_cli.errors import OutputError, writing
from parakeet_cli.units import SAMPLE_RATE, Floats

SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "ULAW": 1, "ALAW": 1}  # by soundfile's names

MAX_HOURS = 37  # of one channel: a WAV header counts bytes in 32 bits


class PcmDecoder:
    """Converts raw samples, in whatever pieces they arrive, to 16 kHz [samples, streams]."""

    def __init__(self, name: str, rate: int, channels: int = 1, encoding: str = "PCM_16", split: bool = False) -> None:
        check_shape(name, rate, channels)
        self.channels = channels
        self._layout = {"samplerate": rate, "channels": channels, "subtype": encoding, "endian": "LITTLE"}
        self._stride = channels * SAMPLE_BYTES[encoding]
        self._pending = b""
        self._converter = Converter(rate, channels, live=True, split=split)

    def push(self, data: bytes, last: bool = False) -> Floats:
        """Convert more bytes. After the `last` ones, the decoder starts afresh."""
        data = self._pending + data
        whole = len(data) - len(data) % self._stride
        self._pending = b"" if last else data[whole:]
        block, _ = soundfile.read(
            io.BytesIO(data[:whole]), dtype="float32", always_2d=True, format="RAW", **self._layout
        )
        return self.convert(block, last)

    def convert(self, block: Floats, last: bool = False) -> Floats:
        return self._converter.push(block, last)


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
