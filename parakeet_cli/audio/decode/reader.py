"""Reading the bytes of a path, a pipe or memory."""

import io
import os
import queue
import select
import stat
import sys
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from parakeet_cli.audio.decode.track import STALL_SECONDS, Stall
from parakeet_cli.errors import InputError, UnreadableError, reason

_HISTORY_BYTES = 1 << 20  # more than a demuxer reads ahead

STDIN = Path("-")

T = TypeVar("T")
_WAIT_SECONDS = 0.1


class ByteReader:
    """Reads a file or a pipe, and lets even a pipe be rewound a little. Offset 0 is where the file stood at first."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._can_seek = hasattr(file, "seekable") and file.seekable() and not _is_pipe(file)
        self._base = file.tell() if self._can_seek else 0
        self._history = bytearray()  # the latest bytes of a pipe
        self._position = self._received = 0

    def seekable(self) -> bool:
        return self._can_seek

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if not self._can_seek:
            self._position = min(max(offset, self._received - len(self._history)), self._received)
            while self._position < offset and self.read(min(offset - self._position, _HISTORY_BYTES)):
                pass
        elif whence == io.SEEK_END:
            self._position = self._file.seek(offset, whence) - self._base
        else:
            target = max(offset + (self._position if whence == io.SEEK_CUR else 0), 0)
            self._position = self._file.seek(self._base + target) - self._base
        return self._position

    def read(self, size: int) -> bytes:
        """Return up to `size` bytes, as soon as any have arrived. An empty result means the end."""
        if (behind := self._received - self._position) > 0:
            data = bytes(self._history[-behind:][:size])
        else:
            data = _read_some(self._file, size)
            if not self._can_seek:
                self._received += len(data)
                self._history += data
                del self._history[:-_HISTORY_BYTES]
        self._position += len(data)
        return data

    def read_all(self, size: int) -> bytes:
        """Return `size` bytes, unless the file ends first."""
        data = b""
        while len(data) < size and (more := self.read(size - len(data))):
            data += more
        return data

    def peek(self, size: int) -> bytes:
        position = self._position
        data = self.read_all(size)
        self.seek(position)
        return data


def _is_pipe(file: BinaryIO) -> bool:
    """Return True for a pipe, which on Windows claims to be seekable. Asking a spooled file would write it to disk."""
    return isinstance(raw := getattr(file, "raw", file), io.FileIO) and stat.S_ISFIFO(os.fstat(raw.fileno()).st_mode)


def _read_some(file: BinaryIO, size: int) -> bytes:
    while True:
        data: bytes | None = file.read(size)
        if data is not None:
            return data
        select.select([file], [], [])


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def open_bytes(path: Path) -> BinaryIO:
    """Open a file unbuffered, so that a read from a pipe returns whatever has arrived."""
    if path == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("nothing is piped to standard input; pipe audio in, or name a file")
    try:
        return open(0 if path == STDIN else path, "rb", buffering=0, closefd=path != STDIN)
    except OSError as error:
        raise UnreadableError(f"cannot open {name_of(path)} ({reason(error)}); check the path") from None


def in_background(items: Generator[T, None, None]) -> Generator[T | Stall | None, None, None]:
    """Read the items on another thread. Yield None for each tenth of a second without one, and a `Stall` once."""
    waiting: queue.Queue[T | Exception] = queue.Queue(maxsize=64)
    closed = threading.Event()

    def put(item: T | Exception) -> bool:
        while not closed.is_set():
            with suppress(queue.Full):
                waiting.put(item, timeout=_WAIT_SECONDS)
                return True
        return False

    def read() -> None:
        try:
            with closing(items):
                all(map(put, items))
            put(StopIteration())
        except Exception as error:
            put(error)

    threading.Thread(target=read, name="parakeet-reader", daemon=True).start()
    try:
        idle = 0
        while True:
            try:
                item = waiting.get(timeout=_WAIT_SECONDS)
                idle = 0
            except queue.Empty:
                idle += 1
                yield Stall() if idle == round(STALL_SECONDS / _WAIT_SECONDS) else None
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        closed.set()
