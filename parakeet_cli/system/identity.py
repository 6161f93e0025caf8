"""Knowing a file by its content: whether it is the same as before, or the same recording with more at its end."""

import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.system.paths import change_time

# A recorder that appends audio also rewrites the lengths in its header, its last frame and the tags after that.
# The body of a file lies between these. In 16 kHz WAV they are 0.13 s and 0.26 s, too little for a word.
_HEAD_BYTES, _TAIL_BYTES = 4096, 8192
_BLOCK_BYTES = 1 << 20


class FileId(NamedTuple):
    """A file as it was at one time. A field is empty if it is not known."""

    path: str  # absolute
    size: int
    sha256: str
    body_crc: str = ""
    times: str = ""  # of its last change; while they stay, the file need not be read again
    lineage: str = ""  # of a text: what stays the same when it is corrected


def identify(path: Path, known: Iterable[FileId] = ()) -> FileId:
    """Hash a file, unless it is one of the `known` and has not been touched. An unreadable file has no hash."""
    try:
        facts = path.stat()
        seen = os.path.abspath(path), facts.st_size, f"{facts.st_mtime_ns} {change_time(path)}"
        return next((file for file in known if (file.path, file.size, file.times) == seen), None) or _hashed(*seen)
    except OSError:
        return FileId(os.path.abspath(path), 0, "")


def have_same_content(files: Iterable[FileId], others: Iterable[FileId]) -> bool:
    return [file.sha256 for file in files] == [file.sha256 for file in others]


def has_grown(before: FileId, now: FileId) -> bool:
    """Return True if the file is longer than before, and begins with all that it had."""
    if now.size > before.size > 0:
        with suppress(OSError):
            start = _hashed(now.path, before.size, now.times)
            if before.body_crc:
                return start.body_crc == before.body_crc
            return before.sha256 == start.sha256 or before.sha256 == _as_shorter_wav(now.path, before.size)
    return False


def _as_shorter_wav(path: str, size: int) -> str:
    """Hash the first `size` bytes as a WAV of that size would have them. Records of version 1 have no `body_crc`."""
    digest = hashlib.sha256()
    for position, block in _blocks(path, size):
        if not position and 8 < (at := block.find(b"data") + 4) < size - 4 < 2**32 - 4:
            riff_size, data_size = ((size - used).to_bytes(4, "little") for used in (8, at + 4))
            block = block[:4] + riff_size + block[8:at] + data_size + block[at + 4 :]
        digest.update(block)
    return digest.hexdigest()


def sha256_of(path: Path) -> str:
    """Hash a file afresh, whatever its times say."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return "unreadable"


def digest_of(*parts: object) -> str:
    """Hash values by the way that Python writes them, and memory by its bytes."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, memoryview) else ascii(part).encode())
    return digest.hexdigest()[:32]


@lru_cache(maxsize=256)
def _hashed(path: str, size: int, times: str) -> FileId:
    """Identify the first `size` bytes of a file."""
    whole = hashlib.sha256()
    crc = 0
    body_end = size - _TAIL_BYTES
    for position, block in _blocks(path, size):
        whole.update(block)
        crc = zlib.crc32(memoryview(block)[max(_HEAD_BYTES - position, 0) : max(body_end - position, 0)], crc)
    has_body = body_end - _HEAD_BYTES >= _TAIL_BYTES  # less would prove nothing
    return FileId(path, size, whole.hexdigest(), f"{crc:08x}" if has_body else "", times)


def _blocks(path: str, size: int) -> Iterator[tuple[int, bytes]]:
    with open(path, "rb") as file:
        for position in range(0, size, _BLOCK_BYTES):
            yield position, file.read(min(_BLOCK_BYTES, size - position))
