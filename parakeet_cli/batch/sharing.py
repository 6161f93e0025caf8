"""Sharing many files among several processes. In a single one, reading and chunking would hold up the model."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from parakeet_cli.batch.running import run_tasks
from parakeet_cli.batch.task import Task, TaskResult, open_task
from parakeet_cli.engine.loading import PreparedModel, load_engine
from parakeet_cli.errors import ModelError, ParakeetError
from parakeet_cli.system.parallel import SPAWN, in_processes

_CPU_THREADS_EACH = 4  # a sixth of the work is Python, which runs on only one core of a process at a time
_GPU_THREADS_EACH = 2  # one reads, and one works on the answers
_GPU_BYTES_EACH = {"fp16": 8e9, "fp32": 16e9}  # the weights and a full batch
_MIN_TASKS_EACH = 4  # or loading the model again would not pay


def process_count(prepared: PreparedModel, tasks: Sequence[Task]) -> int:
    """Return how many processes the cores, the GPUs' memory and the number of tasks are good for."""
    if not all(task.is_all_files for task in tasks):
        return 1
    count = prepared.threads // _CPU_THREADS_EACH if prepared.device == "cpu" else 1
    if (prepared.backend, prepared.device) == ("torch", "cuda"):
        from parakeet_cli.models.torch.device import free_gpu_bytes

        fitting = [int(free / _GPU_BYTES_EACH[prepared.source.precision]) for free in free_gpu_bytes()]
        count = min(prepared.threads // _GPU_THREADS_EACH, min(fitting) * len(fitting))  # they take the GPUs in turn
    return max(min(count, len(tasks) // _MIN_TASKS_EACH), 1)


def run_in_processes(prepared: PreparedModel, tasks: Sequence[Task], count: int) -> Generator[TaskResult, None, None]:
    """Yield the results as they become ready. Each process takes the next task when it has room."""
    tasks, share = longest_first(tasks), replace(prepared, threads=prepared.threads // count)
    unanswered = dict.fromkeys(task.source for task in tasks)
    failure = None
    with closing(in_processes(partial(_work, share, tasks, SPAWN.Value("q", 0)), count)) as results:
        for result in results:
            if isinstance(result, ParakeetError):
                failure = result
            else:
                del unanswered[result.source]
                yield result
    if failure and unanswered:
        raise failure
    for source in unanswered:
        message = f"{source}: its process died; check the free memory, and resume with `skip_existing`"
        yield TaskResult(source, error=ModelError(message))


def _work(prepared: PreparedModel, tasks: Sequence[Task], taken: Any) -> Iterator[TaskResult]:
    def own_tasks() -> Iterator[Task]:
        while True:
            with taken.get_lock():
                index, taken.value = taken.value, taken.value + 1
            if index >= len(tasks):
                return
            yield tasks[index]

    return run_tasks(load_engine(prepared), own_tasks(), lambda text: None, lambda *progress: None)


def longest_first(tasks: Sequence[Task]) -> list[Task]:
    """Sort tasks by length. That is estimated from the file's size, since opening every file would be slow."""
    seconds_per_byte: dict[str, float] = {}

    def seconds(task: Task) -> float:
        kind = task.source.suffix.lower()
        with suppress(OSError, ParakeetError):
            size = os.path.getsize(task.source)
            if kind not in seconds_per_byte:
                with closing(open_task(task)) as recording:
                    seconds_per_byte[kind] = (recording.duration or 1) / size
            return size * seconds_per_byte[kind]
        return 0.0

    return sorted(tasks, key=seconds, reverse=True)
