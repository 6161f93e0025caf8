"""Decoding videos and compressed audio with PyAV.

One rule serves every container. Decode all that can be decoded, place it by the packets' timestamps, compare its end
with the length in the header, and report each stretch that is missing.
"""

from collections.abc import Iterator
from dataclasses import replace

import av
import numpy as np

from parakeet_cli.audio.decode.container import PIPE_HINT, choose_track, open_media, track_names
from parakeet_cli.audio.decode.packets import Packets
from parakeet_cli.audio.decode.reader import ByteReader
from parakeet_cli.audio.decode.track import MIN_LOSS_SECONDS, Headerless, Track, check_shape, damage, stretched
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.units import Floats, clock

_SLACK_SECONDS = 0.06  # containers round their timestamps
_DRIFT_SECONDS = 0.03  # further from the packets' clock than this, the audio is stretched or squeezed back to it
_CATCH_UP_SECONDS, _MAX_STRETCH = 0.5, 0.1  # gently, so that the voice stays the same
_PREROLL_SECONDS = 1.0  # a decoder needs the packets before the first one that counts
_SUSPECT_SECONDS = 2  # after damage, the clock may show the loss only with the next page
_NEW_CLOCK_SECONDS = 10  # in a broadcast, a longer jump is another recording, as ffmpeg plays it
_MAX_JUMP_SECONDS = 3600  # in any other file, so is a jump of more than this, unless the header states that length
_BLOCK_SECONDS = 2.0  # a block costs as much as thirty packets, whatever its size; larger ones leave the CPU's cache
_PIPE_BLOCK_SECONDS = 0.25  # what a pipe that stalls can hold back
_MAY_PAUSE = ("matroska", "mov", "flv", "asf")  # a whole file of these kinds may have stretches without audio


def decode(name: str, reader: ByteReader, track: int | None, start: float, raw: Headerless | None) -> Track:
    """Decode audio track `track`, counted from 1."""
    opened = open_media(name, reader, raw)
    tracks = opened.container.streams.audio
    if not tracks:
        raise InputError(f"{name} has no audio track")
    names = track_names(opened.container)
    if track is None and len(tracks) > 1:
        track = choose_track(opened.container, reader.seekable())
        if reader.seekable() and reader.seek(0) == 0:
            opened = open_media(name, reader, raw)
            tracks = opened.container.streams.audio
    track = track or 1
    if track > len(tracks):
        raise InputError(f"{name} has no audio track {track}; `track` goes up to {len(tracks)}")
    if not (codec := tracks[track - 1].codec_context):
        raise InputError(f"{name} has audio in a codec that cannot be decoded; convert it to WAV")
    check_shape(name, codec.sample_rate, codec.channels)
    blocks = _TrackReader(name, Packets(name, reader, opened.container, track), opened.stated_seconds, start).blocks()
    return Track(codec.sample_rate, codec.channels, opened.stated_seconds or opened.estimate, blocks, track, names)


class _TrackReader:
    def __init__(self, name: str, packets: Packets, stated_seconds: float | None, start: float) -> None:
        self._name, self._packets, self._stated_seconds, self._start = name, packets, stated_seconds, start
        self._rate, self._layout = packets.stream.codec_context.sample_rate, packets.stream.codec_context.layout
        self._origin = packets.origin  # the packets' time at the recording's 0
        self._samples = 0  # placed so far, or queued
        self._waiting = _Frames(self._layout, self._rate)
        self._suspect_until = self._stretch = 0.0

    @property
    def _seconds(self) -> float:
        return self._samples / self._rate

    def blocks(self) -> Iterator[Floats | Gap]:
        try:
            yield from self._read()
        except OSError:  # what the disk gave before it failed still counts
            yield from self._flush()
            raise
        yield from self._flush()
        yield from self._missing_end()
        if self._packets.has_another_file():
            cause = f"{self._name} has another file joined to it at {clock(self._seconds)}, which cannot be read"
            raise InputError(f"{cause}; transcribe the parts, or join them with ffmpeg")

    def _read(self) -> Iterator[Floats | Gap]:
        """Yield the track's blocks.

        The loop runs forty times a second of audio, so a frame that is on time is only queued.
        """
        packets, waiting, rate = self._packets, self._waiting, self._rate
        block_samples = rate * (_BLOCK_SECONDS if packets.is_seekable else _PIPE_BLOCK_SECONDS)
        first_decoded = (self._start - _PREROLL_SECONDS) * rate
        has_jumped = packets.seek(self._start - _PREROLL_SECONDS)
        for packet in packets:
            time = packets.time_of(packet)
            if has_jumped and time is not None:
                has_jumped = False
                self._samples = round(min(time - self._origin, self._start) * rate)
            if self._samples < first_decoded and self._samples and packet.size:
                seconds = packets.seconds_of(packet)
                yield from self._flush()
                yield from self._silence_before(time, packets.take_loss(seconds))
                self._samples += round(seconds * (1 + self._stretch) * rate)
                continue
            for frame in packets.decode(packet):
                seconds = frame.samples / frame.sample_rate
                loss = packets.take_loss(seconds)
                at = None if time is None else packets.time_of(frame)
                is_on_time = at is None or abs(at - self._origin - self._samples / rate) <= _DRIFT_SECONDS
                if not is_on_time or loss is not None:
                    yield from self._flush()
                    yield from self._silence_before(at, loss)
                    waiting.add(frame)
                    samples = waiting.take()
                    yield from self._place(stretched(samples, round(len(samples) * (1 + self._stretch))))
                    continue
                self._samples += waiting.add(frame)
                if waiting.samples >= block_samples:
                    yield from self._flush()

    def _flush(self) -> Iterator[Floats]:
        if self._waiting.samples:
            self._samples -= self._waiting.samples
            yield from self._place(self._waiting.take())

    def _silence_before(self, time: float | None, loss: float | None) -> Iterator[Floats | Gap]:
        """Yield silence up to a packet's time. `loss` is None unless there was damage since the last good audio."""
        if loss is not None:
            self._suspect_until = self._seconds + _SUSPECT_SECONDS
        kind, is_damage = self._packets.kind, self._seconds < self._suspect_until
        missing_seconds = (loss or 0) if time is None else time - self._origin - self._seconds
        is_joined = self._packets.may_jump and not is_damage
        longest = _NEW_CLOCK_SECONDS if is_joined else max(_MAX_JUMP_SECONDS, self._stated_seconds or 0)
        if missing_seconds > longest or missing_seconds < -MIN_LOSS_SECONDS:
            self._origin += missing_seconds
            missing_seconds = 0
        if missing_seconds > MIN_LOSS_SECONDS and (self._samples or is_damage):
            gap = damage(self._seconds, self._seconds + missing_seconds)
            yield replace(gap, reason="dropped") if not is_damage and kind.startswith(_MAY_PAUSE) else gap
        missing = round(missing_seconds * self._rate) if missing_seconds > _SLACK_SECONDS else 0
        drift = (
            0
            if missing or time is None
            else missing_seconds - min(max(missing_seconds, -_DRIFT_SECONDS), _DRIFT_SECONDS)
        )
        self._stretch = min(max(drift / _CATCH_UP_SECONDS, -_MAX_STRETCH), _MAX_STRETCH)
        for done in range(0, missing, self._rate):
            yield from self._place(np.zeros((min(self._rate, missing - done), self._layout.nb_channels), np.float32))

    def _place(self, block: Floats) -> Iterator[Floats]:
        early = max(round(self._start * self._rate) - self._samples, 0)
        self._samples += len(block)
        if early < len(block):
            yield block[early:]

    def _missing_end(self) -> Iterator[Gap]:
        """Yield a gap if the audio ends too early. In an undamaged video, it may end before the picture does."""
        packets = self._packets
        if packets.kind.startswith("mov") and not packets.is_seekable and not self._samples:
            raise InputError(f"{self._name} gave no audio; {PIPE_HINT}")
        reached = self._seconds if packets.is_broken else max(self._seconds, packets.picture_end - self._origin)
        if (self._stated_seconds or 0) - reached > MIN_LOSS_SECONDS:
            yield damage(self._seconds, self._stated_seconds or 0)
        elif (loss := packets.loss_at_end()) is not None:
            yield damage(self._seconds, self._seconds + loss)


class _Frames:
    """Collects frames inside FFmpeg, and converts them together to floats of the track's rate and layout."""

    def __init__(self, layout: av.AudioLayout, rate: int) -> None:
        self._layout, self._rate = layout, rate
        self.samples = 0
        self._converted: list[Floats] = []
        self._begin()

    def _begin(self) -> None:
        self._fifo = av.AudioFifo()
        self._resampler = av.AudioResampler("fltp", self._layout, self._rate)

    def add(self, frame: av.AudioFrame) -> int:
        """Queue a frame, and return the number of samples that it adds."""
        frame.pts = None
        try:
            self._fifo.write(frame)
        except ValueError:  # broadcasts change their format on the way
            self._convert()
            self._begin()
            self._fifo.write(frame)
        count = frame.samples if frame.sample_rate == self._rate else self._convert()
        self.samples += count
        return count

    def take(self) -> Floats:
        """Return all that is queued as [samples, channels], with each channel contiguous in memory."""
        self._convert()
        parts, self._converted, self.samples = self._converted, [], 0
        nothing = np.zeros((self._layout.nb_channels, 0), np.float32)
        return (parts[0] if len(parts) == 1 else np.concatenate([nothing, *parts], axis=1)).T

    def _convert(self) -> int:
        if (gathered := self._fifo.read()) is None:
            return 0
        gathered.pts = None
        parts = [np.asarray(frame.to_ndarray(), np.float32) for frame in self._resampler.resample(gathered)]
        self._converted += parts
        return sum(part.shape[1] for part in parts)
