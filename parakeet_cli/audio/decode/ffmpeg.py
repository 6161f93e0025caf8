"""Videos and compressed audio, through PyAV.

One rule serves every container: decode all that decodes, lay it on the packets' own clock, compare its end with the
header's promise, and name each stretch that is missing.
"""

from collections.abc import Iterator
from dataclasses import replace

import av
import numpy as np

from parakeet_cli.audio.decode.container import PIPE_HINT, open_media
from parakeet_cli.audio.decode.decoded import MIN_LOSS_SECONDS, Decoded, check_shape, damage
from parakeet_cli.audio.decode.headerless import Headerless
from parakeet_cli.audio.decode.packets import Packets
from parakeet_cli.audio.decode.reader import ByteReader
from parakeet_cli.audio.decode.tracks import choose_track, track_names
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.options import Track
from parakeet_cli.units import Floats

_SLACK_SECONDS = 0.06  # containers round their timestamps
_DRIFT_SECONDS = 0.03  # further from the packets' clock than this, the audio is stretched or squeezed back to it
_CATCH_UP_SECONDS, _MAX_STRETCH = 0.5, 0.1  # gently, so that the voice stays the same
_PREROLL_SECONDS = 1.0  # a decoder needs the packets before the first one that counts
_SUSPECT_SECONDS = 2  # after damage, the clock may show the loss only with the next page
_NEW_CLOCK_SECONDS = 10  # in a broadcast, a longer jump is another recording, as ffmpeg plays it
_MAX_HOLE_SECONDS = 3600  # anywhere else too, unless the header promises that much
_MAY_PAUSE = ("matroska", "mov", "flv", "asf")  # a whole file of these kinds may have stretches without audio


def decode(name: str, reader: ByteReader, track: int, start: float, raw: Headerless | None) -> Decoded:
    """Decode audio track `track`, counted from 1."""
    opened = open_media(name, reader, raw)
    tracks = opened.container.streams.audio
    if not tracks:
        raise InputError(f"{name} has no audio track")
    names = track_names(opened.container)
    if track is Track.AUTO and len(tracks) > 1:
        track = choose_track(opened.container, reader.seekable())
        if reader.seekable() and reader.seek(0) == 0:
            opened = open_media(name, reader, raw)
            tracks = opened.container.streams.audio
    if track > len(tracks):
        raise InputError(f"{name} has no audio track {track}; `track` goes up to {len(tracks)}")
    if not (codec := tracks[track - 1].codec_context):
        raise InputError(f"{name} has audio in a codec that cannot be decoded; convert it to WAV")
    check_shape(name, codec.sample_rate, codec.channels)
    blocks = _Track(name, Packets(name, reader, opened.container, track), opened.promise, start).blocks()
    return Decoded(codec.sample_rate, codec.channels, opened.promise or opened.estimate, blocks, int(track), names)


class _Track:
    def __init__(self, name: str, packets: Packets, promise: float | None, start: float) -> None:
        self._name, self._packets, self._promise, self._start = name, packets, promise, start
        self._rate, self._layout = packets.stream.codec_context.sample_rate, packets.stream.codec_context.layout
        self._origin = packets.origin  # the packets' time at the recording's 0
        self._samples = 0  # laid so far
        self._suspect_until = self._stretch = 0.0

    @property
    def _seconds(self) -> float:
        return self._samples / self._rate

    def blocks(self) -> Iterator[Floats | Gap]:
        packets, shape, resampler = self._packets, None, av.AudioResampler()
        has_jumped = packets.seek(self._start - _PREROLL_SECONDS)
        for packet in packets:
            time, seconds = packets.time_of(packet)
            if has_jumped and time is not None:
                has_jumped, self._samples = False, round(min(time - self._origin, self._start) * self._rate)
            if packet.size and self._samples and self._seconds < self._start - _PREROLL_SECONDS:
                yield from self._hole_before(time, packets.take_loss(seconds))
                self._samples += round(seconds * (1 + self._stretch) * self._rate)
                continue
            for frame in packets.decode(packet):
                loss = packets.take_loss(frame.samples / frame.sample_rate)
                yield from self._hole_before(None if time is None else frame.time, loss)
                if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("flt", self._layout, self._rate)  # broadcasts change
                frame.pts = None
                for packed in resampler.resample(frame):
                    samples = np.asarray(packed.to_ndarray(), np.float32).reshape(packed.samples, -1)
                    yield from self._lay(_stretched(samples, self._stretch))
        yield from self._missing_end()

    def _hole_before(self, time: float | None, loss: float | None) -> Iterator[Floats | Gap]:
        """Silence up to a packet's time. `loss` is None unless something was wrong since the last good audio."""
        if loss is not None:
            self._suspect_until = self._seconds + _SUSPECT_SECONDS
        kind, is_damage = self._packets.kind, self._seconds < self._suspect_until
        hole = (loss or 0) if time is None else time - self._origin - self._seconds
        is_joined = self._packets.may_jump and not is_damage
        longest = _NEW_CLOCK_SECONDS if is_joined else max(_MAX_HOLE_SECONDS, self._promise or 0)
        if hole > longest or hole < -MIN_LOSS_SECONDS:
            self._origin += hole
            hole = 0
        if hole > MIN_LOSS_SECONDS and (self._samples or is_damage):
            gap = damage(self._seconds, self._seconds + hole)
            yield replace(gap, reason="dropped") if not is_damage and kind.startswith(_MAY_PAUSE) else gap
        missing = round(hole * self._rate) if hole > _SLACK_SECONDS else 0
        drift = 0 if missing or time is None else hole - min(max(hole, -_DRIFT_SECONDS), _DRIFT_SECONDS)
        self._stretch = min(max(drift / _CATCH_UP_SECONDS, -_MAX_STRETCH), _MAX_STRETCH)
        for done in range(0, missing, self._rate):
            yield from self._lay(np.zeros((min(self._rate, missing - done), self._layout.nb_channels), np.float32))

    def _lay(self, block: Floats) -> Iterator[Floats]:
        early = max(round(self._start * self._rate) - self._samples, 0)
        self._samples += len(block)
        if early < len(block):
            yield block[early:]

    def _missing_end(self) -> Iterator[Gap]:
        """The audio of a whole video may end before its picture does."""
        packets = self._packets
        if packets.kind.startswith("mov") and not packets.is_seekable and not self._samples:
            raise InputError(f"{self._name} gave no audio; {PIPE_HINT}")
        reached = self._seconds if packets.is_broken else max(self._seconds, packets.picture_end - self._origin)
        if (self._promise or 0) - reached > MIN_LOSS_SECONDS:
            yield damage(self._seconds, self._promise or 0)
        elif (loss := packets.loss_at_end()) is not None:
            yield damage(self._seconds, self._seconds + loss)


def _stretched(samples: Floats, share: float) -> Floats:
    if (count := round(len(samples) * (1 + share))) == len(samples):
        return samples
    places, known = np.linspace(0, len(samples), count, endpoint=False), np.arange(len(samples))
    return np.column_stack([np.interp(places, known, channel) for channel in samples.T]).astype(np.float32)
