"""Writing a file so that it appears whole or not at all, and no more readable than what it was made from."""

import os
import re
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from parakeet_cli.errors import writing
from parakeet_cli.system.paths import resolved

_TEMPORARY = re.compile(r"(\.parakeet-[0-9a-f]+)(\.lock)?")


@contextmanager
def replacing(path: Path, sources: Sequence[Path] = (), private: bool = False) -> Iterator[BinaryIO]:
    """Yield a temporary file that takes the place of `path`, and its permissions, once it has been written whole.

    Those who cannot read one of the `sources` cannot read it. Only its owner can read a `private` file.
    """
    with writing(path):
        real = resolved(path)
        real.parent.mkdir(parents=True, exist_ok=True)
        with _claimed(real.parent / f".parakeet-{secrets.token_hex(6)}") as temporary:
            mode = _mode_for(real, temporary, sources) & (0o700 if private else 0o777)
            with open(temporary, "xb", opener=partial(os.open, mode=0o600)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if os.name == "posix":  # on Windows, a file takes its permissions from its folder
                with suppress(OSError):  # on a disk that has no permissions
                    temporary.chmod(mode)
            try:
                temporary.replace(real)
            except PermissionError:  # Windows gives no better reason for either
                raise OSError("it is protected, or open in another program") from None


def remove_leftovers(folder: Path) -> None:
    """Delete the temporary files that killed runs have left in a folder. Those of living runs are locked."""
    with suppress(OSError):
        for name in {found[1] for found in map(_TEMPORARY.fullmatch, os.listdir(folder)) if found}:
            with suppress(OSError), _claimed(folder / name, timeout=0):
                pass


@contextmanager
def _claimed(temporary: Path, timeout: float = -1) -> Iterator[Path]:
    """Lock a temporary name, and delete whatever has that name afterwards."""
    from filelock import FileLock

    lock = FileLock(_lock_of(temporary), timeout)
    lock.acquire()
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)
        lock.release()
        with suppress(OSError):
            _lock_of(temporary).unlink()


def _lock_of(temporary: Path) -> Path:
    return temporary.with_name(f"{temporary.name}.lock")


def _mode_for(path: Path, temporary: Path, sources: Sequence[Path]) -> int:
    """Choose the file's permissions. The lock file is new, so it shows those that a new file gets in this folder."""
    new_file = _lock_of(temporary).stat()
    mode = stat.S_IMODE((path.stat() if path.exists() else new_file).st_mode)
    for source in (source.stat() for source in sources if source.exists()):
        if not source.st_mode & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
            if not source.st_mode & stat.S_IRGRP or source.st_gid != new_file.st_gid:
                mode &= ~stat.S_IRWXG
    return mode
