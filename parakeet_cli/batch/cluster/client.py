"""Handing tasks to a cluster, a bounded number at a time, and collecting their results."""

import logging
import os
import queue
import secrets
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker

from parakeet_cli.batch.cluster.worker import (
    MAX_ATTEMPTS,
    Order,
    check_disk,
    failure_after_deaths,
    remote_call,
    result_of,
    work,
)
from parakeet_cli.batch.sharing import longest_first
from parakeet_cli.batch.task import Settings, Task, TaskResult, open_task
from parakeet_cli.engine.loading import Store
from parakeet_cli.errors import ModelError, ParakeetError, UsageError, reason, writing
from parakeet_cli.options import ModelChoice
from parakeet_cli.outputs.status import new_probe
from parakeet_cli.system.paths import is_stream

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 5, 10
_CHECK_SECONDS = 1.0
_PAUSED_SECONDS = 10  # a peak passes sooner
_SILENT_SECONDS = 50
_TASKS_PER_THREAD, _SPARE_TASKS = 3, 16  # enough are submitted at once that no worker waits, even a new one
_log = logging.getLogger(__name__)


def run_on_workers(
    address: str, tasks: Sequence[Task], choice: ModelChoice, store: Store | None
) -> Generator[TaskResult, None, None]:
    """Yield the results as they become ready, or in the order of the tasks if those share standard output."""
    for path in (path for task in tasks for path in (task.source, *task.others, *task.outputs.values()) if path):
        if is_stream(path):
            raise UsageError(f"a worker cannot reach the pipe or device {path}; give files, or leave out `cluster`")
    for first, task in enumerate(tasks):  # as in a local run, nothing is started until a recording has opened
        try:
            open_task(task).close()
        except ParakeetError as error:
            yield TaskResult(task.source, error=error)
            continue
        if choice.model and os.path.isdir(choice.model):
            choice = replace(choice, model=os.path.abspath(choice.model))
        with _connected(address) as client, _probe(task) as probe:
            order = Order(f"parakeet-{secrets.token_hex(6)}", choice, store, task.source.absolute(), probe)
            for worker, answer in client.run(remote_call(check_disk, order), on_error="ignore").items():
                result_of(answer, f"worker {worker}")
            in_order = None in task.outputs.values()
            yield from _Submitted(client, order, tasks[first:] if in_order else longest_first(tasks[first:])).results(
                in_order
            )
            client.set_metadata([order.id], None)
        return


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    for name in ("distributed", "distributed.client", "distributed.batched", "tornado", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # Dask gives each a level of its own
    is_file = "://" not in address and (os.path.exists(address) or ":" not in address)
    if is_file and not os.path.isfile(address):
        raise UsageError(f"there is no scheduler file {address!r}; give `cluster` one, or tcp://HOST:PORT")
    try:
        with warnings.catch_warnings(action="ignore"):  # of other packages' versions, in a table
            client: Any = Client(
                **{"scheduler_file" if is_file else "address": address}, timeout=_CONNECT_SECONDS, set_as_default=False
            )
    except Exception as error:  # its transports share no narrower base
        raise ModelError(
            f"no Dask scheduler answers at {address} ({reason(error)}); start one, or check the address"
        ) from None
    try:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            _refuse_paused(_workers(client))
            raise ModelError(f"the cluster at {address} has no workers; start some with `dask worker`") from None
        yield client
    except (OSError, CancelledError):
        raise ModelError(f"lost the scheduler at {address}; start it, and resume with `skip_existing`") from None
    finally:
        with suppress(Exception):
            client.close(timeout=_CONNECT_SECONDS)  # which cancels whatever is left


def _workers(client: Any) -> list[dict[str, Any]]:
    return list(client.scheduler_info(n_workers=-1)["workers"].values())


def _refuse_paused(workers: list[dict[str, Any]]) -> None:
    """Raise if every worker is paused. Dask pauses one near its memory limit, and the model never shrinks."""
    if workers and all(worker["status"] == "paused" for worker in workers):
        limit = max(worker["memory_limit"] or 0 for worker in workers) / 1e6
        raise ModelError(
            f"every worker has paused at its memory limit of {limit:.0f} MB; start them with --memory-limit 2GB"
        )


@contextmanager
def _probe(task: Task) -> Iterator[Path | None]:
    """Make a new file among the outputs. A worker that sees it has the same disk, and not just the same path."""
    if not (output := next(filter(None, task.outputs.values()), None)):
        yield None
        return
    folder = next(parent for parent in output.absolute().parents if parent.is_dir())
    with writing(folder):
        probe = new_probe(folder)
    try:
        yield probe
    finally:
        probe.unlink(missing_ok=True)


class _Submitted:
    def __init__(self, client: Any, order: Order, tasks: Sequence[Task]) -> None:
        self._client, self._order, self._tasks = client, order, tasks
        self._settings = _from_anywhere(tasks[0].settings)
        self._futures: dict[Future[Any], tuple[int, int]] = {}  # each one's task, and how often that was sent before
        self._done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._threads, self._counted_at = 1, -_CHECK_SECONDS
        self._heard_at = self._running_at = time.monotonic()

    def results(self, in_order: bool) -> Iterator[TaskResult]:
        sent = given = 0
        ready: dict[int, TaskResult] = {}
        while given < len(self._tasks):
            while sent < min(len(self._tasks), given + self._room()):
                self._submit(sent, 0)
                sent += 1
            with suppress(queue.Empty):
                ready |= self._collect(self._done.get(timeout=_CHECK_SECONDS))
            while ready and (not in_order or given in ready):
                yield ready.pop(given if in_order else next(iter(ready)))
                given, self._heard_at = given + 1, time.monotonic()

    def _room(self) -> int:
        if time.monotonic() - self._counted_at > _CHECK_SECONDS:
            if self._client.status != "running":
                raise ConnectionError("it has stopped")
            workers, self._counted_at = _workers(self._client), (now := time.monotonic())
            threads = sum(worker["nthreads"] for worker in workers if worker["status"] != "paused")
            if threads or not workers:
                self._running_at = now
            elif now - self._running_at > _PAUSED_SECONDS:
                _refuse_paused(workers)
            if (self._threads and not workers) or now - self._heard_at > _SILENT_SECONDS:
                waiting = f"{len(self._futures)} file(s) on {len(workers)} worker(s)"
                _log.info(
                    "%s", f"waiting for {waiting}" if workers else "the cluster has no workers now; waiting for one"
                )
                self._heard_at = now
            self._threads = threads
        return _TASKS_PER_THREAD * self._threads + _SPARE_TASKS

    def _submit(self, index: int, resent: int) -> None:
        call = remote_call(work, self._order, replace(self._tasks[index], settings=self._settings), index)
        future = self._client.submit(call, key=("parakeet", self._order.id, index, resent), priority=-index)
        self._futures[future] = index, resent
        future.add_done_callback(self._done.put)

    def _collect(self, future: "Future[Any]") -> dict[int, TaskResult]:
        index, resent = self._futures.pop(future)
        try:
            return {index: result_of(future.result(), "a worker")}
        except KilledWorker:  # the task may only have been waiting on that worker
            if resent == MAX_ATTEMPTS:
                return {index: failure_after_deaths(self._tasks[index])}
            self._submit(index, resent + 1)
            return {}
        except (ParakeetError, OSError, CancelledError):
            raise
        except Exception as error:
            source = self._tasks[index].source
            return {
                index: TaskResult(
                    source, error=ModelError(f"{source} failed on a worker ({reason(error)}); see its log")
                )
            }
        finally:
            future.release()


def _from_anywhere(settings: Settings) -> Settings:
    """Make the settings' paths absolute, since a worker has its own working folder."""
    options = settings.options
    voices = {name: clip if isinstance(clip, bytes) else _absolute(clip) for name, clip in options.voices.items()}
    speaker_model = _absolute(options.speaker_model) if options.speaker_model else None
    return replace(settings, folder=Path.cwd(), options=replace(options, voices=voices, speaker_model=speaker_model))


def _absolute(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(os.path.expanduser(path))
