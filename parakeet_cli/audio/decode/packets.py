"""The packets of one audio track, and the signs of damage between them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer

from parakeet_cli.audio.decode.container import ends_inside_ogg_page, next_ogg_link
from parakeet_cli.audio.decode.decoded import MIN_LOSS_SECONDS
from parakeet_cli.audio.decode.reader import ByteReader

_CLOCKLESS = ("mp3", "aac", "ac3", "eac3", "amr", "wav")  # bare frames, whose times are only counted
_TAGS = (b"ID3", b"APETAGEX")  # between joined MP3s, and after one
_MAX_STALLS = 100  # errors in a row without a byte read: the demuxer is stuck
_HEADER_BYTES = 128  # the most that a container puts between two packets, until it has shown more
_MAX_FRAME_BYTES = 4096  # a longer packet of bare frames has swallowed junk


class Packets:
    def __init__(self, name: str, reader: ByteReader, container: InputContainer, track: int) -> None:
        self._name, self._reader, self._container = name, reader, container
        self.stream = container.streams.audio[track - 1]
        self.kind, self.is_seekable = container.format.name, reader.seekable()
        self.may_jump = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
        self.origin = (container.start_time or 0) / av.time_base
        self.picture_end = 0.0  # how far the other streams have got
        self.is_broken = False  # whether anything was wrong since the last good audio
        self._offset = self._next_byte = 0  # where the latest packet begins, and where the next one should
        self._overhead = _HEADER_BYTES
        self._bytes = self._good_bytes = 0  # since the last good audio, and before it
        self._good_seconds = self._frame_seconds = 0.0

    def seek(self, seconds: float) -> bool:
        """Whether it went to a packet at or before that time. Without a steady clock, the packets are counted."""
        if seconds > 0 and self.is_seekable and not self.may_jump and self.kind not in _CLOCKLESS:
            with suppress(av.FFmpegError):
                self._container.seek(round((self.origin + seconds) * av.time_base))
                return True
        return False

    def __iter__(self) -> Iterator["av.Packet[Any]"]:
        """An Ogg page may be timed from the one before it, so the first page after damage is timed from the next."""
        page: list[av.Packet[Any]] = []
        for packet in self._demux():
            if page and packet.pos != page[0].pos:
                yield from _ending_at(page, packet.pts)
                page = []
            if self.kind == "ogg" and self.is_broken and packet.pts is not None:
                page.append(packet)
            else:
                yield packet
        yield from page

    def _demux(self) -> Iterator["av.Packet[Any]"]:
        stalls, position = 0, 0
        while stalls < _MAX_STALLS:
            try:
                for packet in self._container.demux():
                    self._note_bytes(packet)
                    if packet.stream.index == self.stream.index:
                        yield packet
                    elif packet.pts is not None:
                        end = float((packet.pts + (packet.duration or 0)) * (packet.time_base or 0))
                        self.picture_end = max(self.picture_end, end)
                return
            except (av.FFmpegError, IndexError):  # the latter for a stream that appears on the way
                link = next_ogg_link(self._name, self._reader, self._offset) if self.kind == "ogg" else None
                if link and link.streams.audio:
                    self._container, self.stream, self._next_byte = link, link.streams.audio[0], 0
                else:
                    self.is_broken = True
                    stalls, position = stalls + 1 if position == self._reader.tell() else 0, self._reader.tell()

    def time_of(self, packet: "av.Packet[Any]") -> tuple[float | None, float]:
        """A packet's time if it has one, and its length."""
        unit = packet.time_base or 0
        time = None if packet.pts is None or self.kind in _CLOCKLESS else float(packet.pts * unit)
        return time, float((packet.duration or 0) * unit) or self._frame_seconds

    def decode(self, packet: "av.Packet[Any]") -> list[Any]:
        try:
            return list(packet.decode())
        except av.FFmpegError:
            self.is_broken = True
            return []

    def take_loss(self, good_seconds: float) -> float | None:
        """Called with each piece of good audio. After damage: the seconds that its bytes would have held."""
        is_clockless = self.kind in _CLOCKLESS and self._good_bytes > 0
        has_junk = is_clockless and self._bytes > _MAX_FRAME_BYTES and self._lost_seconds() > 2 * good_seconds
        loss = max(self._lost_seconds() - good_seconds, 0) if self.is_broken or has_junk else None
        if loss is None:
            self._good_bytes += self._bytes
            self._good_seconds += good_seconds
        self._bytes, self.is_broken, self._frame_seconds = 0, False, good_seconds
        return loss

    def loss_at_end(self) -> float | None:
        """For a file whose header promised no more."""
        if self.is_broken and self._lost_seconds() > MIN_LOSS_SECONDS:
            return self._lost_seconds()
        return 0.0 if self.kind == "ogg" and ends_inside_ogg_page(self._reader) else None

    def _lost_seconds(self) -> float:
        return self._bytes * self._good_seconds / self._good_bytes if self._good_bytes else 0.0

    def _note_bytes(self, packet: "av.Packet[Any]") -> None:
        """A demuxer passes over junk without a word, so count the bytes that it left unused."""
        is_ours, unused = packet.stream.index == self.stream.index, 0
        if packet.pos is not None and packet.pos > self._offset:
            unused = max(packet.pos - self._next_byte, 0) if self._next_byte else 0
            self._offset = self._next_byte = packet.pos
        self._next_byte += packet.size
        if self.kind in _CLOCKLESS and any(tag in bytes(packet) for tag in _TAGS):
            return
        self._bytes += (packet.size + unused * (self.kind in _CLOCKLESS)) * is_ours
        self.is_broken |= unused > 2 * self._overhead or (is_ours and packet.is_corrupt)
        self._overhead = max(self._overhead, min(unused, 2 * self._overhead))


def _ending_at(page: list["av.Packet[Any]"], end: int | None) -> list["av.Packet[Any]"]:
    delay = max((end or 0) - (page[-1].pts or 0) - (page[-1].duration or 0), 0)
    for packet in page:
        packet.pts = (packet.pts or 0) + delay
    return page
