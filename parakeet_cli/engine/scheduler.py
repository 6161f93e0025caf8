"""The one bounded set of workers that all streams of a model share."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from parakeet_cli.models.interface import Cancel
from parakeet_cli.pipeline.window_job import WindowResult


@dataclass(frozen=True)
class Job:
    future: Future[WindowResult]
    switch: Cancel

    def cancel(self) -> None:
        self.future.cancel()
        self.switch.set()


class Pool:
    """Jobs start in the order given. `submit` waits for room, which is what keeps memory flat."""

    def __init__(self, workers: int) -> None:
        self._executor = ThreadPoolExecutor(workers, "parakeet")
        self._room = threading.Semaphore(2 * workers + 1)

    def submit(self, work: Callable[[Cancel], WindowResult]) -> Job:
        while not self._room.acquire(timeout=0.2):  # an endless wait is deaf to Ctrl-C on Windows
            pass
        switch = Cancel()
        future = self._executor.submit(work, switch)
        future.add_done_callback(lambda _: self._room.release())
        return Job(future, switch)
