"""Planning a batch before any work: which outputs are still to be made, under which name, and whether they can be."""

import logging
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from parakeet_cli.batch.naming import numbered_names
from parakeet_cli.batch.task import Settings, Task
from parakeet_cli.errors import InputError, NoTranscriptError, OutputError, UsageError
from parakeet_cli.formats.read import read_transcripts
from parakeet_cli.formats.style import FORMATS, VIDEO_FORMATS
from parakeet_cli.outputs import records
from parakeet_cli.outputs.records import RECORDING, TRANSCRIPT, OutputRecord, read_record
from parakeet_cli.outputs.status import (
    Inputs,
    Status,
    check_writable,
    inode_of,
    is_edited,
    is_incomplete,
    refuse_existing,
    refuse_input,
    status_of,
    transcript_record,
)
from parakeet_cli.system.atomic import remove_leftovers
from parakeet_cli.system.identity import have_same_content
from parakeet_cli.system.paths import is_stream, name_on_any_disk

_log = logging.getLogger(__name__)


def still_to_do(
    tasks: Sequence[Task], settings: Settings, also_read: Sequence[Path], failed: dict[Path, OutputError] | None = None
) -> list[Task]:
    """Return the tasks without the outputs that are done.

    If an output must not or cannot be written, the error is raised, or is put in `failed` if that is given.
    """
    if settings.overwrite and settings.skip_existing:
        raise UsageError("give --overwrite or --skip-existing, not both")
    if len(tasks) > 1 and None in tasks[0].outputs.values():
        settings = replace(settings, shares_stdout=True)
    inputs = set(map(inode_of, [*also_read, *(path for task in tasks for path in (task.source, *task.others))]))
    planner, remaining = _Planner(), []
    for task in tasks:
        try:
            task = planner.plan(replace(task, settings=settings), inputs)
            remaining += [task] if task.outputs else []
        except OutputError as error:
            if failed is None:
                raise
            failed[task.source] = error
    if unknown := planner.unknown:
        message = "%d output(s) do not say what they were made from, such as %s; they count as done"
        _log.warning(message, len(unknown), unknown[0])
    return remaining


class _Planner:
    def __init__(self) -> None:
        self._listing, self._clear = cache(_outputs_by_stem), cache(_clear)
        self._writable: set[Path] = set()
        self._claimed: set[Path] = set()  # by earlier tasks, since two copies of a recording would fit the same name
        self.unknown: list[Path] = []

    def plan(self, task: Task, inputs: Collection[tuple[int, int] | None]) -> Task:
        if not task.names or any(map(is_stream, task.names[0].values())):
            return task
        settings = task.settings
        paths = task.names[0]
        statuses = dict[Path, Status]()
        self._clear(next(iter(paths.values())).parent)
        if settings.skip_existing or len(task.names) > 1:
            paths, statuses = self._best_name(task)
        self._claimed.update(paths.values())
        for path in paths.values():
            refuse_input(path, inputs)
            if not settings.skip_existing:
                refuse_existing(path, settings.overwrite, "--overwrite, or --skip-existing to resume")
        task = replace(task, outputs=dict(paths))
        if settings.skip_existing:
            task = self._unfinished(task, paths, statuses)
        _check_video(task)
        check_writable(filter(None, task.outputs.values()), self._writable)
        return task

    def _best_name(self, task: Task) -> tuple[Mapping[str, Path], dict[Path, Status]]:
        """Choose the name under which this input's outputs already are, or else the first that is free."""
        best_claim = (Status.TAKEN, 0)
        chosen = task.names[0], dict[Path, Status]()
        for paths in self._candidate_names(task):
            # The other formats count too, so that one name never stands for two recordings.
            others = self._namesakes(paths) if task.role == RECORDING else []
            statuses = {path: status_of(path, task.inputs) for path in {*paths.values(), *others}}
            claim = _claim_to(paths, statuses, is_usual_name=paths is task.names[0])
            if claim > best_claim:
                best_claim, chosen = claim, (paths, statuses)
        return chosen

    def _candidate_names(self, task: Task) -> list[Mapping[str, Path]]:
        """List the task's own names and, with `skip_existing`, the numbered ones up to the first unused one."""
        names = list(task.names)
        if task.settings.skip_existing:
            for numbered in numbered_names(names[0]):
                names.append(numbered)
                is_used = self._namesakes(numbered) or any(map(os.path.exists, numbered.values()))
                if not is_used and self._claimed.isdisjoint(numbered.values()):
                    break
        return [paths for paths in names if self._claimed.isdisjoint(paths.values())]

    def _namesakes(self, paths: Mapping[str, Path]) -> list[Path]:
        """List the outputs of any format that have this name, or had it and have left their record."""
        return [
            other
            for path in paths.values()
            for other in self._listing(path.parent).get(name_on_any_disk(path.stem), [])
        ]

    def _unfinished(self, task: Task, paths: Mapping[str, Path], statuses: dict[Path, Status]) -> Task:
        """Keep the outputs that are missing or outdated. Those of a recording may come from the JSON beside them."""
        done = [path for path in paths.values() if statuses[path] in (Status.CURRENT, Status.UNKNOWN)]
        saved = paths.get("json") or next(iter(paths.values())).with_suffix(".json")
        behind: list[Path] = []
        if task.role == RECORDING and task.inputs.are_files and statuses.get(saved) in (Status.CURRENT, Status.UNKNOWN):
            from_json = Inputs(TRANSCRIPT, [saved])
            behind = [path for path in done if path != saved and status_of(path, from_json) is Status.OUTDATED]
            if behind or (len(done) < len(paths) and _can_stand_in(saved, task)):
                task = replace(task, saved_json=saved)
        for path in done:
            self.unknown += [path] if read_record(path) is None else []
            _renew_record(path, task.inputs)
            if is_incomplete(path):
                _log.warning("%s is from a damaged recording, but has been edited; only `overwrite` replaces it", path)
        return replace(task, outputs={kind: path for kind, path in paths.items() if path in behind or path not in done})


def _claim_to(paths: Mapping[str, Path], statuses: dict[Path, Status], is_usual_name: bool) -> tuple[Status, int]:
    """Rate a task's claim to a name: by its best status, and then by how many of the outputs are up to date."""
    own = [statuses[path] for path in paths.values()]
    belongs_to_another = Status.TAKEN in statuses.values() and Status.CURRENT not in statuses.values()
    if Status.TAKEN in own or belongs_to_another or (Status.UNKNOWN in own and not is_usual_name):
        return Status.TAKEN, 0
    known = [status for status in statuses.values() if status is not Status.UNKNOWN]
    return max([*own, *known]), own.count(Status.CURRENT)


def _check_video(task: Task) -> None:
    """Refuse a video output now if its streams could not be copied later."""
    for kind in task.outputs.keys() & VIDEO_FORMATS:
        from parakeet_cli.video.muxing import check_streams

        if not task.video:
            fix = "give `video`" if task.role != RECORDING else "give one video file, and not a pipe or a conversation"
            raise UsageError(f"{task.outputs[kind]} needs a video to copy; {fix}")
        check_streams(task.video, kind)


def _clear(folder: Path) -> None:
    remove_leftovers(folder)
    remove_leftovers(folder / records.FOLDER)


def _outputs_by_stem(folder: Path) -> dict[str, list[Path]]:
    names: set[str] = set()
    for place in (folder, folder / records.FOLDER):
        with suppress(OSError):
            names.update(name.removesuffix(records.SUFFIX) for name in os.listdir(place))
    listing: dict[str, list[Path]] = {}
    for stem, suffix in map(os.path.splitext, names):
        if suffix[1:].lower() in FORMATS:
            listing.setdefault(name_on_any_disk(stem), []).append(folder / (stem + suffix))
    return listing


def _can_stand_in(saved: Path, task: Task) -> bool:
    """Return True if other formats should come from this JSON, and not from the model."""
    if (record := transcript_record(saved)) and (named := record.inputs.get(RECORDING)):
        is_same = have_same_content(named, task.inputs.identified(named).files)
        return is_same and (record.options == task.settings.fingerprint or is_edited(saved, record))
    try:
        return [Path(one.file or "").name for one in read_transcripts(saved, warn=False)] == [task.source.name]
    except InputError as error:
        return not isinstance(error, NoTranscriptError)  # a slip in a correction has to be reported


def _renew_record(output: Path, inputs: Inputs) -> None:
    """Store the inputs' present paths and times, so that they need not be hashed again."""
    record = read_record(output) or OutputRecord({})
    before = record.inputs.get(inputs.role, [])
    if now := list(inputs.identified(before).files):
        is_same = not before or have_same_content(before, now)
        if is_same and now != before:
            with suppress(OutputError), records.records_locked(output.parent):  # the folder may be read-only
                if (read_record(output) or OutputRecord({})) == record:
                    records.write_record(output, record._replace(inputs=record.inputs | {inputs.role: now}))
