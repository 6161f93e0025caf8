"""Opening a file, a pipe or an array as a recording that is ready to be transcribed."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from parakeet_cli.audio.convert import convert, selected
from parakeet_cli.audio.decode import wav
from parakeet_cli.audio.decode.reader import STDIN, ByteReader, in_background, name_of, open_bytes
from parakeet_cli.audio.decode.track import MAX_CHANNELS, Stall, Track, check_shape, headerless
from parakeet_cli.audio.sides import Side, line_up, side_by_side
from parakeet_cli.errors import InputError, UnreadableError, reason
from parakeet_cli.events import Gap, RecordingId
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE, Floats, as_floats, clock

_NOTICED_SECONDS = 0.1
_Item = Track | Floats | Gap


@dataclass(frozen=True)
class Recording:
    # 16 kHz, [samples, streams], and empty while a pipe has nothing new. A gap names audio that is missing.
    blocks: Iterator[Floats | Gap | Stall]
    close: Callable[[], None]
    start: float
    duration: float | None  # as the header states it, counted from `start`
    channels: tuple[int | None, ...]  # the label of each stream
    file: str | None
    speakers: tuple[str, ...] = ()  # a name for each stream, if each is one person's
    tracks: tuple[str, ...] = ()
    notice: str | None = None  # a warning about how it was read
    track: int = 1  # the audio track that is transcribed
    ids: tuple[RecordingId, ...] = ()  # the size and hash of its file, if the caller knows them

    def mono(self) -> Iterator[Floats]:
        """Yield the samples of the first stream, without the gaps."""
        return (block[:, 0] for block in self.blocks if isinstance(block, np.ndarray))


def open_recording(
    source: Path | BinaryIO, selection: Selection, live: bool = False, name: str | None = None, extension: str = ""
) -> Recording:
    """Open a recording. Its first block is decoded at once, so that a bad file is known before any other work."""
    if selection.split_tracks:
        return _open_tracks(source, replace(selection, split_tracks=False), name)
    if not isinstance(source, Path):
        name = name or "the audio"
        return _begun(name, _read(name, source, extension, selection), selection, live)
    name = name or name_of(source)
    items = _read(name, source, source.suffix, selection)
    return replace(_begun(name, items if os.path.isfile(source) else in_background(items), selection, live), file=name)


def excerpt(source: Path | BinaryIO, selection: Selection, name: str) -> tuple[Floats, int]:
    """Return a short part as [samples, channels] at the recording's own rate, together with that rate."""
    with closing(_read(name, source, source.suffix if isinstance(source, Path) else "", selection)) as items:
        track = next(item for item in items if isinstance(item, Track))
        blocks = [item for item in items if isinstance(item, np.ndarray)]
    if not blocks:
        raise InputError(f"{name} has no sound at {clock(selection.start)}; check that it is the whole recording")
    return np.concatenate(blocks), track.rate


def open_conversation(paths: Sequence[Path], selection: Selection, names: Sequence[str]) -> Recording:
    """Open several files as one recording. Each is one person's side, and is named after its file."""
    speakers = [path.stem for path in paths]
    if len(set(speakers)) < len(paths):
        speakers = [f"{path.parent.name}/{path.name}" for path in paths]
    openers = [partial(open_recording, path, selection, name=name) for path, name in zip(paths, names, strict=True)]
    return _of_sides(openers, speakers, share_a_clock=False)


def _open_tracks(source: Path | BinaryIO, selection: Selection, name: str | None) -> Recording:
    if not isinstance(source, Path) or (os.path.exists(source) and not os.path.isfile(source)) or source == STDIN:
        raise InputError("`split_tracks` reads the file once for each track; give its path, not a pipe or bytes")
    with closing(open_recording(source, replace(selection, track=1), name=name)) as first:
        selections = [replace(selection, track=track) for track in range(1, len(first.tracks) + 1)]
    return _of_sides([partial(open_recording, source, s, name=name) for s in selections], first.tracks, True)


def _of_sides(openers: Sequence[Callable[[], Recording]], speakers: Sequence[str], share_a_clock: bool) -> Recording:
    with ExitStack() as stack:
        opened = [stack.enter_context(closing(opener())) for opener in openers]
        sides = [Side(recording.blocks, recording.duration) for recording in opened]
        first = opened[0]
        if not share_a_clock:
            line_up(sides)
        delays = [side.delay / SAMPLE_RATE for side in sides]
        late = [
            f"{name} begins {delay:.2f} s late"
            for name, delay in zip(speakers, delays, strict=True)
            if delay > _NOTICED_SECONDS
        ]
        duration = max(side.duration or 0 for side in sides) or None
        channels = tuple(range(1, len(sides) + 1))
        notice = f"the sides are lined up: {', '.join(late)}" if late else None
        close = stack.pop_all().close
        return Recording(
            side_by_side(sides, first.start, share_a_clock),
            close,
            first.start,
            duration,
            channels,
            first.file,
            tuple(speakers),
            (),
            notice,
        )


def from_array(samples: ArrayLike, rate: int, selection: Selection) -> Recording:
    """Open samples of the shape [time], [time, channels] or [channels, time]."""
    floats = as_floats(samples)
    if floats.ndim not in (1, 2):
        raise InputError(f"the array has shape {floats.shape}; give [time] or [time, channels]")
    columns = floats[:, None] if floats.ndim == 1 else floats.T if floats.shape[1] > MAX_CHANNELS else floats
    check_shape("the array", rate, columns.shape[1])
    parts = (columns[at : at + rate] for at in range(round(selection.start * rate), len(columns), rate))
    track = Track(rate, columns.shape[1], len(columns) / rate, parts)
    return _begun("the array", _with_blocks("the array", track, selection), selection, live=False)


def _read(name: str, source: Path | BinaryIO, extension: str, selection: Selection) -> Generator[_Item, None, None]:
    before = _size_and_time(source)
    try:
        with open_bytes(source) if isinstance(source, Path) else nullcontext(source) as file:
            track = _track_of(name, ByteReader(file), extension, selection)
            yield from _with_blocks(name, track, selection)
    except OSError as error:
        raise UnreadableError(f"cannot read {name} ({reason(error)}); check the disk") from None
    if before != _size_and_time(source):
        raise InputError(f"{name} changed while it was read; transcribe it again when it is complete")


def _track_of(name: str, reader: ByteReader, extension: str, selection: Selection) -> Track:
    if not reader.peek(1):
        raise InputError(f"{name} is empty; check that it was recorded or copied whole")
    if selection.track in (None, 1) and (track := wav.decode(name, reader, selection.start)):
        return track
    from parakeet_cli.audio.decode import ffmpeg

    reader.seek(0)
    return ffmpeg.decode(name, reader, selection.track, selection.start, headerless(extension, reader.peek(4)))


def _with_blocks(name: str, track: Track, selection: Selection) -> Generator[_Item, None, None]:
    yield track
    yield from selected(name, track, selection)


def _begun(
    name: str, items: Generator[_Item | Stall | None, None, None], selection: Selection, live: bool
) -> Recording:
    track = next(item for item in items if isinstance(item, Track))
    blocks = convert(name, track, (item for item in items if not isinstance(item, Track)), selection, live)
    first = list(islice(blocks, 1))
    duration = None if track.duration is None else min(track.duration, selection.end) - selection.start
    channels = tuple(range(1, track.channels + 1)) if selection.split_channels else (None,)
    notice = None
    if len(track.names) > 1 and selection.track is None:
        notice = f"only audio track {track.number} of {len(track.names)} is transcribed"
        notice += "; give `track` N for another, or `split_tracks` for all"
    blocks = chain(first, blocks)
    return Recording(
        blocks, items.close, selection.start, duration, channels, None, (), track.names, notice, track.number
    )


def _size_and_time(source: Path | BinaryIO) -> tuple[int, int] | None:
    facts = source.stat() if isinstance(source, Path) and os.path.isfile(source) else None
    return (facts.st_size, facts.st_mtime_ns) if facts else None
