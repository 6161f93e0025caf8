"""WAV files with samples of five to seven bytes, which neither libsndfile nor FFmpeg reads."""

import wave
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from parakeet_cli.audio.decode.decoded import DamagedAudioError, Decoded, check_shape
from parakeet_cli.units import Floats

_BLOCK_SAMPLES = 8192


def decode(name: str, file: BinaryIO) -> Decoded | None:
    """None, with the file rewound, for any other kind."""
    try:
        sound = wave.Wave_read(file)
    except (wave.Error, EOFError, RuntimeError):
        sound = None
    if sound is None or not 5 <= sound.getsampwidth() <= 7:
        file.seek(0)
        return None
    channels, width, rate, frames = sound.getparams()[:4]
    check_shape(name, rate, channels)

    def blocks() -> Iterator[Floats]:
        while count := len(data := sound.readframes(_BLOCK_SAMPLES)) // (channels * width):
            samples = np.frombuffer(data, np.uint8, count * channels * width).reshape(count, channels, width)
            yield (samples[:, :, -4:].copy().view("<i4")[:, :, 0] / 2**31).astype(np.float32)
        if sound.tell() < frames:
            raise DamagedAudioError(name, sound.tell() / rate, "is cut off")

    return Decoded(rate, channels, frames / rate, blocks())
