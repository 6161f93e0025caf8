"""The one rule for outputs, and the checks that enforce it: without `overwrite`, text is never destroyed.

An output is replaced only if it is unedited, and was made from the same recording, which has since grown, or from the
same transcript, which has since been corrected.
"""

import os
import secrets
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.errors import InputError, OutputError, writing
from parakeet_cli.events import RecordingId
from parakeet_cli.formats.read import read_transcripts, recordings_named_in
from parakeet_cli.formats.style import JSON
from parakeet_cli.outputs.records import ALIGNED, RECORDING, OutputRecord, file_ids_of, read_record
from parakeet_cli.system.identity import FileId, digest_of, has_grown, have_same_content, identify, sha256_of
from parakeet_cli.system.paths import fitted, is_stream, require_legal_name, resolved


class Status(IntEnum):
    """How an output relates to some inputs. A higher status is a stronger claim to its name."""

    TAKEN = 0  # it holds a text that the inputs cannot give again
    MISSING = 1
    UNKNOWN = 2  # nothing says what it was made from
    OUTDATED = 3  # it may be replaced
    CURRENT = 4  # it was made from these inputs, and may have been edited since


class Inputs(NamedTuple):
    """The files that a task reads."""

    role: str
    paths: Sequence[Path]
    part: str = ""  # as in a record
    files: Sequence[FileId] = ()  # the same files as they were just before they were read

    @property
    def are_files(self) -> bool:
        return bool(self.files) or all(os.path.isfile(path) and not is_stream(path) for path in self.paths)

    def identified(self, known: Sequence[FileId] = ()) -> "Inputs":
        """Fill in `files`, unless a pipe or a missing file is among them."""
        if self.files or not self.are_files:
            return self
        files = [identify(path, known) for path in self.paths]
        for index, (path, file) in enumerate(zip(self.paths, files, strict=True)):
            if self.role == ALIGNED and index:
                files[index] = file._replace(lineage="text")  # a script has only its path to go by
            elif self.role != RECORDING and not file.lineage and (self.role != ALIGNED or path.suffix.lower() in JSON):
                files[index] = file._replace(lineage=_lineage_of(path))
        return self._replace(files=files)


def status_of(output: Path, inputs: Inputs) -> Status:
    if not os.path.isfile(output):
        return Status.MISSING
    record = read_record(output) or OutputRecord({})
    before = record.inputs.get(inputs.role, [])
    if not inputs.are_files or (not before and (inputs.role == RECORDING or not record.sha256)):
        return Status.TAKEN if is_incomplete(output) else Status.UNKNOWN
    now = inputs.identified(before).files
    if len(before) != len(now):
        return Status.TAKEN
    changed = [(old, new) for old, new in zip(before, now, strict=True) if old.sha256 != new.sha256]
    if not changed and not is_incomplete(output):
        return Status.CURRENT
    can_be_made_again = inputs.role != RECORDING or (record.part == inputs.part and not record.has_corrections)
    if can_be_made_again and not is_edited(output, record) and all(_is_later_version(*pair) for pair in changed):
        return Status.OUTDATED
    return Status.TAKEN if changed else Status.CURRENT


def is_edited(output: Path, record: OutputRecord | None) -> bool:
    return record is None or record.sha256 != sha256_of(output)


def is_incomplete(output: Path) -> bool:
    return os.path.exists(marker_of(output))


def marker_of(output: Path) -> Path:
    return output.with_name(fitted(output.name, ".incomplete", lead="."))


def transcript_record(path: Path, named: Sequence[RecordingId] | None = None) -> OutputRecord | None:
    """Return a saved transcript's record, unless another recording's transcript has been put in its place.

    A caller who has read the transcript gives the recordings that are `named` in it, so that it is not read again.
    """
    record = read_record(path)
    files = file_ids_of(recordings_named_in(path) if named is None else named)
    if files and not (record and have_same_content(files, record.inputs.get(RECORDING, []))):
        return OutputRecord({RECORDING: files})
    return record


def _is_later_version(old: FileId, new: FileId) -> bool:
    if new.lineage:
        return old.lineage == new.lineage and old.path in ("", new.path)
    return has_grown(old, new)


def _lineage_of(transcript: Path) -> str:
    """Return a value that stays the same when the transcript is corrected.

    Its record has one. Failing that, it is a hash of the recordings that it names, or else of its segments' times.
    """
    named = recordings_named_in(transcript)
    if (record := transcript_record(transcript, named)) and record.lineage:
        return record.lineage
    if named:
        return digest_of(named)
    with suppress(InputError):
        read = read_transcripts(transcript, warn=False)
        return digest_of([(one.duration, [(s.start, s.end) for s in one.segments]) for one in read])
    return "unreadable"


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
        if is_stream(path):
            continue
        with writing(path):
            require_legal_name(path)
            if path.is_dir():
                raise IsADirectoryError("it is a folder")
            folder = next((parent for parent in resolved(path).parents if parent.exists()), None)
            if folder is None:
                raise FileNotFoundError(f"there is no drive {path.drive}")
            if folder not in checked:
                new_probe(folder).unlink()
                checked.add(folder)


def new_probe(folder: Path) -> Path:
    """Make an empty hidden file. On Windows, `tempfile` would go on trying in a folder that it cannot write to."""
    (probe := folder / f".parakeet-probe-{secrets.token_hex(6)}").touch(exist_ok=False)
    return probe
