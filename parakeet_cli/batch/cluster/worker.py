"""What runs on a worker: one model for the process, and one task at a time on each of its threads."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import get_client, get_worker

from parakeet_cli.batch.running import run_task
from parakeet_cli.batch.task import Task, TaskResult
from parakeet_cli.cpu import usable_cores
from parakeet_cli.engine.loading import Engine, Store, load_engine, prepare_model
from parakeet_cli.errors import InputError, OutputError
from parakeet_cli.models.interface import CancelledError
from parakeet_cli.options import ModelChoice

MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Order:
    """What the tasks of one command share."""

    id: str
    choice: ModelChoice
    store: Store | None
    source: Path  # one that the client can see
    probe: Path | None  # a file that the client has made among the outputs


def check_disk(order: Order) -> None:
    advice = "put them on a disk that every worker has, under the same path"
    if not os.path.isfile(order.source):
        raise InputError(f"cannot see the inputs, such as {order.source}; {advice}")
    if order.probe and not (os.path.isfile(order.probe) and os.access(order.probe.parent, os.W_OK)):
        raise OutputError(f"cannot see or write the outputs in {order.probe.parent}; {advice}")


class _Process:
    """The model, and who is using it."""

    def __init__(self) -> None:
        self._loading, self._changed = threading.Lock(), threading.Condition()
        self._loaded: tuple[str, Engine] | None = None
        self._running = self._alone = 0

    def engine(self, order: Order, task: Task) -> Engine:
        choice = replace(order.choice, threads=order.choice.threads or min(get_worker().state.nthreads, usable_cores()))
        with self._loading:
            if not self._loaded or self._loaded[0] != repr((choice, order.store)):
                self._loaded = None  # frees the old one first
                engine = load_engine(prepare_model(choice, task.settings.options, order.store))
                self._loaded = repr((choice, order.store)), engine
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


def work(order: Order, task: Task, index: int) -> TaskResult:
    """Dask blames a worker's death on every task that it held, so attempts are counted here, as they start.

    A second attempt has the process to itself, so that no file fails for its neighbour's fault.
    """
    check_disk(order)
    worker, client, counter = get_worker(), get_client(), [order.id, str(index)]
    state = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(*_: object) -> None:
        if state.state == "cancelled":
            raise CancelledError

    attempts = client.get_metadata(counter, 0)
    if attempts >= MAX_ATTEMPTS:
        return killer(task)
    engine = _process.engine(order, task)
    with _process.turn(alone=attempts > 0):
        client.set_metadata(counter, attempts + 1)
        try:
            return run_task(engine, task, stop_if_cancelled, position=index)
        except CancelledError:
            return TaskResult(task.source, error=InputError(f"{task.source} was cancelled"))


def killer(task: Task) -> TaskResult:
    message = f"{task.source}: its worker died {MAX_ATTEMPTS} times; check the workers' memory and time limits"
    return TaskResult(task.source, error=InputError(message))
