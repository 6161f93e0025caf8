"""Copying a video's streams as they are into an mkv or an mp4, with subtitles as one more track."""

import io
import math
import struct
from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import av
from langcodes import Language

from parakeet_cli.audio.decode.container import opened_for_packets, picture_stream
from parakeet_cli.errors import InputError, OutputError
from parakeet_cli.formats.write.subtitles import SubtitleTrack, TrackCue
from parakeet_cli.video.picture import origin_of

_MUXERS = {"mkv": "matroska", "mp4": "mp4"}
_MILLISECOND = Fraction(1, 1000)
_MAX_PRIMING_SECONDS = 0.3  # two frames of AAC at 8 kHz
# FFmpeg describes an mp4's text track from this header. Without a colour, the text would be black.
_FONT_SIZE, _WHITE, _ITALIC = 16, 0xFFFFFFFF, 2
_ASS_HEADER = f"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, Alignment
Style: Default,Arial,{_FONT_SIZE},&Hffffff,2
""".encode()


def check_streams(video: Path, format: str) -> None:
    """Raise unless the file is a video, and the format can hold each of its streams."""
    with opened_for_packets(video) as source:
        if not picture_stream(source):
            raise InputError(f"{video} has no picture to put subtitles on; give a video, or write an .srt file")
        for stream in _streams_to_copy(source):
            if not _can_hold(format, stream):
                other = next((other for other in _MUXERS if _can_hold(other, stream)), None)
                fix = f"write an .{other} or an .srt file" if other else "remove it with ffmpeg, or write an .srt file"
                name = f"stream {stream.index} of {video} ({stream.type}, {_codec_name(stream)})"
                raise OutputError(f"an {format} file cannot hold {name}; {fix}")


def write_subtitled(video: Path, format: str, track: SubtitleTrack, file: BinaryIO) -> None:
    with opened_for_packets(video) as source, av.open(file, "w", _MUXERS[format]) as target:
        target.metadata.update(source.metadata)
        target.set_chapters(source.chapters())
        copies = {stream.index: _copy_of(stream, target) for stream in _streams_to_copy(source)}
        subtitles = _add_track(target, format, track.language, is_default=not source.streams.subtitles)
        waiting = deque(_cue_packets(track.cues, format, subtitles))
        packets = _copied_packets(source, copies, format)
        for packet in _strictly_in_order(packets) if format == "mp4" else packets:
            while waiting and waiting[0].pts * _MILLISECOND <= (packet.dts or 0) * packet.time_base:
                target.mux(waiting.popleft())
            target.mux(packet)
        target.mux(list(waiting))


def _streams_to_copy(source: Any) -> list[Any]:
    """Leave out the data streams that hold an mp4's chapters and timecode, which are copied as such."""

    def is_copied_otherwise(stream: Any) -> bool:
        is_chapters = _codec_name(stream) == "bin_data" and source.chapters()
        return stream.type == "data" and bool(is_chapters or "timecode" in stream.metadata)

    return [stream for stream in source.streams if not is_copied_otherwise(stream)]


def _codec_name(stream: Any) -> str:
    if stream.codec_context:
        return str(stream.codec_context.codec.canonical_name)
    return str(getattr(stream, "name", None) or "unknown")


def _can_hold(format: str, stream: Any) -> bool:
    try:
        with av.open(io.BytesIO(), "w", _MUXERS[format]) as trial:
            _add_track(trial, format, None, False)
            _copy_of(stream, trial)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


def _copy_of(stream: Any, target: Any) -> Any:
    copy = target.add_stream_from_template(stream, opaque=True)
    copy.metadata.update(stream.metadata)
    copy.disposition = stream.disposition
    if stream.type == "video" and stream.codec_context.codec_tag == "hvc1" and target.format.name == "mp4":
        copy.codec_context.codec_tag = "hvc1"  # Apple's players refuse HEVC under its other tag
    return copy


def _add_track(target: Any, format: str, language: str | None, is_default: bool) -> Any:
    if format == "mp4":
        stream = target.add_stream("mov_text", time_base=_MILLISECOND)
        stream.codec_context.subtitle_header = _ASS_HEADER
    else:
        stream = target.add_mux_stream("subrip", time_base=_MILLISECOND)
    if language:  # Matroska uses the libraries' codes, such as "ger", and mp4 those such as "deu"
        stream.metadata["language"] = Language.get(language).to_alpha3("T" if format == "mp4" else "B")
    if is_default:
        stream.disposition = av.stream.Disposition.default
    return stream


def _copied_packets(source: Any, copies: dict[int, Any], format: str) -> Iterator[Any]:
    """Yield the packets, with times that begin at 0.

    An mp4 hides the audio's priming before 0. Matroska would make room for it by moving the picture and the cues, so
    there it is put at 0.
    """
    origin = origin_of(source)
    first_seconds: dict[int, float] = {}
    for packet in source.demux():
        stream = packet.stream
        if not packet.size or stream.index not in copies:
            continue
        shift = round(origin / packet.time_base)
        packet.pts = None if packet.pts is None else packet.pts - shift
        packet.dts = None if packet.dts is None else packet.dts - shift
        first = first_seconds.setdefault(stream.index, (packet.pts or 0) * packet.time_base)
        is_priming = stream.type == "audio" and first > -_MAX_PRIMING_SECONDS and (packet.pts or 0) < 0
        if is_priming and format == "mkv" and not stream.codec_context.delay:  # Matroska has a field for such a delay
            packet.pts = packet.dts = 0
        packet.stream = copies[stream.index]
        yield packet


def _strictly_in_order(packets: Iterator[Any]) -> Iterator[Any]:
    """Delay a packet by a millisecond if it has the time of the one before, as in MPEG streams. An mp4 refuses that."""
    latest: dict[int, int | None] = {}
    for packet in packets:
        if packet.dts is not None and packet.dts == latest.get(packet.stream.index):
            packet.dts += math.ceil(_MILLISECOND / packet.time_base)
            packet.pts = max(packet.pts or 0, packet.dts)
        latest[packet.stream.index] = packet.dts
        yield packet


def _cue_packets(cues: Sequence[TrackCue], format: str, stream: Any) -> Iterator[Any]:
    for cue in _one_at_a_time(cues) if format == "mp4" else sorted(cues):
        packet = av.Packet(_mp4_text(cue.runs) if format == "mp4" else cue.srt.encode())
        packet.stream, packet.time_base = stream, _MILLISECOND
        packet.pts = packet.dts = cue.start
        packet.duration = cue.end - cue.start
        packet.is_keyframe = True
        yield packet


def _one_at_a_time(cues: Sequence[TrackCue]) -> Iterator[TrackCue]:
    """Join cues for as long as they overlap, since an mp4 track shows one at a time."""
    waiting, shown = deque(sorted(cues)), list[TrackCue]()
    for start, end in pairwise(sorted({time for cue in cues for time in (cue.start, cue.end)})):
        while waiting and waiting[0].start <= start:
            shown.append(waiting.popleft())
        if shown := [cue for cue in shown if cue.end > start]:
            runs = [run for cue in shown for run in (("\n", False), *cue.runs)]
            yield TrackCue(start, end, "", tuple(runs[1:]))


def _mp4_text(runs: Sequence[tuple[str, bool]]) -> bytes:
    """Encode a sample: the text after its length in bytes, and then the characters that are in italics."""
    text, styles = "", []
    for part, is_italic in runs:
        if is_italic:
            styles.append(struct.pack(">HHHBBI", len(text), len(text) + len(part), 1, _ITALIC, _FONT_SIZE, _WHITE))
        text += part
    box = struct.pack(">I4sH", 10 + 12 * len(styles), b"styl", len(styles)) + b"".join(styles) if styles else b""
    return struct.pack(">H", len(text.encode())) + text.encode() + box
