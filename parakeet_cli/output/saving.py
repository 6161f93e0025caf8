"""Output files: checked before the work, and put in place whole."""

import os
import secrets
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

from parakeet_cli.audio.decode.files import STDIN
from parakeet_cli.errors import ExitCode, ParakeetError, writing


def identity(path: Path) -> tuple[int, int] | None:
    """What all the names of one file have in common."""
    try:
        facts = os.stat(0 if path == STDIN else path)
    except OSError:
        return None
    return facts.st_dev, facts.st_ino


def is_stream(path: Path) -> bool:
    """A FIFO or a device, which is written as it is."""
    named_descriptor = path.as_posix().startswith(("/dev/std", "/dev/fd/"))
    return named_descriptor or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def is_done(path: Path) -> bool:
    return os.path.isfile(path) and not os.path.exists(_marker(path))


def refuse_input(path: Path, inputs: Collection[tuple[int, int] | None]) -> None:
    if os.path.isfile(path) and identity(path) in inputs:
        raise ParakeetError(f"{path} is an input; write to another name", ExitCode.OUTPUT)


def refuse_existing(path: Path, overwrite: bool, options: str = "--overwrite") -> None:
    if os.path.isfile(path) and not overwrite and not is_stream(path):
        raise ParakeetError(f"{path} exists; give {options}", ExitCode.OUTPUT)


def check_writable(paths: Iterable[Path]) -> None:
    """Leaves nothing behind: a folder that is still to be made is judged by its parent."""
    checked = set()
    for path in paths:
        with writing(path):
            if path.is_dir():
                raise IsADirectoryError("it is a folder")
            folder = next(parent for parent in path.resolve().parents if parent.exists())
            if folder not in checked and not is_stream(path):
                tempfile.TemporaryFile(dir=folder).close()
                checked.add(folder)


def save(path: Path, text: str, whole: bool, overwrite: bool) -> None:
    """The text of a damaged recording gets a marker beside it, so that it is never taken for done."""
    if is_done(path):
        refuse_existing(path, overwrite)  # another process may have made it meanwhile
    with writing(path):
        real = path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        temporary = real.with_name(f".parakeet-{secrets.token_hex(6)}")
        try:
            with temporary.open("wb") as file:
                file.write(text.encode("utf-8", "backslashreplace"))  # a file's name may not be Unicode
                file.flush()
                os.fsync(file.fileno())
            if not whole:
                _marker(path).touch()
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)
        if whole and os.path.exists(_marker(path)):
            _marker(path).unlink()


def _marker(path: Path) -> Path:
    return path.with_name(f".{path.name}.incomplete")
