"""Raw audio, in whatever pieces it arrives, to 16 kHz [samples, streams]: one, unless channels are split."""

import io

import soundfile

from parakeet_cli.audio.convert import Converter
from parakeet_cli.audio.decode.track import check_shape
from parakeet_cli.units import Floats

SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "ULAW": 1, "ALAW": 1}  # by soundfile's names


class PcmDecoder:
    def __init__(self, name: str, rate: int, channels: int = 1, encoding: str = "PCM_16", split: bool = False) -> None:
        check_shape(name, rate, channels)
        self.channels = channels
        self._layout = {"samplerate": rate, "channels": channels, "subtype": encoding, "endian": "LITTLE"}
        self._stride, self._pending = channels * SAMPLE_BYTES[encoding], b""
        self._converter = Converter(rate, channels, live=True, split=split)

    def push(self, data: bytes, last: bool = False) -> Floats:
        """After the `last`, it starts afresh."""
        data = self._pending + data
        whole = len(data) - len(data) % self._stride
        self._pending = b"" if last else data[whole:]
        block, _ = soundfile.read(
            io.BytesIO(data[:whole]), dtype="float32", always_2d=True, format="RAW", **self._layout
        )
        return self.convert(block, last)

    def convert(self, block: Floats, last: bool = False) -> Floats:
        return self._converter.push(block, last)
