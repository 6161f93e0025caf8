"""Putting a task's finished texts on disk, with their records and markers."""

import hashlib
import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from parakeet_cli.batch.naming import numbered_names
from parakeet_cli.batch.task import Task
from parakeet_cli.errors import InputError, OutputError, writing
from parakeet_cli.outputs.records import (
    RECORDING,
    TRANSCRIPT,
    OutputRecord,
    has_stored_record,
    read_record,
    records_locked,
    write_record,
)
from parakeet_cli.outputs.status import Inputs, Status, is_edited, marker_of, status_of, transcript_record
from parakeet_cli.system.atomic import replacing
from parakeet_cli.system.identity import sha256_of
from parakeet_cli.system.paths import hide

Content = bytes | Callable[[BinaryIO], None]  # a video is too large to hold, so a function writes it


def save_outputs(task: Task, texts: Mapping[str, Content], is_whole: bool) -> str | None:
    """Save the text of each format. If their name is taken they get a numbered one, and the result says so.

    The outputs are judged again here, since anything may have happened to them during the work.
    """
    settings = task.settings
    planned = {kind: path for kind, path in task.outputs.items() if path and kind in texts}
    if not planned:
        return None
    files = [settings.folder / path for path in planned.values()]
    is_wanted = task.is_in_folder or settings.skip_existing or not is_whole
    keeps_records = any(map(has_stored_record, files)) or (is_wanted and bool(task.inputs.files))
    with records_locked(files[0].parent) if keeps_records else nullcontext():
        names, statuses = _free_names(task, planned, texts)
        record = _record_for(task) if keeps_records else None
        for kind in sorted(names, key=lambda kind: kind != "json"):  # the others' records refer to the JSON
            path = settings.folder / names[kind]
            if statuses[kind] is Status.CURRENT:
                continue
            with writing(path):
                is_outdated, text = statuses[kind] is Status.OUTDATED, texts[kind]
                loses_text = is_outdated and isinstance(text, bytes) and len(text) < path.stat().st_size
                if is_whole or settings.overwrite or not loses_text:
                    _save(task, path, text, record, is_whole)
            if record and kind == "json" and task.role == RECORDING:  # a correction to it outdates the other formats
                saved = Inputs(TRANSCRIPT, [path]).identified()
                record = record._replace(inputs=record.inputs | {TRANSCRIPT: list(saved.files)})
    return _notice_of_new_name(task, names) if Status.MISSING in statuses.values() else None


def _free_names(
    task: Task, planned: Mapping[str, Path], texts: Mapping[str, Content]
) -> tuple[Mapping[str, Path], dict[str, Status]]:
    """Return the planned names or, if one has been taken, the first free numbered ones, with their statuses."""
    numbered = numbered_names({kind: task.names[0][kind] for kind in planned})
    names = planned
    while True:
        statuses = {kind: _status(task, task.settings.folder / path, texts[kind]) for kind, path in names.items()}
        if Status.TAKEN not in statuses.values():
            return names, statuses
        names = next(numbered)


def _notice_of_new_name(task: Task, names: Mapping[str, Path]) -> str | None:
    """Say where the text is, if it got a numbered name. Without `skip_existing`, that is an error."""
    kind = next(iter(names))
    if any(names[kind] == own[kind] for own in task.names):
        return None
    usual = task.names[0][kind]
    if not task.settings.skip_existing:
        raise OutputError(f"{usual} exists now, so the new text is in {names[kind]}; keep the one that you want")
    taken = next((path for path in task.names[0].values() if os.path.exists(task.settings.folder / path)), usual)
    return f"{taken} belongs to another text, which stays; the new one is in {', '.join(map(str, names.values()))}"


def amend(path: Path, data: bytes, sha256_before: str) -> None:
    """Change a file in place, as `voices apply` does. If it counted as unedited, it still does."""
    keeps_record = has_stored_record(path)
    with records_locked(path.parent) if keeps_record else nullcontext():
        if sha256_of(path) != sha256_before:
            raise InputError(f"{path} was changed meanwhile; run this again")
        record = read_record(path) if keeps_record else None
        _put(path, data, None if is_edited(path, record) else record, [])


def _status(task: Task, path: Path, data: Content) -> Status:
    """Return what saving has to go by, where an output of unknown origin counts as taken."""
    if not os.path.isfile(path):
        return Status.MISSING
    if task.settings.overwrite:
        return Status.OUTDATED
    statuses = [status_of(path, inputs) for inputs in task.all_inputs] if task.settings.skip_existing else []
    for status in (Status.OUTDATED, Status.CURRENT):
        if status in statuses:
            return status
    if task.settings.skip_existing or not isinstance(data, bytes):
        return Status.TAKEN
    is_repeated = sha256_of(path) == hashlib.sha256(data).hexdigest()
    return Status.CURRENT if is_repeated else Status.TAKEN  # a cluster may run a task twice


def _record_for(task: Task) -> OutputRecord:
    inputs = {own.role: list(own.files) for own in task.all_inputs if own.files}
    read = task.all_inputs[-1]
    if read.role == RECORDING or not read.files:
        return OutputRecord(inputs, options=task.settings.fingerprint, part=read.part)
    # An output that is made from a text is of that text's recording too.
    source = read.files[0]
    origin = transcript_record(read.paths[0]) if source.lineage else OutputRecord({RECORDING: [source]})
    origin = origin or OutputRecord({})
    is_as_transcribed = read.role == TRANSCRIPT and origin.sha256 == source.sha256 and not origin.has_corrections
    inputs.setdefault(RECORDING, origin.inputs.get(RECORDING, []))
    return OutputRecord(inputs, "", task.settings.fingerprint, origin.part, has_corrections=not is_as_transcribed)


def _save(task: Task, path: Path, data: Content, record: OutputRecord | None, is_whole: bool) -> None:
    if record:
        old = read_record(path) if status_of(path, task.inputs) >= Status.OUTDATED else None
        lineage = old.lineage if old and not is_edited(path, old) else secrets.token_hex(16)
        record = record._replace(lineage=lineage)
    if not is_whole:
        path.parent.mkdir(parents=True, exist_ok=True)
        marker_of(path).touch()
        hide(marker_of(path))
    sources = [Path(file.path) for inputs in task.all_inputs for file in inputs.files]
    _put(path, data, record, [*sources, *filter(None, [task.video])])
    if is_whole:
        marker_of(path).unlink(missing_ok=True)


def _put(path: Path, data: Content, record: OutputRecord | None, sources: list[Path]) -> None:
    """Write the record and then the output, so that a run that stops between them leaves no output without one."""
    old = (read_record(path) or OutputRecord({})) if record and os.path.isfile(path) else None
    with replacing(path, sources) as file:
        if isinstance(data, bytes):
            file.write(data)
        else:
            data(file)
        if record:
            file.flush()
            record = record._replace(sha256=sha256_of(Path(file.name)))
            write_record(path, *([old] if old else []), record)
    if record and old:
        write_record(path, record)
