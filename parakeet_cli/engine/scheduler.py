"""The workers of one model, shared between all its streams."""

import os
import threading
from collections import deque
from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeVar

from parakeet_cli.errors import UsageError
from parakeet_cli.models.interface import Cancel
from parakeet_cli.pipeline.jobs import Job

T = TypeVar("T")
_Waiting = tuple[Job[Any], Callable[[Cancel], Any]]
_WAKE_SECONDS = 0.2  # an endless wait is deaf to Ctrl-C on Windows


class Priority(IntEnum):
    LIVE = 0
    FILE = 1
    PARTIAL = 2


class Scheduler:
    """Runs the most urgent job first. Queues of one priority take turns. A thread exists only while it has work."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._lock = threading.Lock()
        self._turns: dict[Priority, dict[JobQueue, deque[_Waiting]]] = {priority: {} for priority in Priority}
        self._running: set[Job[Any]] = set()
        self._busy = 0
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._process = os.getpid()

    def require_usable(self) -> None:
        if os.getpid() != self._process:
            raise UsageError("a model's threads do not survive a fork; load the model in the child process")
        if self._closed:
            raise UsageError("this model is closed; load it again")

    def add(self, queue: "JobQueue", priority: Priority, waiting: _Waiting) -> None:
        self.require_usable()
        with self._lock:
            self._turns[priority].setdefault(queue, deque()).append(waiting)
            if self._busy < self.workers:
                worker = threading.Thread(target=self._work, name="parakeet-worker")
                worker.start()
                self._busy += 1
                self._threads = [*(thread for thread in self._threads if thread.is_alive()), worker]

    def close(self) -> None:
        """Cancel every job, and wait for the threads."""
        if os.getpid() != self._process:
            return
        with self._lock:
            self._closed = True
            waiting = [job for turns in self._turns.values() for jobs in turns.values() for job, _ in jobs]
            unfinished = [*waiting, *self._running]
        for job in unfinished:
            job.cancel()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while waiting := self._next():
            job, work = waiting
            if job.future.set_running_or_notify_cancel():
                try:
                    job.future.set_result(work(job.switch))
                except Exception as error:
                    job.future.set_exception(error)
            with self._lock:
                self._running.remove(job)

    def _next(self) -> _Waiting | None:
        with self._lock:
            for turns in self._turns.values():
                if turns:
                    queue = next(iter(turns))
                    jobs = turns.pop(queue)
                    waiting = jobs.popleft()
                    if jobs:
                        turns[queue] = jobs  # at the back
                    self._running.add(waiting[0])
                    return waiting
            self._busy -= 1
            return None


class JobQueue:
    """One client's place at the scheduler."""

    def __init__(self, scheduler: Scheduler, live: bool = False) -> None:
        scheduler.require_usable()
        self._scheduler = scheduler
        self._priority = Priority.LIVE if live else Priority.FILE
        self._backlog = 2 * scheduler.workers + 1  # each worker has a job in hand, and the next one waiting
        self._unfinished = 0
        self._changed = threading.Condition()

    def submit(self, work: Callable[[Cancel], T], partial: bool = False) -> Job[T]:
        job: Job[T] = Job()
        self._count(1)
        job.future.add_done_callback(lambda _: self._count(-1))
        self._scheduler.add(self, Priority.PARTIAL if partial else self._priority, (job, work))
        return job

    def demote(self) -> None:
        """From now on, take turns with files. There is no way back, since a stream's jobs must start in order."""
        self._priority = Priority.FILE

    def wait_for_room(self) -> None:
        """Called before taking more audio, which is what keeps memory flat."""
        self._scheduler.require_usable()
        with self._changed:
            while self._unfinished >= self._backlog:
                self._changed.wait(_WAKE_SECONDS)

    def _count(self, change: int) -> None:
        with self._changed:
            self._unfinished += change
            self._changed.notify_all()
