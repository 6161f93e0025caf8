"""Scheduling a model's work.

Worker threads answer the requests of all windows, files and clients, in batches if they can.
"""

import logging
import os
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Generic, TypeVar

from parakeet_cli.errors import ModelError, UsageError
from parakeet_cli.models.features import features_of
from parakeet_cli.models.interface import (
    Batchable,
    CallRequest,
    Cancel,
    DecodeRequest,
    EmbedRequest,
    Encoded,
    EncodeRequest,
    Request,
    WindowModel,
    Work,
)
from parakeet_cli.options import Options
from parakeet_cli.pipeline.tdt import greedy_decode, run_joint, state_after

_log = logging.getLogger(__name__)

T = TypeVar("T")
_WAKE_SECONDS = 0.2  # on Windows, Ctrl-C does not interrupt an endless wait
_LINGER_SECONDS = 0.1  # an idle worker waits this long for work, since starting one costs as much as a window's Python
_BATCHES_IN_FLIGHT = 2  # one runs, and the next is prepared


class Stats:
    """The time that each stage took, and the frames that were encoded, for `bench`."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)  # by stage
        self.frames: Counter[str] = Counter()  # "encoded" in all, and "repaired" of those
        self._lock = threading.Lock()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            with self._lock:
                self.seconds[stage] += time.perf_counter() - began

    def count(self, kind: str, frames: int) -> None:
        with self._lock:
            self.frames[kind] += frames


class ModelRunner:
    """Runs requests on the model's networks."""

    def __init__(self, model: WindowModel | None, stats: Stats) -> None:
        """Without a model, it answers only `CallRequest` and `EmbedRequest`."""
        self._model = model
        self._stats = stats
        self._batches = model.batches if model else None
        self.batch_size = self._batches.size if self._batches else 1

    def batches(self, request: Request) -> bool:
        """Return True if this request can share a batch with others of its kind."""
        if isinstance(request, EmbedRequest):
            return request.model.is_batched
        return bool(self._batches) and isinstance(request, Batchable)

    def answer(self, requests: Sequence[Request], cancel: Cancel) -> list[Any]:
        """Return an answer or an error for each request.

        A batch that fails is halved, so that only a bad request fails.
        """
        try:
            answers = list(self._answer(requests, cancel))
        except MemoryError:
            if len(requests) == 1:
                return [ModelError("one window is too much for the free memory; close other programs")]
            self.batch_size = min(self.batch_size, len(requests) // 2)
            _log.debug("out of memory; going on in batches of %d", self.batch_size)
        except Exception as error:
            if len(requests) == 1:
                return [error]
        else:
            self._stats.count("encoded", sum(len(answer.frames) for answer in answers if isinstance(answer, Encoded)))
            return answers
        half = len(requests) // 2
        return self.answer(requests[:half], cancel) + self.answer(requests[half:], cancel)

    def _answer(self, requests: Sequence[Request], cancel: Cancel) -> Sequence[Any]:
        request, model = requests[0], self._model
        if isinstance(request, Future):
            return [request.result()]
        if isinstance(request, CallRequest):
            with self._stats.timing("decoder"):
                return [request.work()]
        if isinstance(request, EmbedRequest):
            return request.model.embed([each.samples for each in requests if isinstance(each, EmbedRequest)])
        assert model
        if self._batches:
            with self._stats.timing("encoder" if isinstance(request, EncodeRequest) else "decoder"):
                return self._batches.answer(requests)
        if isinstance(request, EncodeRequest):  # 8-bit activations would depend on their neighbours in a batch
            with self._stats.timing("features"):
                features, hops = features_of(request.audio, model.encoder.bands)
            with self._stats.timing("encoder"):
                frames, hidden = model.encoder.encode(features, request.steering, cancel)
            return [Encoded(frames, hops, hidden)]
        with self._stats.timing("decoder"):
            if isinstance(request, DecodeRequest):
                return [greedy_decode(model.transducer, request)]
            state = state_after(model.transducer, request.frame, request.tokens)
            return [run_joint(model.transducer, request.frame, state).scores]


class Priority(IntEnum):
    LIVE = 0
    FILE = 1
    PARTIAL = 2


@dataclass(eq=False)
class Job(Generic[T]):
    """A generator of `Work`, and the future of its result."""

    work: Work[T]
    queue: "JobQueue"
    priority: Priority
    request: Any = None  # the request that it is waiting on
    future: Future[T] = field(default_factory=Future)
    switch: Cancel = field(default_factory=Cancel)

    def is_done(self, timeout: float | None) -> bool:
        """Wait at most `timeout` seconds, and return True if the job has finished or was cancelled."""
        if timeout != 0:
            with suppress(CancelledError, TimeoutError):
                self.future.exception(timeout)
        return self.future.done()

    def cancel(self) -> None:
        """Keep the job from going on, or stop it where it is."""
        self.future.cancel()
        self.switch.set()


class Batcher:
    """Runs the most urgent job first, and takes turns between the queues of one priority. Idle threads soon end.

    Nothing waits for a batch to fill: a batch is whatever has gathered while the one before it ran. Only a full batch
    is started before the one before it has finished.
    """

    def __init__(self, runner: ModelRunner, workers: int) -> None:
        self.runner, self.workers = runner, workers
        self._lock = threading.Condition(threading.Lock())
        self._turns: dict[Priority, dict[JobQueue, deque[Job[Any]]]] = {priority: {} for priority in Priority}
        self._unfinished: dict[Future[Any], Job[Any]] = {}
        self._threads: list[threading.Thread] = []
        self._alive = self._idle = self._in_flight = 0
        self._closed = False
        self._process = os.getpid()

    def require_usable(self) -> None:
        if os.getpid() != self._process:
            raise UsageError("a model's threads do not survive a fork; load the model in the child process")
        if self._closed:
            raise UsageError("this model is closed; load it again")

    def start(self, job: Job[Any]) -> None:
        self.require_usable()
        self._unfinished[job.future] = job
        # A callback that held the job would keep its arrays alive in a reference cycle.
        job.future.add_done_callback(self._unfinished.pop)
        self._advance(job, None, is_new=True)

    def close(self) -> None:
        """Cancel every job, and wait for the threads."""
        if os.getpid() == self._process:
            with self._lock:
                self._closed = True
                self._lock.notify_all()
            for job in self._unfinished.copy().values():
                job.cancel()
            for thread in self._threads:
                thread.join()

    def _advance(self, job: Job[Any], answer: Any, is_new: bool = False) -> None:
        """Run the job up to its next request, and queue that. A job that has begun goes before those that have not."""
        job.request = None
        with suppress(InvalidStateError):  # it has been cancelled
            try:
                job.request = job.work.throw(answer) if isinstance(answer, Exception) else job.work.send(answer)
            except StopIteration as stop:
                return job.future.set_result(stop.value)
            except Exception as error:
                return job.future.set_exception(error)
            if isinstance(job.request, Future):
                job.request.add_done_callback(lambda _: self._put(job, is_new))
            else:
                self._put(job, is_new)

    def _put(self, job: Job[Any], at_back: bool) -> None:
        with self._lock:
            jobs = self._turns[job.priority].setdefault(job.queue, deque())
            jobs.insert(len(jobs) if at_back else 0, job)
            self._add_worker()

    def _add_worker(self) -> None:
        if self._idle:
            self._lock.notify()
        elif self._alive < self.workers and not self._closed:
            worker = threading.Thread(target=self._work, name="parakeet-worker")
            worker.start()
            self._alive += 1
            self._threads = [*(thread for thread in self._threads if thread.is_alive()), worker]

    def _work(self) -> None:
        while jobs := self._wait_for_jobs():
            self._answer(jobs)
            del jobs  # or their arrays would be kept while it waits

    def _answer(self, jobs: list[Job[Any]]) -> None:
        answers = self.runner.answer([job.request for job in jobs], jobs[0].switch)
        if self.runner.batches(jobs[0].request):
            with self._lock:  # the next batch runs while these answers are worked on
                self._in_flight -= 1
                if any(self._turns.values()):
                    self._add_worker()
        for job, answer in zip(jobs, answers, strict=True):
            self._advance(job, answer)

    def _wait_for_jobs(self) -> list[Job[Any]]:
        """Return the next batch, or an empty list if this worker should end."""
        with self._lock:
            is_wanted = True
            while not (taken := self._take()) and is_wanted and not self._closed:
                self._idle += 1
                is_wanted = self._lock.wait(_LINGER_SECONDS)
                self._idle -= 1
            if taken and any(self._turns.values()):
                self._add_worker()
            self._alive -= not taken
            return taken

    def _take(self) -> list[Job[Any]]:
        for turns in filter(None, self._turns.values()):
            if taken := self._next_batch([j for jobs in turns.values() for j in jobs if not j.future.cancelled()]):
                turns[taken[0].queue] = turns.pop(taken[0].queue)  # its next turn comes last
            gone = set(taken)
            for queue, jobs in list(turns.items()):
                turns[queue] = deque(job for job in jobs if job not in gone and not job.future.cancelled())
                if not turns[queue]:
                    del turns[queue]
            if taken:
                return taken
        return []

    def _next_batch(self, waiting: list[Job[Any]]) -> list[Job[Any]]:
        """Return the first job that can run now, with the jobs of its kind that are nearest to it in length."""
        kinds = Counter(_kind(job) for job in waiting)
        size = self.runner.batch_size
        for first in waiting:
            if not self.runner.batches(first.request):
                return [first]
            if not self._in_flight or (self._in_flight < _BATCHES_IN_FLIGHT and kinds[_kind(first)] >= size):
                self._in_flight += 1
                alike = [job for job in waiting if _kind(job) == _kind(first)]
                return sorted(alike, key=lambda job: abs(_length(job) - _length(first)))[:size]
        return []


def _kind(job: Job[Any]) -> object:
    """Return a value that is equal for requests that can share a batch."""
    return job.request.model if isinstance(job.request, EmbedRequest) else type(job.request)


def _length(job: Job[Any]) -> int:
    if isinstance(job.request, EncodeRequest):
        return len(job.request.audio.samples)
    return len(job.request.samples) if isinstance(job.request, EmbedRequest) else 0


class JobQueue:
    """One client's jobs at the batcher."""

    def __init__(self, batcher: Batcher, live: bool = False) -> None:
        batcher.require_usable()
        self.priority = Priority.LIVE if live else Priority.FILE
        self._batcher = batcher
        self._backlog_seconds = 0.0
        self._changed = threading.Condition()

    def submit(self, work: Work[T], seconds: float = 0.0, partial: bool = False) -> Job[T]:
        """Start work on that many `seconds` of audio, without waiting. A `partial` result has the lowest priority."""
        job = Job(work, self, Priority.PARTIAL if partial else self.priority)
        self._count(seconds)
        job.future.add_done_callback(lambda _: self._count(-seconds))
        self._batcher.start(job)
        return job

    def wait_for_room(self) -> None:
        """Wait until the backlog is short enough to take more audio. This is what keeps memory flat."""
        self._batcher.require_usable()
        in_hand = max(self._batcher.workers, self._batcher.runner.batch_size)
        with self._changed:
            while self._backlog_seconds >= (2 * in_hand + 1) * Options.center:  # counted in default windows
                self._changed.wait(_WAKE_SECONDS)

    def _count(self, seconds: float) -> None:
        with self._changed:
            self._backlog_seconds += seconds
            self._changed.notify_all()
