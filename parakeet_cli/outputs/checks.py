"""Checks before any work, so that no time is spent on an output that must not or cannot be written."""

import os
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from parakeet_cli.atomic import is_stream, resolved
from parakeet_cli.errors import OutputError, writing


def inode_of(path: Path) -> tuple[int, int] | None:
    """Return what all the names of one file have in common."""
    with suppress(OSError):
        facts = os.stat(0 if str(path) == "-" else path)
        return facts.st_dev, facts.st_ino
    return None


def refuse_input(path: Path, inputs: Collection[tuple[int, int] | None]) -> None:
    if os.path.isfile(path) and inode_of(path) in inputs:
        raise OutputError(f"{path} is an input; write to another name")


def refuse_existing(path: Path, overwrite: bool, options: str = "--overwrite") -> None:
    if os.path.isfile(path) and not overwrite and not is_stream(path):
        raise OutputError(f"{path} exists; give {options}")


def check_writable(paths: Iterable[Path], checked: set[Path] | None = None) -> None:
    """Try each folder that is not among those `checked`. One that is still to be made is judged by its parent."""
    checked = set() if checked is None else checked
    for path in paths:
        with writing(path):
            if path.is_dir():
                raise IsADirectoryError("it is a folder")
            folder = next(parent for parent in resolved(path).parents if parent.exists())
            if folder not in checked and not is_stream(path):
                new_probe(folder).unlink()
                checked.add(folder)


def new_probe(folder: Path) -> Path:
    """Make an empty hidden file. On Windows, `tempfile` would go on trying in a folder that it cannot write to."""
    (probe := folder / f".parakeet-probe-{secrets.token_hex(6)}").touch(exist_ok=False)
    return probe
