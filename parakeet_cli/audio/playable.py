"""Checking whether browsers can play a recording and seek in it exactly, and making a copy if they cannot."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np

from parakeet_cli.audio.decode.container import opened_for_packets, picture_stream
from parakeet_cli.audio.decode.track import MIN_LOSS_SECONDS
from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.errors import InputError
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE

# By container, as FFmpeg names it. An mp3 is exact only at a constant bitrate, and Matroska only with its index.
_EXACT = {
    "wav": ("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_mulaw", "pcm_alaw"),
    "flac": ("flac",),
    "mp3": ("mp3",),
    "ogg": ("opus", "vorbis"),
    "mov": ("aac", "mp3", "opus", "flac"),
    "matroska": ("opus", "vorbis"),
}
_HOLDS = {"mp4": ("aac", "mp3", "opus", "flac", "h264", "vp9", "av1"), "webm": ("opus", "vorbis", "vp8", "vp9", "av1")}
_CODED_BITRATE = 48_000  # ample for speech at 16 kHz


class Copy(NamedTuple):
    extension: str
    picture: int | None = None  # the streams whose packets are copied
    sound: int | None = None  # None if the sound is encoded again, which needs an mp4


class Playback(NamedTuple):
    has_picture: bool
    copy: Copy | None  # None if the recording itself can be played


def playback_of(path: Path, track: int | None, has_sides: bool) -> Playback:
    """Decide what a page should play for this audio track, which counts from 1. Several sides must be mixed."""
    with opened_for_packets(path) as container:
        kind = container.format.name.partition(",")[0]
        audios = container.streams.audio
        if not 0 < (track or 1) <= len(audios):
            raise InputError(f"{path} has no such audio track")
        audio = audios[(track or 1) - 1]
        picture = picture_stream(container)
        sound = _codec(audio)
        shown = picture and _codec(picture)
        is_exact = sound in _EXACT.get(kind, ()) and len(audios) == 1 and not has_sides
        if kind == "wav" and is_exact:  # of several that are joined, a browser plays only the first
            with closing(open_recording(path, Selection())) as recording:
                seconds = min(recording.duration or 0, 8 * path.stat().st_size / audio.bit_rate)  # it may be cut off
            is_exact = seconds < (container.duration or 0) / av.time_base + MIN_LOSS_SECONDS
        if kind == "matroska":
            is_exact &= bool(container.duration) and shown in (None, *_HOLDS["webm"])
        if is_exact and (kind != "mp3" or _is_constant(container.demux(audio))):
            return Playback(bool(picture), None)
        holders = [extension for extension, codecs in _HOLDS.items() if shown in codecs] or list(_HOLDS)
        index = picture.index if picture and shown in _HOLDS[holders[0]] else None
        extension = next((extension for extension in holders if sound in _HOLDS[extension] and not has_sides), None)
        copy = Copy(extension, index, audio.index) if extension else Copy("mp4", index if "mp4" in holders else None)
        return Playback(bool(picture), copy)


def write_copy(path: Path, copy: Copy, file: BinaryIO, open_sound: Callable[[], Recording]) -> Copy:
    """Write the copy, and return what it holds. If the packets cannot be copied, only the sound is encoded."""
    try:
        _write(path, copy, file, open_sound)
    except InputError:
        file.seek(0)
        file.truncate()
        _write(path, copy := Copy("mp4"), file, open_sound)
    return copy


def _write(path: Path, copy: Copy, file: BinaryIO, open_sound: Callable[[], Recording]) -> None:
    with opened_for_packets(path) as container, av.open(file, "w", copy.extension) as target:
        streams = [container.streams[index] for index in (copy.picture, copy.sound) if index is not None]
        copies = {stream.index: target.add_stream_from_template(stream) for stream in streams}
        packets = [_copied(container, copies)] if copies else []
        if copy.sound is None:
            stream = target.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=_CODED_BITRATE)
            packets.append(_coded(open_sound(), stream))
        for packet in heapq.merge(*packets, key=lambda packet: packet.pts * packet.time_base):
            target.mux(packet)


def _copied(container: Any, copies: dict[int, Any]) -> Iterator[Any]:
    """Yield the packets, with times that begin at 0. An mp4 hides whatever comes earlier, such as a codec's priming."""
    start = Fraction(container.start_time or 0, av.time_base)
    for packet in container.demux([container.streams[index] for index in copies]):
        if packet.size:
            if packet.pts is None:
                raise ValueError("they have no times")
            shift = round(start / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, None if packet.dts is None else packet.dts - shift
            packet.stream = copies[packet.stream.index]
            yield packet


def _coded(recording: Recording, stream: Any) -> Iterator[Any]:
    """Yield the recording as AAC packets, with its sides mixed. A damaged recording is encoded as far as it goes."""
    position = round(recording.start * SAMPLE_RATE)
    with closing(recording), suppress(InputError):
        for block in recording.blocks:
            if isinstance(block, np.ndarray) and len(block):
                frame = av.AudioFrame.from_ndarray(np.clip(block.sum(axis=1), -1, 1)[None], "fltp", "mono")
                frame.sample_rate, frame.pts, position = SAMPLE_RATE, position, position + len(block)
                yield from stream.encode(frame)
    yield from stream.encode(None)


def _codec(stream: Any) -> str:
    return str(stream.codec_context.codec.canonical_name) if stream.codec_context else ""


def _is_constant(packets: Iterator[Any]) -> bool:
    """Return True for a constant bitrate. A frame may have a byte of padding, and the last may be cut short."""
    sizes = [packet.size for packet in packets if packet.size][:-1]
    return max(sizes, default=0) - min(sizes, default=0) <= 1
