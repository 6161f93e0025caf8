"""Many files on many cores, in several processes. In one, reading and chunking would hold up the model."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from parakeet_cli.batch.running import run_tasks
from parakeet_cli.batch.task import Task, TaskResult, open_task
from parakeet_cli.engine.loading import Prepared, load_engine
from parakeet_cli.errors import ModelError, ParakeetError
from parakeet_cli.processes import SPAWN, in_processes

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
    tasks, share = longest_first(tasks), replace(prepared, threads=prepared.threads // count)
    unanswered, failure = dict.fromkeys(task.source for task in tasks), None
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


def _work(prepared: Prepared, tasks: Sequence[Task], taken: Any) -> Iterator[TaskResult]:
    def own_tasks() -> Iterator[Task]:
        while True:
            with taken.get_lock():
                index, taken.value = taken.value, taken.value + 1
            if index >= len(tasks):
                return
            yield tasks[index]

    return run_tasks(load_engine(prepared), own_tasks(), lambda text: None, lambda *progress: None)


def longest_first(tasks: Sequence[Task]) -> list[Task]:
    """Opening every file would take long, so a length is its size times the seconds in a byte of its kind."""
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
