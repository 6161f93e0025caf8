"""From decoded audio of any rate and channel count to what the pipeline hears."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soxr

from parakeet_cli.audio.decode.decoded import DamagedAudioError, Decoded
from parakeet_cli.audio.mix import Mixer
from parakeet_cli.errors import ExitCode, ParakeetError
from parakeet_cli.units import MAX_SAMPLE, SAMPLE_RATE, Floats, clock

_FILE_STRIDE_FRAMES = 50


@dataclass(frozen=True)
class Selection:
    """The part of a recording to hear. Tracks and channels count from 1."""

    track: int = 1
    start: float = 0.0
    end: float = math.inf
    channel: int | None = None
    split_channels: bool = False

    def __post_init__(self) -> None:
        if self.end <= self.start:
            raise ParakeetError("--end must be after --start", ExitCode.USAGE)
        if self.channel and self.split_channels:
            raise ParakeetError("give --channel or --split-channels, not both", ExitCode.USAGE)


def convert(name: str, decoded: Decoded, selection: Selection, live: bool = False) -> Iterator[Floats]:
    """16 kHz blocks [samples, streams]: one stream, unless channels are split."""
    if (selection.channel or 1) > decoded.channels:
        raise ParakeetError(f"{name} has no channel {selection.channel}; --channel goes up to {decoded.channels}")
    width = 1 if selection.channel else decoded.channels
    resampler = soxr.ResampleStream(decoded.rate, SAMPLE_RATE, width)
    mixer = Mixer(width, 1 if live else _FILE_STRIDE_FRAMES)

    def finished(block: Floats, last: bool = False) -> Floats:
        if decoded.rate != SAMPLE_RATE:
            block = resampler.resample_chunk(np.ascontiguousarray(block), last)
        return block if selection.split_channels else mixer.push(block, last)[:, None]

    damage = None
    try:
        for block in _selected(name, decoded, selection):
            yield finished(block)
    except DamagedAudioError as error:
        damage = error
    if len(tail := finished(np.zeros((0, width), np.float32), last=True)):
        yield tail
    if damage:
        raise damage


def _selected(name: str, decoded: Decoded, selection: Selection) -> Iterator[Floats]:
    first = round(selection.start * decoded.rate)
    last = round(min(selection.end, 1e12) * decoded.rate)
    columns = slice(selection.channel - 1, selection.channel) if selection.channel else slice(None)
    position = 0
    for block in decoded.blocks:
        part = block[max(first - position, 0) : last - position, columns]
        if len(bad := np.flatnonzero(~(np.abs(part) < MAX_SAMPLE).all(axis=1))):
            if bad[0]:
                yield part[: bad[0]]
            seconds = (max(position, first) + bad[0]) / decoded.rate
            raise DamagedAudioError(name, seconds, "has samples that are NaN or infinite")
        if len(part):
            yield part
        position += len(block)
        if position >= last:
            return
    if first and position <= first:
        raise ParakeetError(f"{name} ends at {clock(position / decoded.rate)}; give an earlier --start")
