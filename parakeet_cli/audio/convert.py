"""From decoded audio of any rate and channel count to what the pipeline takes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import soxr

from parakeet_cli.audio.crosstalk import Crosstalk
from parakeet_cli.audio.decode.decoded import Decoded
from parakeet_cli.audio.mix import Mixer
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.options import MAX_SECONDS, Selection
from parakeet_cli.units import SAMPLE_RATE, Floats, clock

_FILE_STRIDE_FRAMES = 50  # a file's mix can wait for 4 s of evidence; a live one cannot
_CUT_SECONDS = 0.1  # damage that begins this near the end of the audio is where the file was cut


class Converter:
    """To 16 kHz [samples, streams]: the mix of the channels or, if they are `split`, each without the others' sound."""

    def __init__(self, rate: int, channels: int, live: bool, split: bool = False) -> None:
        self._mixer = Mixer(rate, channels, 1 if live else _FILE_STRIDE_FRAMES)
        self._crosstalk = Crosstalk(channels) if split else None
        streams = channels if split else 1
        self._resampler = None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, streams)

    def push(self, block: Floats, last: bool = False) -> Floats:
        if not self._crosstalk:
            block = self._mixer.push(block, last)[:, None]
        if self._resampler:
            block = self._resampler.resample_chunk(np.ascontiguousarray(block), last)
            if last:
                self._resampler.clear()
        return self._crosstalk.push(block, last) if self._crosstalk else block


def convert(name: str, decoded: Decoded, selection: Selection, live: bool = False) -> Iterator[Floats | Gap]:
    """16 kHz blocks [samples, streams]: one stream, unless channels are split. Damage is raised after the last."""
    if (selection.channel or 1) > decoded.channels:
        raise InputError(f"{name} has no channel {selection.channel}; `channel` goes up to {decoded.channels}")
    width = 1 if selection.channel else decoded.channels
    converter = Converter(decoded.rate, width, live, selection.split_channels)
    damaged, end = [], selection.start
    for block in _selected(decoded, selection):
        if isinstance(block, Gap):
            damaged += [block] * (block.reason == "damaged")
            yield block
        else:
            end += len(block) / decoded.rate
            yield converter.push(block)
    if len(tail := converter.push(np.zeros((0, width), np.float32), last=True)):
        yield tail
    if damaged:
        raise InputError(f"{name} {_describe(damaged, end)}; get a whole copy for the rest of the text")
    if selection.start and end == selection.start:
        where = f"at {clock(decoded.duration)}" if decoded.duration else f"before {clock(end)}"
        raise InputError(f"{name} ends {where}; give an earlier `start`")


def _selected(decoded: Decoded, selection: Selection) -> Iterator[Floats | Gap]:
    wanted = round(min(selection.end, MAX_SECONDS) * decoded.rate) - round(selection.start * decoded.rate)
    columns = slice(selection.channel - 1, selection.channel) if selection.channel else slice(None)
    for block in decoded.blocks:
        if not isinstance(block, Gap):
            yield block[:wanted, columns]
            if (wanted := wanted - len(block)) <= 0:
                return
        elif block.end >= selection.start and block.start < selection.end:
            yield replace(block, start=max(block.start, selection.start), end=min(block.end, selection.end))


def _describe(damaged: list[Gap], end: float) -> str:
    holes = [gap for gap in damaged if gap.start < end - _CUT_SECONDS]
    faults = [f"is damaged at {clock(holes[0].start)}-{clock(holes[0].end)}"] if holes else []
    faults += [f"in {len(holes) - 1} more place(s)"] * (len(holes) > 1)
    faults += [f"is cut off at {clock(end)}"] * (len(holes) < len(damaged))
    return " and ".join(faults)
