"""Running a batch for a command, with its progress, messages and exit status."""

import logging
import math
import os
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from parakeet_cli.audio.decode.reader import name_of
from parakeet_cli.batch.naming import name_outputs
from parakeet_cli.batch.plan import still_to_do
from parakeet_cli.batch.rendering import render_missing
from parakeet_cli.batch.running import run_tasks
from parakeet_cli.batch.sharing import process_count, run_in_processes
from parakeet_cli.batch.task import Settings, Task, TaskResult, open_task
from parakeet_cli.batch.watching import Watcher
from parakeet_cli.cli import console, signals
from parakeet_cli.engine.loading import Engine, Store, load_engine, prepare_model
from parakeet_cli.errors import ExitCode, OutputError, ParakeetError
from parakeet_cli.options import ModelChoice
from parakeet_cli.speakers.names import with_stored_voices
from parakeet_cli.text.glossary import load_glossary
from parakeet_cli.transcript.losses import warn_of_losses
from parakeet_cli.units import whole_clock

_NAMED_FAILURES = 10
_FAILED_WRITES = 2  # in a row, after which the fault is taken to be the disk's
_log = logging.getLogger(__name__)


def report(results: Generator[TaskResult, None, None], skipped: int = 0, action: str = "transcribed") -> ExitCode:
    """Show each result as it comes, and return the exit status of the worst failure."""
    done, failed, status, failed_writes = 0, [], ExitCode.OK, 0
    with closing(results):
        for result in results:
            _show(result)
            if result.error:
                failed.append(name_of(result.source))
                status = max(status, result.error.exit_code)
            else:
                done += 1
            failed_writes = failed_writes + 1 if isinstance(result.error, OutputError) else 0
            if failed_writes == _FAILED_WRITES:
                _log.error(
                    "stopped, since %d outputs in a row could not be written; fix that, and give `skip_existing`",
                    failed_writes,
                )
                break
    summary = f"{done} {action}" + (f", {skipped} already done" if skipped else "")
    if failed and done + skipped + len(failed) > 1:
        names = ", ".join(failed[:_NAMED_FAILURES]) + (" and more" if len(failed) > _NAMED_FAILURES else "")
        _log.error("%s, %d failed: %s", summary, len(failed), names)
    elif skipped or done > 1:
        _log.info("%s", summary)
    return status


@dataclass
class Batch:
    """What one `transcribe` command was asked to do."""

    paths: Sequence[Path]
    formats: Sequence[str]
    output: str | None
    settings: Settings
    also_read: Sequence[Path]
    choice: ModelChoice
    store: Store | None

    def named(self, recordings: Sequence[Path], sides: Sequence[Path] = ()) -> list[Task]:
        """Make a task for each recording. `sides` are the other files of a conversation."""
        tasks = name_outputs(self.paths, recordings, self.formats, self.output)
        return [replace(task, others=tuple(sides)) for task in tasks]

    def planned(self, named: Sequence[Task], failed: dict[Path, OutputError] | None = None) -> list[Task]:
        settings, options = self.settings, self.settings.options
        has_names = named[0].others or settings.selection.split_tracks or settings.style.names_channels
        if "rttm" in named[0].outputs and not has_names:
            options = replace(options, speakers=True)
        options = replace(options, glossary=load_glossary(options.glossary))  # which a cluster's workers cannot read
        return still_to_do(named, replace(settings, options=with_stored_voices(options)), self.also_read, failed)

    def results(self, tasks: Sequence[Task], cluster: str | None) -> Generator[TaskResult, None, None]:
        yield from _from_saved_json(tasks)
        tasks = [task for task in tasks if not task.saved_json]
        if cluster is None:
            yield from _run_here(tasks, self.choice, self.store)
        else:
            from parakeet_cli.batch.cluster.client import run_on_workers

            yield from _counted(run_on_workers(cluster, tasks, self.choice, self.store), len(tasks))

    def watch(self) -> None:
        """Transcribe what appears in the folders, until the program is stopped. No file's failure ends that."""
        is_stdout = self.output in (None, "-")
        self.output = self.output if is_stdout else os.path.join(self.output or ".", "")
        self.settings = replace(self.settings, skip_existing=not self.settings.overwrite, shares_stdout=is_stdout)
        self.planned(self.named([self.paths[0] / "1", self.paths[0] / "2"]))  # a wrong format or folder is refused now
        prepared = prepare_model(self.choice, with_stored_voices(self.settings.options), self.store)
        with signals.dying_at_once():
            engine = load_engine(prepared)
        _log.info("watching %s; Ctrl-C stops", ", ".join(map(str, self.paths)))
        watcher, written = Watcher(self.paths), 0
        for ready, present in watcher:
            for result in self._run_ready(engine, ready, present, written):
                if not result.is_worth_retrying or watcher.retry(result.source, str(result.error)):
                    _show(result)
                if not result.error:
                    written += 1
                    _log.info("%s is done", result.source)
            console.clear_status()

    def _run_ready(self, engine: Engine, ready: set[Path], present: list[Path], written: int) -> Iterator[TaskResult]:
        """Run the recordings that are `ready`. The names of their outputs depend on all that are `present`."""
        failed: dict[Path, OutputError] = {}
        tasks = self.planned([task for task in self.named(present) if task.source in ready], failed)
        yield from (TaskResult(source, error=error) for source, error in failed.items())
        yield from _from_saved_json(tasks)
        tasks = [task for task in tasks if not task.saved_json]
        yield from run_tasks(engine, tasks, console.write, partial(show_progress, tasks, 0), None, written)


def _show(result: TaskResult) -> None:
    for notice in filter(None, result.notices):
        _log.warning("%s: %s", name_of(result.source), notice)
    warn_of_losses(result.losses, name_of(result.source))
    if result.error:
        console.show_error(result.error)


def _from_saved_json(tasks: Sequence[Task]) -> Iterator[TaskResult]:
    return (render_missing(task, task.saved_json, console.write) for task in tasks if task.saved_json)


def _run_here(tasks: Sequence[Task], choice: ModelChoice, store: Store | None) -> Generator[TaskResult, None, None]:
    """Run the tasks on this machine. No model is fetched or loaded until a recording has opened."""
    for first, task in enumerate(map(Task.with_identities, tasks)):
        try:
            opened = open_task(task)
        except ParakeetError as error:
            yield TaskResult(task.source, error=error)
            continue

        seconds = (opened.duration or math.inf) if first == len(tasks) - 1 else math.inf
        prepared = prepare_model(choice, task.settings.options, store)
        if (count := process_count(prepared, tasks[first:])) > 1:
            opened.close()
            _log.debug("running in %d processes", count)
            yield from _counted(run_in_processes(prepared, tasks[first:], count), len(tasks) - first)
            return
        with signals.dying_at_once():
            engine = load_engine(prepared, seconds)
        began = time.perf_counter()
        rest = [task, *tasks[first + 1 :]]
        yield from run_tasks(engine, rest, console.write, partial(show_progress, tasks, first), opened)
        _log.debug("transcribed in %.1f s", time.perf_counter() - began)
        return


def _counted(results: Generator[TaskResult, None, None], total: int) -> Generator[TaskResult, None, None]:
    """Show a count of the results that come from other processes, and print their text."""
    console.show_bar("starting", 0, total, f"0 / {total}")
    with closing(results):
        for done, result in enumerate(results, 1):
            if result.stdout:
                console.write(result.stdout)
            console.show_bar(result.source.name, done, total, f"{done} / {total}")
            yield result


def show_progress(tasks: Sequence[Task], first: int, index: int, done: float, duration: float | None) -> None:
    """Show the progress of the task that is `index` places after the `first`."""
    task = tasks[first + index]
    label = (f"{first + index + 1}/{len(tasks)} " if len(tasks) > 1 else "") + task.source.name
    times = (task.settings.selection.start + seconds for seconds in (done, duration) if seconds is not None)
    console.show_bar(label, done, duration, " / ".join(map(whole_clock, times)))
