"""Seeing a batch through: its progress, messages and exit status."""

import logging
import math
import os
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from parakeet_cli.audio.decode.reader import name_of
from parakeet_cli.batch.plan import name_outputs, still_to_do
from parakeet_cli.batch.rendering import render_missing
from parakeet_cli.batch.running import run_tasks
from parakeet_cli.batch.sharing import process_count, run_in_processes
from parakeet_cli.batch.sources import RECORDING, TRANSCRIPT, sources_at
from parakeet_cli.batch.task import Settings, Task, TaskResult, open_task
from parakeet_cli.batch.watching import settled_in
from parakeet_cli.cli import console, signals
from parakeet_cli.cli.gaps import warn_of_marks
from parakeet_cli.engine.loading import Store, load_engine, prepare_model
from parakeet_cli.errors import ExitCode, OutputError, ParakeetError
from parakeet_cli.options import ModelChoice
from parakeet_cli.speakers.store import with_stored_voices
from parakeet_cli.units import whole_clock

_NAMED_FAILURES = 10
_FAILED_WRITES = 2  # in a row, after which the fault is taken to be the disk's
_log = logging.getLogger(__name__)


def report(results: Generator[TaskResult, None, None], skipped: int = 0, verb: str = "transcribed") -> ExitCode:
    """Tell the user of each result as it comes. The status is that of the gravest failure."""
    done, failed, status, failed_writes = 0, [], ExitCode.OK, 0
    with closing(results):
        for result in results:
            if result.notice:
                _log.warning("%s: %s", name_of(result.source), result.notice)
            warn_of_marks(result.losses, name_of(result.source))
            if result.error:
                console.show_error(result.error)
                failed.append(name_of(result.source))
                status = max(status, result.error.exit_code)
            else:
                done += 1
            failed_writes = failed_writes + 1 if isinstance(result.error, OutputError) else 0
            if failed_writes == _FAILED_WRITES:
                _log.error(
                    "stopped, since %d outputs in a row could not be written; mend that, and give `skip_existing`",
                    failed_writes,
                )
                break
    summary = f"{done} {verb}" + f", {skipped} already done" * bool(skipped)
    if failed and done + skipped + len(failed) > 1:
        names = ", ".join(failed[:_NAMED_FAILURES]) + " and more" * (len(failed) > _NAMED_FAILURES)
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
        """`sides` are the rest of one conversation."""
        others = {f"side {number}": path for number, path in enumerate(sides, 2)}
        return [
            replace(task, others=tuple(sides), made_from=sources_at({RECORDING: task.source, **others}))
            for task in name_outputs(self.paths, recordings, self.formats, self.output)
        ]

    def planned(self, named: Sequence[Task]) -> list[Task]:
        settings, options = self.settings, self.settings.options
        has_names = named[0].others or settings.selection.split_tracks or settings.style.names_channels
        if "rttm" in named[0].outputs and not has_names:
            options = replace(options, speakers=True)
        return still_to_do(named, replace(settings, options=with_stored_voices(options)), self.also_read)

    def results(self, tasks: Sequence[Task], cluster: str | None) -> Generator[TaskResult, None, None]:
        yield from (render_missing(task, console.write) for task in tasks if TRANSCRIPT in task.made_from)
        tasks = [task for task in tasks if TRANSCRIPT not in task.made_from]
        if cluster is None:
            yield from _run_here(tasks, self.choice, self.store)
        else:
            from parakeet_cli.batch.cluster.client import run_on_workers

            yield from _counted(run_on_workers(cluster, tasks, self.choice, self.store), len(tasks))

    def watched(self) -> Generator[TaskResult, None, None]:
        """Until it is stopped. Outputs that are done are left alone, unless they are to be overwritten."""
        self.output = self.output if self.output in (None, "-") else os.path.join(self.output or ".", "")
        is_stdout = self.output in (None, "-")
        self.settings = replace(self.settings, skip_existing=not self.settings.overwrite, shares_stdout=is_stdout)
        self.planned(self.named([self.paths[0] / "1", self.paths[0] / "2"]))  # a wrong format or folder is refused now
        prepared = prepare_model(self.choice, with_stored_voices(self.settings.options), self.store)
        with signals.dying_at_once():
            engine = load_engine(prepared)
        _log.info("watching %s; Ctrl-C stops", ", ".join(map(str, self.paths)))
        position = 0
        for ready, present in settled_in(self.paths):
            tasks: list[Task] = []
            for task in (task for task in self.named(present) if task.source in ready):
                try:
                    tasks += self.planned([task])
                except OutputError as error:
                    yield TaskResult(task.source, error=error)
            for is_saved, alike in groupby(tasks, key=lambda task: TRANSCRIPT in task.made_from):
                run = list(alike)
                progress = partial(show_progress, run, 0)
                for result in (
                    self.results(run, None)
                    if is_saved
                    else run_tasks(engine, run, console.write, progress, None, position)
                ):
                    yield result
                    position += not result.error
                    if not result.error:
                        _log.info("%s is done", result.source)
            console.clear_status()


def _run_here(tasks: Sequence[Task], choice: ModelChoice, store: Store | None) -> Generator[TaskResult, None, None]:
    """No model is fetched or loaded until a recording has opened."""
    for first, task in enumerate(tasks):
        try:
            opened = open_task(task)
        except ParakeetError as error:
            yield TaskResult(task.source, error=error)
            continue

        seconds = (opened.duration or math.inf) if task is tasks[-1] else math.inf
        prepared = prepare_model(choice, task.settings.options, store)
        if (count := process_count(prepared, tasks[first:])) > 1:
            opened.close()
            _log.debug("running in %d processes", count)
            yield from _counted(run_in_processes(prepared, tasks[first:], count), len(tasks) - first)
            return
        with signals.dying_at_once():
            engine = load_engine(prepared, seconds)
        began = time.perf_counter()
        yield from run_tasks(engine, tasks[first:], console.write, partial(show_progress, tasks, first), opened)
        _log.debug("transcribed in %.1f s", time.perf_counter() - began)
        return


def _counted(results: Generator[TaskResult, None, None], total: int) -> Generator[TaskResult, None, None]:
    """Results that come from other processes."""
    console.show_bar("starting", 0, total, f"0 / {total}")
    with closing(results):
        for done, result in enumerate(results, 1):
            if result.stdout:
                console.write(result.stdout)
            console.show_bar(result.source.name, done, total, f"{done} / {total}")
            yield result


def show_progress(tasks: Sequence[Task], first: int, index: int, done: float, duration: float | None) -> None:
    """Of the task that is `index` places after the `first`."""
    task = tasks[first + index]
    label = f"{first + index + 1}/{len(tasks)} " * (len(tasks) > 1) + task.source.name
    times = (task.settings.selection.start + seconds for seconds in (done, duration) if seconds is not None)
    console.show_bar(label, done, duration, " / ".join(map(whole_clock, times)))
