"""What a decoder hands on: audio at its own rate, and word of any damage."""

from collections.abc import Iterator
from dataclasses import dataclass

from parakeet_cli.errors import ParakeetError
from parakeet_cli.units import Floats, clock

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64


class DamagedAudioError(ParakeetError):
    """Raised after the last block that could be read."""

    def __init__(self, name: str, seconds: float, what: str) -> None:
        super().__init__(f"{name} {what} at {clock(seconds)}; get a whole copy for the rest of the text")


@dataclass(frozen=True)
class Decoded:
    rate: int
    channels: int
    duration: float | None  # as the header gives it
    blocks: Iterator[Floats]  # [samples, channels], from time 0 without holes


def check_shape(name: str, rate: int, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        message = f"{name} claims a sample rate of {rate} Hz; export it at {MIN_RATE} to {MAX_RATE} Hz"
        raise ParakeetError(message)
    if not 1 <= channels <= MAX_CHANNELS:
        raise ParakeetError(f"{name} claims {channels} channels; export it with 1 to {MAX_CHANNELS}")
