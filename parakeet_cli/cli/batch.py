"""Seeing a batch through: its progress, messages and exit status."""

import logging
import math
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial

from parakeet_cli.audio.decode.reader import name_of
from parakeet_cli.batch.sharing import process_count, run_in_processes
from parakeet_cli.batch.task import Task, TaskResult, open_task, run_tasks
from parakeet_cli.cli import console, signals
from parakeet_cli.cli.gaps import warn_of_marks
from parakeet_cli.engine.loading import Store, load_engine, prepare_model
from parakeet_cli.errors import ExitCode, ParakeetError
from parakeet_cli.options import ModelChoice
from parakeet_cli.units import whole_clock

_NAMED_FAILURES = 10
_log = logging.getLogger(__name__)


def report(results: Generator[TaskResult, None, None], skipped: int, verb: str = "transcribed") -> ExitCode:
    """Tell the user of each result as it comes. The status is that of the gravest failure."""
    done, failed, status = 0, [], ExitCode.OK
    with closing(results):
        for result in results:
            if result.notice:
                _log.warning("%s: %s", name_of(result.source), result.notice)
            warn_of_marks(result.marks, name_of(result.source))
            if result.error:
                console.show_error(result.error)
                failed.append(name_of(result.source))
                status = max(status, result.error.exit_code)
            else:
                done += 1
    summary = f"{done} {verb}" + f", {skipped} already done" * bool(skipped)
    if failed and done + skipped + len(failed) > 1:
        names = ", ".join(failed[:_NAMED_FAILURES]) + " and more" * (len(failed) > _NAMED_FAILURES)
        _log.error("%s, %d failed: %s", summary, len(failed), names)
    elif skipped or done > 1:
        _log.info("%s", summary)
    return status


def run_here(tasks: Sequence[Task], choice: ModelChoice, store: Store | None) -> Generator[TaskResult, None, None]:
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


def run_on_cluster(
    address: str, tasks: Sequence[Task], choice: ModelChoice, store: Store | None
) -> Generator[TaskResult, None, None]:
    from parakeet_cli.batch.cluster.client import run_on_workers

    return _counted(run_on_workers(address, tasks, choice, store), len(tasks))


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
