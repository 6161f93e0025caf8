"""Videos, compressed audio and pipes, through the FFmpeg libraries in PyAV."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer

from parakeet_cli.audio.decode.decoded import DamagedAudioError, Decoded, check_shape
from parakeet_cli.errors import ParakeetError, reason
from parakeet_cli.units import Floats

_SLACK_SECONDS = 0.06  # containers round their timestamps
_MAX_HOLE_SECONDS = 3600  # a longer jump is a new clock, not a silence
_END_SLACK_SECONDS = 1.0
_EXACT_DURATIONS = ("matroska", "mov", "avi", "flv")  # other formats guess theirs from the bit rate
_PIPE_HINT = "an mp4, m4a or mov cannot be piped, so give its path, and raw PCM needs a WAV header"
# PyAV 18, the last for Python 3.11, needs this to open files whose tags are not UTF-8. Later ones refuse it.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def decode(name: str, file: BinaryIO, track: int, ignore_length: bool = False) -> Decoded:
    """Decode audio track `track`, counted from 1."""
    options = {"protocol_whitelist": "none"}
    if ignore_length:
        options["ignore_length"] = "1"
    if not file.seekable():
        options["analyzeduration"] = "500000"  # microseconds; the default holds a live pipe for 5 s
    try:
        container = av.open(file, "r", container_options=options, **_LENIENT_TAGS)
    except (av.FFmpegError, OSError) as error:
        hint = "check that it plays" if file.seekable() else _PIPE_HINT
        raise ParakeetError(f"{name} is not audio or video that can be read ({reason(error)}); {hint}") from None
    tracks = container.streams.audio
    if not tracks:
        raise ParakeetError(f"{name} has no audio track")
    if track > len(tracks):
        raise ParakeetError(f"{name} has no audio track {track}; --track goes up to {len(tracks)}")
    stream = tracks[track - 1]
    if not (codec := stream.codec_context):
        raise ParakeetError(f"{name} has audio in a codec that cannot be decoded; convert it to WAV")
    check_shape(name, codec.sample_rate, codec.channels)
    duration = container.duration / av.time_base if container.duration and file.seekable() else None
    blocks = _Reader(name, container, stream, file.seekable()).blocks()
    return Decoded(codec.sample_rate, codec.channels, duration, blocks)


class _Reader:
    """Lays frames on the container's clock, with silence for a late start and for holes."""

    def __init__(self, name: str, container: InputContainer, stream: av.AudioStream, seekable: bool) -> None:
        self._name, self._container, self._stream, self._seekable = name, container, stream, seekable
        self._rate, self._layout = stream.codec_context.sample_rate, stream.codec_context.layout
        self._origin = (container.start_time or 0) / av.time_base
        self._samples = 0
        self._broken_at: float | None = None
        self._reached = 0.0  # the end of the last packet of any stream

    def blocks(self) -> Iterator[Floats]:
        shape, resampler = None, av.AudioResampler()
        with self._container:
            for frame in self._frames():
                if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("flt", self._layout, self._rate)  # broadcasts change
                yield from self._silence_before(frame)
                frame.pts = None
                for packed in resampler.resample(frame):
                    self._samples += packed.samples
                    yield np.asarray(packed.to_ndarray(), np.float32).reshape(packed.samples, -1)
            self._check_whole()

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * (packet.time_base or Fraction(0))
                    self._reached = max(self._reached, float(end))
                if packet.stream is not None and packet.stream.index == self._stream.index:
                    try:
                        yield from self._stream.decode(packet)
                    except av.FFmpegError:
                        self._note_damage(packet)
        except (av.FFmpegError, OSError):
            self._note_damage()

    def _note_damage(self, packet: "av.Packet[av.stream.Stream] | None" = None) -> None:
        is_tag = packet is not None and any(tag in bytes(packet) for tag in (b"ID3", b"TAG"))  # joined MP3s
        if self._broken_at is None and not is_tag:
            self._broken_at = self._samples / self._rate

    def _silence_before(self, frame: av.AudioFrame) -> Iterator[Floats]:
        late = 0.0 if frame.time is None else frame.time - self._origin - self._samples / self._rate
        if late > _MAX_HOLE_SECONDS or late < -1:
            self._origin += late
        elif late > _SLACK_SECONDS:
            missing = round(late * self._rate)
            for done in range(0, missing, self._rate):
                yield np.zeros((min(self._rate, missing - done), self._layout.nb_channels), np.float32)
            self._samples += missing

    def _check_whole(self) -> None:
        kind, promised = self._container.format.name, (self._container.duration or 0) / av.time_base
        if kind.startswith("mov") and not self._seekable and not self._samples:
            raise ParakeetError(f"{self._name} gave no audio; {_PIPE_HINT}")
        if self._broken_at is not None:
            raise DamagedAudioError(self._name, self._broken_at, "is damaged or cut off")
        if kind.startswith(_EXACT_DURATIONS) and self._seekable and self._reached < promised - _END_SLACK_SECONDS:
            raise DamagedAudioError(self._name, self._samples / self._rate, "is cut off")
