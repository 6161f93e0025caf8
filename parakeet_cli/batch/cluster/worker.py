"""What runs on a worker: one model for the process, and one task at a time on each of its threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import get_client, get_worker

from parakeet_cli.batch.task import Task, TaskResult, run_task
from parakeet_cli.cpu import usable_cores
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.engine.loading import Store, load_engine, prepare_model
from parakeet_cli.errors import InputError, OutputError
from parakeet_cli.models.interface import CancelledError
from parakeet_cli.options import ModelChoice

MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Run:
    """What the tasks of one command share."""

    id: str
    choice: ModelChoice
    store: Store | None
    source: Path  # one that the client can see
    probe: Path | None  # a file that the client has made among the outputs


def check_disk(run: Run) -> None:
    advice = "put them on a disk that every worker has, under the same path"
    if not os.path.isfile(run.source):
        raise InputError(f"cannot see the inputs, such as {run.source}; {advice}")
    if run.probe and not (os.path.isfile(run.probe) and os.access(run.probe.parent, os.W_OK)):
        raise OutputError(f"cannot see or write the outputs in {run.probe.parent}; {advice}")


class _Process:
    """The model, and who is using it."""

    def __init__(self) -> None:
        self._loading, self._changed = threading.Lock(), threading.Condition()
        self._loaded: tuple[str, Engine] | None = None
        self._running = self._alone = 0

    def engine(self, run: Run, task: Task) -> Engine:
        choice = replace(run.choice, threads=run.choice.threads or min(get_worker().state.nthreads, usable_cores()))
        with self._loading:
            if not self._loaded or self._loaded[0] != repr((choice, run.store)):
                self._loaded = None  # frees the old one first
                engine = load_engine(prepare_model(choice, task.settings.options, run.store))
                self._loaded = repr((choice, run.store)), engine
            return self._loaded[1]

    @contextmanager
    def turn(self, alone: bool) -> Iterator[None]:
        with self._changed:
            self._alone += alone
            self._changed.wait_for(lambda: not (self._running if alone else self._alone))
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._alone, self._running = self._alone - alone, self._running - 1
                self._changed.notify_all()


_process = _Process()


def work(run: Run, task: Task, index: int) -> TaskResult:
    """Dask blames a worker's death on every task that it held, so attempts are counted here, as they start.

    A second attempt has the process to itself, so that no file fails for its neighbour's fault.
    """
    check_disk(run)
    worker, client, counter = get_worker(), get_client(), [run.id, str(index)]
    state = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(*_: object) -> None:
        if state.state == "cancelled":
            raise CancelledError

    attempts = client.get_metadata(counter, 0)
    if attempts >= MAX_ATTEMPTS:
        return killer(task)
    engine = _process.engine(run, task)
    with _process.turn(alone=attempts > 0):
        client.set_metadata(counter, attempts + 1)
        try:
            return run_task(engine, task, stop_if_cancelled, position=index)
        except CancelledError:
            return TaskResult(task.source, error=InputError(f"{task.source} was cancelled"))


def killer(task: Task) -> TaskResult:
    message = f"{task.source}: its worker died {MAX_ATTEMPTS} times; check the workers' memory and time limits"
    return TaskResult(task.source, error=InputError(message))
