"""Opening a file with FFmpeg's libraries, reading the length in its header, and choosing its audio track."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from parakeet_cli.audio.decode.reader import ByteReader, open_bytes
from parakeet_cli.audio.decode.track import Headerless, headerless, is_placeholder
from parakeet_cli.errors import InputError, reason

PIPE_HINT = "an mp4, m4a or mov cannot be piped, so give its path, and raw PCM needs a WAV header"
# PyAV 18, the last for Python 3.11, needs this to open files whose tags are not UTF-8. Later ones refuse it.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_OPTIONS = {"protocol_whitelist": "none"}
_PIPE_OPTIONS = {"analyzeduration": "500000"}  # microseconds; the default holds a live pipe for 5 s
_MAX_PROMISE_SECONDS = 1e7  # four months: a longer one is a placeholder
_OGG_START, _OGG_PAGE_BYTES = b"OggS\0\2", 1 << 16

_SILENT = 0.001  # of full scale: under this there is only dither


class Opened(NamedTuple):
    container: InputContainer
    stated_seconds: float | None  # the seconds that the header states
    estimate: float | None  # FFmpeg's estimate, which is good enough for a progress bar


def open_media(name: str, reader: ByteReader, raw: Headerless | None = None) -> Opened:
    """Open a container and find its stated length.

    The header is read as a pipe, or FFmpeg would estimate from the size.
    """
    head = reader.peek(8)
    size = int.from_bytes(head[4:], "big" if head.startswith(b"FORM") else "little")
    is_unset = head.startswith((b"RIFF", b"FORM")) and is_placeholder(size)
    file = reader if reader.seekable() else _as_pipe(reader)
    container = stated = _open(name, reader, file, raw)
    if raw:
        return Opened(container, None, _seconds(container))
    kind = container.format.name
    estimate = _seconds(container)
    position = reader.tell()
    if kind == "mp3" and reader.seek(0) == 0:  # this also trims a path and a pipe alike
        container = stated = _open(name, reader, _sizeless(reader))
    elif kind == "aac" and reader.seek(0) == 0:  # its parser would hide where each frame lies
        return Opened(_open(name, reader, file, fflags="noparse"), None, estimate)
    elif kind == "mpegts" and reader.seek(0) == 0:  # a broadcast may move its audio to another PID
        return Opened(_open(name, reader, file, merge_pmt_versions="1"), None, estimate)
    else:
        if reader.seekable() and not kind.startswith(("mov", "caf")):  # their index is exact, and may come last
            reader.seek(0)
            with suppress(InputError):
                stated = _open(name, reader, _as_pipe(reader))
        reader.seek(position)
    stated_seconds = _seconds(stated)
    if kind == "caf" and (audio := stated.streams.audio[0]).codec_context.name.startswith("pcm"):
        stated_seconds = audio.frames / audio.codec_context.sample_rate
    return Opened(container, None if is_unset else stated_seconds, estimate)


@contextmanager
def opened_for_packets(path: Path) -> Iterator[Any]:
    """Open a container as a player would, and turn FFmpeg's errors about its packets into ours."""
    with open_bytes(path) as file:
        reader = ByteReader(file)
        container = _open(str(path), reader, reader, headerless(path.suffix, reader.peek(4)))
        try:
            with container:
                yield container
        except (av.FFmpegError, ValueError) as error:
            if isinstance(error, OSError):  # the copy's disk has failed
                raise
            raise InputError(f"cannot use the packets of {path} ({reason(error)}); check that it plays") from None


def picture_stream(container: Any) -> Any:
    """Return the first video stream that is not just a cover, or None."""
    return next((s for s in container.streams.video if not s.disposition & s.disposition.attached_pic), None)


def _open(name: str, reader: ByteReader, file: Any, raw: Headerless | None = None, /, **options: str) -> InputContainer:
    options |= _OPTIONS if reader.seekable() else _OPTIONS | _PIPE_OPTIONS
    options |= raw.options if raw else {}
    try:
        container: InputContainer = av.open(
            file, "r", raw.format if raw else None, container_options=options, **_LENIENT_TAGS
        )
    except (av.FFmpegError, OSError) as error:
        hint = "check that it plays" if reader.seekable() else PIPE_HINT
        raise InputError(f"{name} is not audio or video that can be read ({reason(error)}); {hint}") from None
    return container


def _seconds(container: InputContainer) -> float | None:
    seconds = (container.duration or 0) / av.time_base
    if container.format.name.startswith("matroska"):  # it states the time of its end
        seconds -= (container.start_time or 0) / av.time_base
    return seconds if 0 < seconds < _MAX_PROMISE_SECONDS else None


def _as_pipe(reader: ByteReader) -> SimpleNamespace:
    return SimpleNamespace(read=reader.read)


def _sizeless(reader: ByteReader) -> SimpleNamespace:
    def seek(offset: int, whence: int) -> int:
        return 0 if whence == io.SEEK_END else reader.seek(offset, whence)

    return SimpleNamespace(read=reader.read, tell=reader.tell, seek=seek)


def next_ogg_link(name: str, reader: ByteReader, after: int) -> InputContainer | None:
    """Open the next link of an Ogg chain as a file of its own. FFmpeg gives up if it changes channels or codec."""
    position = reader.tell()
    first = reader.seek(after + 1)
    found = reader.read_all(max(position - first, 0)).find(_OGG_START)
    reader.seek(position if found < 0 else first + found)
    return None if found < 0 else _open(name, reader, _as_pipe(reader))


def ends_inside_ogg_page(reader: ByteReader) -> bool:
    """Return True if the last page is incomplete, which is the only sign that an Ogg file was cut off."""
    end = reader.seek(0, io.SEEK_END) if reader.seekable() else reader.tell()
    reader.seek(max(end - _OGG_PAGE_BYTES, 0))
    page = reader.read_all(_OGG_PAGE_BYTES).rpartition(b"OggS\0")[2]
    count = page[21] if len(page) > 21 else 0  # of the sizes that follow
    return len(page) < 22 + count + sum(page[22 : 22 + count])


def choose_track(container: InputContainer, can_rewind: bool) -> int:
    """Return the default audio track or, if that is silent, the first with sound. Tracks count from 1."""
    tracks = container.streams.audio
    by_preference = sorted(range(len(tracks)), key=lambda n: av.stream.Disposition.default not in tracks[n].disposition)
    if len(tracks) == 1 or not can_rewind:
        return by_preference[0] + 1
    sounding = set()
    resamplers = {track.index: av.AudioResampler("flt") for track in tracks}
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux(*tracks):
            if (index := packet.stream.index) not in sounding:
                with suppress(av.FFmpegError, ValueError):
                    decoded: list[Any] = packet.decode()
                    frames = (out for frame in decoded for out in resamplers[index].resample(frame))
                    sounding |= {index for frame in frames if np.abs(frame.to_ndarray()).max() > _SILENT}
            if tracks[by_preference[0]].index in sounding:
                break
    return next((n for n in by_preference if tracks[n].index in sounding), by_preference[0]) + 1


def track_names(container: InputContainer) -> tuple[str, ...]:
    """Return the tracks' titles if they are all different, and otherwise their numbers."""
    titles = [" ".join(track.metadata.get("title", "").split()) for track in container.streams.audio]
    are_names = all(title.isprintable() and title for title in titles) and len(set(titles)) == len(titles)
    return tuple(titles if are_names else (f"Track {n}" for n in range(1, len(titles) + 1)))
