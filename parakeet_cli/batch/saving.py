"""Output files: checked before the work, and put in place whole."""

import hashlib
import os
import secrets
import stat
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from parakeet_cli.errors import OutputError, writing
from parakeet_cli.textfile import Sink, write_now

_MAX_NAME_BYTES = 255  # of all the usual file systems


def identity(path: Path) -> tuple[int, int] | None:
    """What all the names of one file have in common."""
    try:
        facts = os.stat(0 if str(path) == "-" else path)
    except OSError:
        return None
    return facts.st_dev, facts.st_ino


def is_stream(path: Path) -> bool:
    """A FIFO or a device, which is written as it is."""
    named_descriptor = path.as_posix().startswith(("/dev/std", "/dev/fd/"))
    return named_descriptor or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def is_done(path: Path) -> bool:
    """The text of a damaged recording is not, unless someone has worked on it since."""
    if not os.path.isfile(path) or not is_incomplete(path):
        return os.path.isfile(path)
    with writing(path):
        if written := _marker(path).read_bytes().strip():
            return written != _digest(path.read_bytes())
        return path.stat().st_mtime_ns > _marker(path).stat().st_mtime_ns  # earlier releases left the marker empty


def is_incomplete(path: Path) -> bool:
    return os.path.exists(_marker(path))


def refuse_input(path: Path, inputs: Collection[tuple[int, int] | None]) -> None:
    if os.path.isfile(path) and identity(path) in inputs:
        raise OutputError(f"{path} is an input; write to another name")


def refuse_existing(path: Path, overwrite: bool, options: str = "--overwrite") -> None:
    if os.path.isfile(path) and not overwrite and not is_stream(path):
        raise OutputError(f"{path} exists; give {options}")


def scratch_in(folder: Path) -> Path:
    """A hidden name that no file has. On Windows, `tempfile` would go on trying in a folder that it cannot write to."""
    return folder / f".parakeet-{secrets.token_hex(6)}"


def check_writable(paths: Iterable[Path]) -> None:
    """Leaves nothing behind: a folder that is still to be made is judged by its parent."""
    checked = set()
    for path in paths:
        with writing(path):
            if path.is_dir():
                raise IsADirectoryError("it is a folder")
            folder = next(parent for parent in _resolved(path).parents if parent.exists())
            if folder not in checked and not is_stream(path):
                probe = scratch_in(folder)
                probe.touch(exist_ok=False)
                probe.unlink()
                checked.add(folder)


def save(path: Path, data: bytes, whole: bool, overwrite: bool, skip_existing: bool = False) -> bool:
    """Whether the file has this data now. A text that is not `whole` gets a marker, and is never taken for done."""
    with writing(path):
        if is_done(path) and not overwrite:  # another process, or an earlier try, has made it meanwhile
            if (is_same := path.read_bytes() == data) or skip_existing:
                return is_same
            refuse_existing(path, overwrite)
        with replacing(path) as file:
            file.write(data)
            file.flush()
            if not whole:
                _marker(path).write_bytes(_digest(data))
        if whole:
            _marker(path).unlink(missing_ok=True)
    return True


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes this one's place, and its permissions, once it has been written whole."""
    with writing(path):
        real = _resolved(path)
        real.parent.mkdir(parents=True, exist_ok=True)
        temporary = scratch_in(real.parent)
        mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else None
        try:
            with open(temporary, "wb", opener=partial(os.open, mode=0o666 if mode is None else 0o600)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if mode is not None:
                with suppress(PermissionError):  # on a disk that has no permissions
                    temporary.chmod(mode)
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)


def opened(path: Path, overwrite: bool, buffering: int = -1) -> BinaryIO:
    """For writing in place. Of two programs that begin together, only one gets it."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            return path.open("ab" if is_stream(path) else "wb" if overwrite else "xb", buffering)
        except FileExistsError:
            raise OutputError(f"{path} exists; give --overwrite") from None


@contextmanager
def direct_sink(path: Path, overwrite: bool = False) -> Iterator[Sink]:
    """A file or a stream to which every call is written at once."""
    file = opened(path, overwrite)
    try:
        yield partial(write_now, file, path)
    finally:
        with suppress(OSError):  # it repeats a failed write, whose own error is on its way to the user
            file.close()


def fitted(stem: str, suffix: str, lead: str = "") -> str:
    """A file's name. A stem that would make it too long is cut, and ends in a hash that keeps it apart."""
    room = _MAX_NAME_BYTES - len(lead + suffix)
    if len(data := os.fsencode(stem)) > room:
        tag = f"~{zlib.crc32(data):08x}"
        stem = data[: room - len(tag)].decode(errors="ignore") + tag
    return lead + stem + suffix


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _resolved(path: Path) -> Path:
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # raises for a loop of links, which `realpath` passes over
    return Path(os.path.realpath(path))


def _marker(path: Path) -> Path:
    return path.with_name(fitted(path.name, ".incomplete", lead="."))
