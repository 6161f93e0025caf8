"""What each output was made from, so that a later run can tell a finished one from one that is out of date.

The note of `out/x.srt` is `out/.x.srt.made`. It names no path, so the tree can be moved. An output without
a note, as earlier releases wrote them, counts as finished.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from parakeet_cli.batch import saving
from parakeet_cli.errors import OutputError

RECORDING, TRANSCRIPT = "recording", "transcript"  # roles: an output comes from either, or from both in turn
_VERSION = 1


class SourceFile(NamedTuple):
    """A file as it was before it was read."""

    path: Path
    size: int
    modified: int


Sources = Mapping[str, SourceFile]  # by role


def sources_at(paths: Mapping[str, Path]) -> Sources:
    """None at all, if one of them is a pipe or is missing."""
    if all(os.path.isfile(path) and str(path) != "-" and not saving.is_stream(path) for path in paths.values()):
        with suppress(OSError):
            facts = {role: path.stat() for role, path in paths.items()}
            return {role: SourceFile(paths[role].absolute(), f.st_size, f.st_mtime_ns) for role, f in facts.items()}
    return {}


def note(output: Path, sources: Sources, options: str) -> None:
    if not sources and not _read(output):
        return
    described = {role: [source.size, source.modified, _digest(source)] for role, source in sources.items()}
    _write(output, {"version": _VERSION, "output": _digest_now(output), "options": options, "sources": described})


def changed_roles(output: Path, sources: Sources) -> set[str]:
    """A file whose time alone is new has been copied, and is read once to make sure."""
    stored, changed = _read(output), set()
    for role in sources.keys() & stored.get("sources", {}).keys():
        source, (size, modified, digest) = sources[role], stored["sources"][role]
        if size != source.size or not digest or (modified != source.modified and digest != _digest(source)):
            changed.add(role)
        elif modified != source.modified:
            stored["sources"][role][1] = source.modified
            _write(output, stored)
    return changed


def is_untouched(output: Path) -> bool:
    """Whether it is known to be as it was written."""
    return bool(digest := _read(output).get("output")) and digest == _digest_now(output)


def has_role(output: Path, role: str) -> bool:
    return role in _read(output).get("sources", {})


def options_of(output: Path) -> str | None:
    return _read(output).get("options")


def _digest_now(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


@lru_cache(maxsize=64)
def _digest(source: SourceFile) -> str:
    """Empty if the file is no longer as it was."""
    digest = _digest_now(source.path)
    return digest if sources_at({RECORDING: source.path}).get(RECORDING) == source else ""


def _read(output: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(stored := json.loads(_note_of(output).read_bytes()), dict) and stored.get("version") == _VERSION:
            return stored
    return {}


def _write(output: Path, stored: dict[str, Any]) -> None:
    """The output is safe by now, and a tree that cannot be written to can still be checked."""
    with suppress(OutputError), saving.replacing(_note_of(output)) as file:
        file.write(json.dumps(stored).encode())


def _note_of(output: Path) -> Path:
    return output.with_name(saving.fitted(output.name, ".made", lead="."))
