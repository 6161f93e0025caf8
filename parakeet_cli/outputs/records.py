"""The record of what an output was made from. That of `out/x.srt` is `out/.parakeet/x.srt.record`."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from parakeet_cli.errors import writing
from parakeet_cli.events import RecordingId
from parakeet_cli.formats.read import recordings_named_in
from parakeet_cli.system.atomic import replacing
from parakeet_cli.system.identity import FileId, sha256_of
from parakeet_cli.system.paths import fitted, hide

FOLDER, SUFFIX = ".parakeet", ".record"
# The roles of inputs: a recording or the sides of a conversation; a saved transcript; and the two files of `align`.
RECORDING, TRANSCRIPT, ALIGNED = "recording", "transcript", "aligned"
_VERSION = 2


class OutputRecord(NamedTuple):
    inputs: dict[str, list[FileId]]  # by role
    sha256: str = ""  # of the output as it was written; without it, the output counts as edited
    options: str = ""  # a hash of those that affect the text
    part: str = ""  # of the recording, unless it was transcribed whole
    has_corrections: bool = False  # it was made from a text that someone had written or corrected
    lineage: str = ""  # stays while the output is corrected or brought up to date, but not if it is deleted


def read_record(output: Path) -> OutputRecord | None:
    """Return the output's record, or None if it is absent or malformed. JSON without one supplies its own."""
    for read in (_stored, _from_version_1):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return _checked(read(output))
    recordings = file_ids_of(recordings_named_in(output))
    return OutputRecord({RECORDING: recordings}) if recordings else None


def file_ids_of(recordings: Iterable[RecordingId]) -> list[FileId]:
    """Turn the recordings that a transcript names into a record's inputs, whose paths are not known."""
    return [FileId("", recording.size, recording.sha256) for recording in recordings]


def write_record(output: Path, *versions: OutputRecord) -> None:
    """Store the record. While an output is being replaced it has two, so that one is true wherever a run stops."""
    stored = []
    for record in versions:
        inputs = {role: [_relative(file, output)._asdict() for file in files] for role, files in record.inputs.items()}
        stored.append(record._asdict() | {"inputs": inputs})
    with replacing(record_path(output)) as file:
        file.write(json.dumps({"version": _VERSION, "records": stored}).encode())
    for old in (_note_path(output), output.with_name(fitted(output.stem, ".source", lead="."))):
        with suppress(OSError):
            old.unlink()  # version 1


def record_path(output: Path) -> Path:
    return output.parent / FOLDER / fitted(output.name, SUFFIX)


def has_stored_record(output: Path) -> bool:
    return os.path.exists(record_path(output)) or os.path.exists(_note_path(output))


@contextmanager
def records_locked(folder: Path) -> Iterator[None]:
    """Keep other runs from judging or writing the outputs of this folder meanwhile."""
    with writing(folder / FOLDER):
        if not (folder / FOLDER).is_dir():
            (folder / FOLDER).mkdir(parents=True, exist_ok=True)
            hide(folder / FOLDER)
            with suppress(OSError):  # whoever may write outputs here must be able to write their records
                shutil.copymode(folder, folder / FOLDER)
        with FileLock(folder / FOLDER / "lock", mode=0o666):
            yield


def _relative(file: FileId, output: Path) -> FileId:
    with suppress(ValueError):  # the path is unknown, or is on another drive
        return file._replace(path=Path(os.path.relpath(file.path, output.parent)).as_posix())
    return file


def _stored(output: Path) -> OutputRecord:
    stored = json.loads(record_path(output).read_bytes())
    if stored["version"] != _VERSION:
        raise ValueError("another version")
    fields, *newer = stored["records"]
    if newer and newer[0]["sha256"] == sha256_of(output):
        fields = newer[0]

    def absolute(file: FileId) -> FileId:
        return file._replace(path=file.path and os.path.abspath(output.parent / file.path))

    inputs = {role: [absolute(FileId(**file)) for file in files] for role, files in fields["inputs"].items()}
    return OutputRecord(**fields | {"inputs": inputs})


def _from_version_1(output: Path) -> OutputRecord:
    """Convert a `.made` file of version 1, which has the size and hash of each input, but no paths."""
    note: dict[str, Any] = json.loads(_note_path(output).read_bytes())
    roles = {"transcript": TRANSCRIPT, "clock": ALIGNED, "text": ALIGNED}
    inputs: dict[str, list[FileId]] = {}
    for role, (size, _, sha256) in note["sources"].items():
        lineage = {"transcript": sha256, "text": "text"}.get(role, "")
        inputs.setdefault(roles.get(role, RECORDING), []).append(FileId("", size, sha256, lineage=lineage))
    has_corrections = RECORDING not in inputs
    if RECORDING in inputs and TRANSCRIPT in inputs and output.suffix != ".json":  # that is the JSON beside it
        saved = read_record(output.with_suffix(".json")) or OutputRecord({})
        (transcript,) = inputs[TRANSCRIPT]
        has_corrections = transcript.sha256 != saved.sha256
        inputs[TRANSCRIPT] = [transcript._replace(lineage=saved.lineage or transcript.sha256)]
    return OutputRecord(inputs, note["output"], note["options"], "", has_corrections, lineage=note["output"])


def _note_path(output: Path) -> Path:
    return output.with_name(fitted(output.name, ".made", lead="."))


def _checked(record: OutputRecord) -> OutputRecord:
    files = [file for files in record.inputs.values() for file in files]
    for item, model in [(record, OutputRecord({})), *((file, FileId("", 0, "")) for file in files)]:
        if list(map(type, item)) != list(map(type, model)):
            raise TypeError("a field has the wrong type")
    return record
