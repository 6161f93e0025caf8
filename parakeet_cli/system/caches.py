"""The cache folder, and the SQLite databases in it that hold the user's own text."""

import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock

from platformdirs import user_cache_path

SUFFIX = ".sqlite"
_COMMIT_SECONDS = 1.0  # a commit waits for the disk, so entries are gathered for this long; a crash loses no more
_log = logging.getLogger(__name__)


def cache_home() -> Path:
    return Path(os.environ.get("PARAKEET_HOME") or user_cache_path("parakeet")).expanduser()


def private_folder(kind: str) -> Path:
    """Return this user's own folder in the cache, which several users may share for its models."""
    return cache_home() / (f"{kind}-{os.getuid()}" if hasattr(os, "getuid") else kind)


def remove_expired(kind: str, seconds: float) -> None:
    """Delete the databases that have not been written to for so long, and any other file in their folder."""
    for path in private_folder(kind).glob("*"):
        with suppress(OSError):
            if SUFFIX not in path.name or time.time() - path.stat().st_mtime > seconds:
                path.unlink()


class PrivateCache:
    """Bytes by key, in a file that only the user can read. Any thread may use it.

    A cache never fails a run, and never gives wrong data: what cannot be read or written is absent. SQLite does not
    notice a changed byte inside a value, so each entry has a checksum.
    """

    def __init__(self, kind: str, name: str) -> None:
        self._path = private_folder(kind) / f"{name}{SUFFIX}"
        self._pending: dict[str, bytes | None] = {}  # None deletes
        self._lock = Lock()
        self._committed_at = time.monotonic()

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def get(self, key: str) -> bytes | None:
        with self._lock:
            if key in self._pending or not self.exists():
                return self._pending.get(key)
            with self._tolerant(), closing(sqlite3.connect(self._path)) as database:
                for value, crc in database.execute("SELECT value, crc FROM entries WHERE key = ?", [key.encode()]):
                    if isinstance(value, bytes) and crc == _crc(key, value):
                        return value
        return None

    def keys(self) -> list[str]:
        with self._lock, self._tolerant():
            if self.exists():
                with closing(sqlite3.connect(self._path)) as database:
                    rows = database.execute("SELECT key FROM entries")
                    return [key.decode(errors="replace") for (key,) in rows if isinstance(key, bytes)]
        return []

    def put(self, key: str, value: bytes | None) -> None:
        """Store a value, or delete the key if it is None."""
        with self._lock:
            self._pending[key] = value
        if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        with self._lock, self._tolerant():
            pending, self._pending, self._committed_at = self._pending, {}, time.monotonic()
            if not pending:
                return
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.touch(0o600)
            with closing(sqlite3.connect(self._path)) as database, database:
                database.execute("PRAGMA secure_delete = ON")  # or deleted text would stay in the file
                database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, crc INTEGER, value BLOB)")
                for key, value in pending.items():
                    if value is None:
                        database.execute("DELETE FROM entries WHERE key = ?", [key.encode()])
                    else:
                        row = key.encode(), _crc(key, value), value
                        database.execute("REPLACE INTO entries (key, crc, value) VALUES (?, ?, ?)", row)

    def delete(self) -> None:
        with self._lock:
            self._pending = {}
            self._remove_files()

    def _remove_files(self) -> None:
        for path in (self._path, f"{self._path}-journal"):  # a commit that was cut short leaves the second
            with suppress(OSError):
                os.remove(path)

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        """Log a failure and go on. A database that is not merely busy is thrown away, to be made afresh."""
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeError) as error:  # its message may quote the damaged bytes
            _log.debug("cannot use %s (%s)", self._path, error)
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                self._remove_files()


def _crc(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))
