"""Reading the packets of one audio track, and noticing damage between them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer

from parakeet_cli.audio.decode.container import ends_inside_ogg_page, next_ogg_link
from parakeet_cli.audio.decode.reader import ByteReader
from parakeet_cli.audio.decode.track import MIN_LOSS_SECONDS

_CLOCKLESS = ("mp3", "aac", "ac3", "eac3", "amr", "wav")  # bare frames, whose times are only counted
_MAX_STALLS = 100  # errors in a row without a byte read: the demuxer is stuck
_HEADER_BYTES = 128  # the most that a container puts between two packets, until it has shown more
_MAX_FRAME_BYTES = 4096  # a longer packet of bare frames has swallowed junk
_END_AT_THEIR_SIZE = ("wav", "aiff", "avi", "mov", "asf")
_FILE_START = re.compile(rb"RIFF....(WAVE|AVI )|FORM....AIF|\0\0\0.ftyp|\x30\x26\xb2\x75\x8e\x66\xcf\x11", re.DOTALL)
_MAX_TRAILER_BYTES = 1 << 24  # the index and tags after the last packet


class Packets:
    def __init__(self, name: str, reader: ByteReader, container: InputContainer, track: int) -> None:
        self._name, self._reader, self._container = name, reader, container
        self.stream = container.streams.audio[track - 1]
        self.kind = container.format.name
        self.is_seekable = reader.seekable()
        self._is_clockless = self.kind in _CLOCKLESS
        self._tick = float(self.stream.time_base or 0)  # in seconds; as a fraction it would cost more than decoding
        self.may_jump = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
        self.origin = (container.start_time or 0) / av.time_base
        self._other_ends: dict[Any, int] = {}  # how far each of the other streams has got, in its own ticks
        self.is_broken = False  # whether anything was wrong since the last good audio
        self._offset = self._next_byte = 0  # where the latest packet begins, and where the next one should
        self._overhead = _HEADER_BYTES
        self._bytes = self._good_bytes = 0  # since the last good audio, and before it
        self._good_seconds = self._frame_seconds = 0.0

    @property
    def picture_end(self) -> float:
        return max([0.0, *(float(end * (stream.time_base or 0)) for stream, end in self._other_ends.items())])

    def seek(self, seconds: float) -> bool:
        """Go to a packet at or before that time, and return True.

        Return False if the format has no reliable timestamps.
        """
        if seconds > 0 and self.is_seekable and not self.may_jump and not self._is_clockless:
            with suppress(av.FFmpegError):
                self._container.seek(round((self.origin + seconds) * av.time_base))
                return True
        return False

    def __iter__(self) -> Iterator["av.Packet[Any]"]:
        return self._timed_pages() if self.kind == "ogg" else self._demux()

    def _timed_pages(self) -> Iterator["av.Packet[Any]"]:
        """Yield Ogg packets.

        A page is timed from the one before it, so the first after damage is timed from the next.
        """
        page: list[av.Packet[Any]] = []
        for packet in self._demux():
            if page and packet.pos != page[0].pos:
                yield from _ending_at(page, packet.pts)
                page = []
            if self.is_broken and packet.pts is not None:
                page.append(packet)
            else:
                yield packet
        yield from page

    def _demux(self) -> Iterator["av.Packet[Any]"]:
        stalls, position = 0, 0
        while stalls < _MAX_STALLS:
            try:
                for packet in self._container.demux():
                    is_ours = packet.stream is self.stream
                    self._count_bytes(packet, is_ours)
                    if is_ours:
                        yield packet
                    elif packet.pts is not None:
                        end = packet.pts + (packet.duration or 0)
                        self._other_ends[packet.stream] = max(self._other_ends.get(packet.stream, 0), end)
                return
            except (av.FFmpegError, IndexError):  # the latter for a stream that appears on the way
                link = next_ogg_link(self._name, self._reader, self._offset) if self.kind == "ogg" else None
                if link and link.streams.audio:
                    self._container = link
                    self.stream = link.streams.audio[0]
                    self._next_byte = 0
                    self._tick = float(self.stream.time_base or 0)
                else:
                    self.is_broken = True
                    stalls, position = stalls + 1 if position == self._reader.tell() else 0, self._reader.tell()

    def time_of(self, timed: Any) -> float | None:
        """Return the time of a packet or a frame, if it has one."""
        return None if self._is_clockless or timed.pts is None else timed.pts * self._tick

    def seconds_of(self, packet: "av.Packet[Any]") -> float:
        return (packet.duration or 0) * self._tick or self._frame_seconds

    def decode(self, packet: "av.Packet[Any]") -> list[Any]:
        try:
            return packet.decode()
        except av.FFmpegError:
            self.is_broken = True
            return []

    def take_loss(self, good_seconds: float) -> float | None:
        """Count a piece of good audio.

        If damage came before it, return the seconds that the lost bytes would have held.
        """
        is_long = self._is_clockless and self._bytes > _MAX_FRAME_BYTES
        has_junk = is_long and self._lost_seconds() > 2 * good_seconds
        loss = max(self._lost_seconds() - good_seconds, 0) if self.is_broken or has_junk else None
        if loss is None:
            self._good_bytes += self._bytes
            self._good_seconds += good_seconds
        self._bytes, self.is_broken, self._frame_seconds = 0, False, good_seconds
        return loss

    def loss_at_end(self) -> float | None:
        """Return the seconds that were lost at the end of a file whose header states no more, or None."""
        if self.is_broken and self._lost_seconds() > MIN_LOSS_SECONDS:
            return self._lost_seconds()
        return 0.0 if self.kind == "ogg" and ends_inside_ogg_page(self._reader) else None

    def has_another_file(self) -> bool:
        """Return True if a file of the same kind follows the last packet. Some demuxers stop there without a word."""
        if not self.is_seekable or not self._next_byte or not self.kind.startswith(_END_AT_THEIR_SIZE):
            return False
        self._reader.seek(self._next_byte)
        return bool(_FILE_START.search(self._reader.read_all(_MAX_TRAILER_BYTES)))

    def _lost_seconds(self) -> float:
        return self._bytes * self._good_seconds / self._good_bytes if self._good_bytes else 0.0

    def _count_bytes(self, packet: "av.Packet[Any]", is_ours: bool) -> None:
        """Count the bytes that the demuxer left unused, since it skips junk without an error."""
        position, size, unused = packet.pos, packet.size, 0
        if position is not None and position > self._offset:
            if 0 < self._next_byte < position:
                unused = position - self._next_byte
            self._offset = self._next_byte = position
        self._next_byte += size
        if self._is_clockless and _has_tag(bytes(packet)):
            return
        if is_ours:
            self._bytes += size + unused * self._is_clockless
            self.is_broken |= packet.is_corrupt
        if unused > self._overhead:
            self.is_broken |= unused > 2 * self._overhead
            self._overhead = min(unused, 2 * self._overhead)


def _has_tag(data: bytes) -> bool:
    """Return True if the data has a metadata tag, as there is between joined mp3 files."""
    return b"ID3" in data or b"APETAGEX" in data


def _ending_at(page: list["av.Packet[Any]"], end: int | None) -> list["av.Packet[Any]"]:
    delay = max((end or 0) - (page[-1].pts or 0) - (page[-1].duration or 0), 0)
    for packet in page:
        packet.pts = (packet.pts or 0) + delay
    return page
