"""Reading PCM from WAV, RF64 and W64, even if a crash or a pipe has left the wrong length in the header."""

import io
import math
import re
import struct
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import soundfile

from parakeet_cli.audio.decode.reader import ByteReader
from parakeet_cli.audio.decode.track import Track, check_shape, damage, is_placeholder
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.units import Floats, clock

_BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"BW64": "<", b"riff": "<", b"RIFX": ">"}
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_SUBTYPES = {(_INTEGER, 1): "PCM_U8", (_INTEGER, 2): "PCM_16", (_INTEGER, 3): "PCM_24"}  # by codec and width
_SUBTYPES |= {(_INTEGER, width): "PCM_32" for width in range(4, 9)}
_SUBTYPES |= {(_FLOAT, 4): "FLOAT", (_FLOAT, 8): "DOUBLE", (6, 1): "ALAW", (7, 1): "ULAW"}
_SLACK_SECONDS = 0.1  # some writers count the header in the size
_BLOCK_SAMPLES = 160_000  # at most; each block costs a millisecond, whatever its size
_TAGS = re.compile(rb"\0?([\w ]{4}...\0|ID3[\2-\4]|TAG[ -~]{2}|APETAGEX)", re.DOTALL)  # a chunk under 16 MB, or a tag
_WAV_START = re.compile(rb"(RIFF|RIFX|RF64|BW64)....WAVE|riff\x2e\x91", re.DOTALL)
_MAX_TAG_BYTES = 1 << 19  # between two joined files; a pipe cannot be wound back much further


@dataclass(frozen=True)
class _Header:
    order: str
    codec: int
    channels: int
    rate: int
    stride: int  # bytes for one sample of every channel
    size: float  # of the audio, in bytes; infinite if the writer did not know

    @property
    def width(self) -> int:
        return self.stride // max(self.channels, 1)


def decode(name: str, reader: ByteReader, start: float) -> Track | None:
    """Return the file's track, or None if it is not plain PCM."""
    try:
        header = _read_header(reader)
    except struct.error:
        return None
    if not header or (header.codec, header.width) not in _SUBTYPES:
        return None
    check_shape(name, header.rate, header.channels)
    return Track(header.rate, header.channels, _seconds(reader, header), _blocks(name, reader, header, start))


def _read_header(reader: ByteReader) -> _Header | None:
    riff = reader.read_all(12)
    order = _BYTE_ORDERS.get(riff[:4])
    is_w64 = riff.startswith(b"riff")
    if not order or (reader.read_all(28)[12:16].upper() if is_w64 else riff[8:]) != b"WAVE":
        return None
    chunks: dict[bytes, bytes] = {}
    while True:
        if is_w64:  # its names are GUIDs, and its sizes count their own 24 bytes
            kind, size = struct.unpack("<4s12xQ", reader.read_all(24))
            size = max(size - 24, 0)
        else:
            kind, size = struct.unpack(order + "4sI", reader.read_all(8))
        if kind == b"data":
            break
        chunks[kind], after = reader.peek(min(size, 40)), reader.tell() + size + -size % (8 if is_w64 else 2)
        reader.seek(min(after, 2**62))
    codec, channels, rate, _, stride = struct.unpack_from(order + "HHIIH", chunks.get(b"fmt ", b""))
    if codec == _EXTENSIBLE:
        (codec,) = struct.unpack_from(order + "I", chunks[b"fmt "], 24)
    if b"ds64" in chunks:
        (size,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
    return _Header(order, codec, channels, rate, stride, math.inf if is_placeholder(size) else size)


def _seconds(reader: ByteReader, header: _Header) -> float | None:
    """Add up the lengths that the headers promise. Of a pipe, only the first is known."""
    if not 0 < header.size < math.inf:
        return None
    first, seconds = reader.tell(), 0.0
    part: _Header | None = header
    while part and part.size < math.inf and part.stride and part.rate:
        seconds += part.size / part.stride / part.rate
        if not reader.seekable():
            break
        reader.seek(reader.tell() + int(part.size))
        part = _next_header(reader)
    reader.seek(first)
    return seconds


def _next_header(reader: ByteReader) -> _Header | None:
    """Read on from the end of the audio, past any chunks and tags, to a WAV that has been joined to this one."""
    position, after = reader.tell(), reader.peek(9)
    if _TAGS.match(after) or after.lstrip(b"\0")[:4] in _BYTE_ORDERS:
        found = _WAV_START.search(reader.peek(_MAX_TAG_BYTES if _TAGS.match(after) else 17))
        with suppress(struct.error):
            if found and reader.seek(position + found.start()) and (header := _read_header(reader)):
                return header
    reader.seek(position)
    return None


def _blocks(name: str, reader: ByteReader, header: _Header, start: float) -> Iterator[Floats | Gap]:
    """Yield the audio of each WAV in the file. Some recorders give every few seconds a header of their own."""
    done = 0  # the bytes of audio in earlier parts
    skipped = round(start * header.rate) * header.stride
    while True:
        following = yield from _part(reader, header, done, max(skipped - done, 0))
        if not following:
            return
        done += int(header.size) // header.stride * header.stride
        if replace(following, size=0) != replace(header, size=0):
            place = clock(done / header.stride / header.rate)
            raise InputError(f"{name} goes on at {place} with a WAV of another format; convert and join the parts")
        header = following


def _part(
    reader: ByteReader, header: _Header, done: int, skipped: int
) -> Generator[Floats | Gap, None, _Header | None]:
    """Return the header that follows, if any. Whatever else follows the promised size is audio, unless it is a tag."""
    first, pending = reader.tell(), b""
    wanted, end = first + skipped, first + header.size
    reader.seek(int(min(wanted, end)))
    while True:
        if reader.tell() >= end:
            if (following := _next_header(reader)) or _TAGS.match(reader.peek(9)):
                return following
            end = math.inf
            reader.seek(max(wanted, reader.tell()))
        if not (data := reader.read(int(min(_BLOCK_SAMPLES * header.stride, end - reader.tell())))):
            break
        pending += data
        if whole := len(pending) - len(pending) % header.stride:
            yield _samples(pending[:whole], header)
        pending = pending[whole:]
    last = reader.seek(0, io.SEEK_END) if reader.seekable() else reader.tell()
    reached, promised = ((done + offset - first) / header.stride / header.rate for offset in (last, end))
    if _SLACK_SECONDS < promised - reached < math.inf:
        yield damage(reached, promised)
    return None


def _samples(data: bytes, header: _Header) -> Floats:
    subtype = _SUBTYPES[header.codec, header.width]
    endian = "LITTLE" if header.order == "<" else "BIG"
    if subtype == "PCM_16":  # nearly every file, and numpy is five times as fast
        integers = np.frombuffer(data, f"{header.order}i2").reshape(-1, header.channels)
        return np.asarray(np.multiply(integers, np.float32(2**-15), dtype=np.float32))
    if subtype == "PCM_32":  # wider samples keep their top four bytes
        rows = np.frombuffer(data, np.uint8).reshape(-1, header.width)
        data = (rows[:, -4:] if endian == "LITTLE" else rows[:, :4]).tobytes()
    layout = {"samplerate": header.rate, "channels": header.channels, "subtype": subtype, "endian": endian}
    samples: Floats = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True, format="RAW", **layout)[0]
    return samples
