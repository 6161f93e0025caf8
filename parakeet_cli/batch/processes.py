"""Many files on many cores, in several processes. In one, reading and chunking would hold up the model."""

import logging
import multiprocessing
import signal
import threading
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from types import SimpleNamespace
from typing import Any

from parakeet_cli.batch.order import longest_first
from parakeet_cli.batch.task import Task, TaskResult, run_tasks
from parakeet_cli.engine.loading import Prepared, load_engine
from parakeet_cli.errors import ModelError, ParakeetError

_CPU_THREADS_EACH = 4  # a sixth of a CPU's work is Python, which one process runs on one core at a time
_GPU_THREADS_EACH = 2  # one reads, and one works on the answers
_GPU_BYTES_EACH = {"fp16": 8e9, "fp32": 16e9}  # the weights and a full batch
_MIN_TASKS_EACH = 4  # or loading the model again would not pay


def process_count(prepared: Prepared, tasks: Sequence[Task]) -> int:
    if not all(task.is_all_files for task in tasks):
        return 1
    count = prepared.threads // _CPU_THREADS_EACH if prepared.device == "cpu" else 1
    if (prepared.backend, prepared.device) == ("torch", "cuda"):
        from parakeet_cli.models.torch.device import free_gpu_bytes

        fitting = [int(free / _GPU_BYTES_EACH[prepared.source.precision]) for free in free_gpu_bytes()]
        count = min(prepared.threads // _GPU_THREADS_EACH, min(fitting) * len(fitting))  # they take the GPUs in turn
    return max(min(count, len(tasks) // _MIN_TASKS_EACH), 1)


def run_in_processes(prepared: Prepared, tasks: Sequence[Task], count: int) -> Generator[TaskResult, None, None]:
    """Results as they are ready. Each process takes the next task when it has room."""
    context, tasks = multiprocessing.get_context("spawn"), longest_first(tasks)
    taken, share = context.Value("q", 0), replace(prepared, threads=prepared.threads // count)
    pipes = [context.Pipe(duplex=False) for _ in range(count)]
    processes = [context.Process(target=_work, args=(share, tasks, taken, theirs), daemon=True) for _, theirs in pipes]
    unanswered, failure = dict.fromkeys(task.source for task in tasks), None
    try:
        for process, (_, theirs) in zip(processes, pipes, strict=True):
            process.start()
            theirs.close()
        for message in _messages([ours for ours, _ in pipes]):
            if isinstance(message, TaskResult):
                del unanswered[message.source]
                yield message
            elif isinstance(message, logging.LogRecord):
                logging.getLogger(message.name).handle(message)
            else:
                failure = message
    finally:
        for process in (process for process in processes if process.pid):
            process.terminate()
            process.join()
    if failure and unanswered:
        raise failure
    for source in unanswered:
        message = f"{source}: its process died; check the free memory, and resume with `skip_existing`"
        yield TaskResult(source, error=ModelError(message))


def _messages(pipes: list[Any]) -> Iterator[Any]:
    while pipes:
        ready: list[Any] = wait(pipes)
        for pipe in ready:
            try:
                yield pipe.recv()
            except EOFError:
                pipes.remove(pipe)


def _work(prepared: Prepared, tasks: Sequence[Task], taken: Any, pipe: Connection) -> None:
    def own_tasks() -> Iterator[Task]:
        while True:
            with taken.get_lock():
                index, taken.value = taken.value, taken.value + 1
            if index >= len(tasks):
                return
            yield tasks[index]

    def send(message: object) -> None:
        with sending:
            pipe.send(message)

    sending = threading.Lock()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=_die_with_parent, daemon=True).start()
    logging.getLogger("parakeet_cli").addHandler(QueueHandler(SimpleNamespace(put_nowait=send)))
    try:
        for result in run_tasks(load_engine(prepared), own_tasks(), lambda text: None, lambda *progress: None):
            send(result)
    except ParakeetError as error:
        send(error)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
