"""What runs on a Dask worker, and how it is called. Each process has one model, and each thread runs one task."""

import os
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from distributed import get_client, get_worker

from parakeet_cli.about import __version__
from parakeet_cli.batch.running import run_task
from parakeet_cli.batch.task import Task, TaskResult
from parakeet_cli.engine.loading import Engine, Store, load_engine, prepare_model
from parakeet_cli.errors import InputError, ModelError, OutputError, ParakeetError
from parakeet_cli.models.interface import CancelledError
from parakeet_cli.options import ModelChoice
from parakeet_cli.system.parallel import usable_cores

MAX_ATTEMPTS = 3

Reply = tuple[str, bytes | None]  # the worker's version, and what the call gave if that is ours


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
    """The process's model, and the tasks that are using it."""

    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._changed = threading.Condition()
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
    """Run one task. Attempts are counted as they start, since Dask blames a death on every task that the worker held.

    A second attempt has the process to itself, so that no file fails because of another.
    """
    check_disk(order)
    worker = get_worker()
    client = get_client()
    counter = [order.id, str(index)]
    state = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(*_: object) -> None:
        if state.state == "cancelled":
            raise CancelledError

    attempts = client.get_metadata(counter, 0)
    if attempts >= MAX_ATTEMPTS:
        return failure_after_deaths(task)
    engine = _process.engine(order, task)
    with _process.turn(alone=attempts > 0):
        client.set_metadata(counter, attempts + 1)
        try:
            return run_task(engine, task, stop_if_cancelled, position=index)
        except CancelledError:
            return TaskResult(task.source, error=InputError(f"{task.source} was cancelled"))


def failure_after_deaths(task: Task) -> TaskResult:
    message = f"{task.source}: its worker died {MAX_ATTEMPTS} times; check the workers' memory and time limits"
    return TaskResult(task.source, error=InputError(message))


def remote_call(function: Callable[..., object], *arguments: object) -> Callable[[], Reply]:
    """Wrap a call so that it first checks the worker's version.

    Dask sends an inner function by value, so this works even on a worker that has another version, or none.
    """
    ours = __version__
    payload = pickle.dumps((function, arguments))

    def parakeet() -> Any:
        try:
            import parakeet_cli
        except ImportError:
            return "none", None
        if parakeet_cli.__version__ != ours:
            return parakeet_cli.__version__, None
        called, given = pickle.loads(payload)
        try:
            return ours, pickle.dumps(called(*given))
        except parakeet_cli.ParakeetError as error:
            return ours, pickle.dumps(error)

    return parakeet


def result_of(answer: Reply, worker: str) -> Any:
    version, data = answer
    if data is None:
        has = "no parakeet" if version == "none" else f"parakeet {version}"
        raise ModelError(f"{worker} has {has}, and this is {__version__}; install the same version on every worker")
    if isinstance(result := pickle.loads(data), ParakeetError):
        raise ParakeetError(f"{worker}: {result}", result.exit_code)
    return result
