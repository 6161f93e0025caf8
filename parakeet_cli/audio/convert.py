"""Converting a track of any rate and channel count to 16 kHz, without offsets, spikes or invalid samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import soxr

from parakeet_cli.audio.crosstalk import Crosstalk
from parakeet_cli.audio.decode.track import MIN_LOSS_SECONDS, Stall, Track, damage
from parakeet_cli.audio.mix import Mixer
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.options import MAX_SECONDS, Selection
from parakeet_cli.units import MAX_SAMPLE, SAMPLE_RATE, Floats, clock

_FILE_STRIDE_FRAMES = 50  # a file's mix can wait for 4 s of evidence; a live one cannot
_CUT_SECONDS = 0.1  # damage that begins this near the end of the audio is where the file was cut

_FRAME_SECONDS = 0.08
_OVER_FULL_SCALE = 2.0  # lossy decoders overshoot 1 a little
_SPIKE_SAMPLES, _SPIKE_RATIO = 8, 30  # no sound is this much louder than its eighth loudest sample


class Converter:
    """Converts blocks to 16 kHz [samples, streams]. The channels are mixed into one stream unless they are `split`."""

    def __init__(self, rate: int, channels: int, live: bool, split: bool = False) -> None:
        stride = 1 if live else _FILE_STRIDE_FRAMES
        self._mixer = Mixer(rate, channels, stride) if channels > 1 and not split else None
        # Live audio loses its crosstalk later, once it has been saved.
        self._crosstalk = Crosstalk(channels) if split and not live else None
        streams = channels if split else 1
        self._resampler = None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, streams)

    def push(self, block: Floats, last: bool = False, is_stalled: bool = False) -> Floats:
        if self._mixer:
            block = self._mixer.push(block, last or is_stalled)[:, None]
        if self._resampler:
            block = self._resampler.resample_chunk(np.ascontiguousarray(block), last)
            if last:
                self._resampler.clear()
        return self._crosstalk.push(block, last) if self._crosstalk else block


def convert(
    name: str, track: Track, blocks: Iterator[Floats | Gap | Stall | None], selection: Selection, live: bool
) -> Iterator[Floats | Gap | Stall]:
    """Yield the blocks of `selected` at 16 kHz. If the track is damaged, raise InputError after the last block."""
    nothing = np.zeros((0, 1 if selection.channel else track.channels), np.float32)
    converter = Converter(track.rate, nothing.shape[1], live, selection.split_channels)
    damaged, end = [], selection.start
    try:
        for block in blocks:
            if isinstance(block, Gap):
                damaged += [block] if block.reason == "damaged" else []
                yield block
            elif isinstance(block, Stall):
                yield from (converter.push(nothing, is_stalled=True), block)
            elif block is None:
                yield nothing[:, :1]
            else:
                end += len(block) / track.rate
                yield converter.push(block)
    except InputError:
        if end > selection.start:
            yield converter.push(nothing, last=True)
        raise
    if len(tail := converter.push(nothing, last=True)):
        yield tail
    if damaged:
        raise InputError(f"{name} {_describe(damaged, end)}; get a whole copy for the rest of the text")
    if selection.start and end == selection.start:
        where = f"at {clock(track.duration)}" if track.duration else f"before {clock(end)}"
        raise InputError(f"{name} ends {where}; give an earlier `start`")


def selected(name: str, track: Track, selection: Selection) -> Iterator[Floats | Gap]:
    """Yield the wanted part and channel of a track, without invalid samples."""
    if (selection.channel or 1) > track.channels:
        raise InputError(f"{name} has no channel {selection.channel}; `channel` goes up to {track.channels}")
    wanted = round(min(selection.end, MAX_SECONDS) * track.rate) - round(selection.start * track.rate)
    columns = slice(selection.channel - 1, selection.channel) if selection.channel else slice(None)
    for block in _without_outliers(track, selection.start):
        if not isinstance(block, Gap):
            yield block[:wanted, columns]
            if (wanted := wanted - len(block)) <= 0:
                return
        elif block.end >= selection.start and block.start < selection.end:
            yield replace(block, start=max(block.start, selection.start), end=min(block.end, selection.end))


def _describe(damaged: list[Gap], end: float) -> str:
    holes = [gap for gap in damaged if gap.start < end - _CUT_SECONDS]
    faults = [f"is damaged at {clock(holes[0].start)}-{clock(holes[0].end)}"] if holes else []
    faults += [f"in {len(holes) - 1} more place(s)"] if len(holes) > 1 else []
    cut = f"is cut off at {clock(end)}, or audio is missing somewhere before and later times may be early"
    faults += [cut] if len(holes) < len(damaged) else []
    return " and ".join(faults)


def _without_outliers(track: Track, start: float) -> Iterator[Floats | Gap]:
    """Yield the track's blocks without spikes and invalid samples. A long run of NaN is reported as damage."""
    size = round(_FRAME_SECONDS * track.rate)
    offset = np.zeros(track.channels, np.float32)
    position = valid_until = 0

    def lost() -> Iterator[Gap]:
        if position - valid_until > MIN_LOSS_SECONDS * track.rate:
            yield damage(start + valid_until / track.rate, start + position / track.rate)

    for block in _whole_frames(track, size):
        if isinstance(block, Gap):
            yield block
            continue
        if not offset.any() and -_OVER_FULL_SCALE <= block.min() <= block.max() <= _OVER_FULL_SCALE:
            yield from lost()
            valid_until = position = position + len(block)
            yield block
            continue
        for frame in np.split(block, range(size, len(block), size)):
            valid = np.abs(frame) < MAX_SAMPLE
            if valid.mean() > 0.5:
                yield from lost()
                valid_until = position + len(frame)
            position += len(frame)
            yield _mended(np.where(valid, frame, offset), offset)
    yield from lost()


def _mended(frame: Floats, offset: Floats) -> Floats:
    """Remove a frame's offset and spikes. `offset` is updated only if the frame's median has moved far."""
    low, middle, high = np.percentile(frame, [1, 50, 99], axis=0)
    np.copyto(offset, middle, "same_kind", np.abs(middle - offset) > np.maximum(high - low, _OVER_FULL_SCALE))
    centred = frame - offset
    loud = np.sort(np.abs(centred), axis=0)[-min(_SPIKE_SAMPLES, len(frame))]
    return np.where(np.abs(centred) > np.maximum(_SPIKE_RATIO * loud, _OVER_FULL_SCALE), 0, centred)


def _whole_frames(track: Track, size: int) -> Iterator[Floats | Gap]:
    pending = np.zeros((0, track.channels), np.float32)
    for block in track.blocks:
        if isinstance(block, Gap):
            yield block
            continue
        pending = np.concatenate([pending, block]) if len(pending) else block
        if whole := len(pending) - len(pending) % size:
            yield pending[:whole]
        pending = pending[whole:]
    if len(pending):
        yield pending
