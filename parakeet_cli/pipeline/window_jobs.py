"""The windows of one stream that are with the workers."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import wait

from parakeet_cli.models.interface import Cancel
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.jobs import Job, Submit
from parakeet_cli.pipeline.window_transcript import Previous, WindowResult
from parakeet_cli.units import Floats

Work = Callable[[Window, Floats, Previous, Cancel], WindowResult]


class WindowJobs:
    """Windows go in and results come out in one order. A draft starts early, and counts if it comes again."""

    def __init__(self, submit: Submit, work: Work) -> None:
        self._submit, self._work = submit, work
        self._pending: deque[tuple[Window, Job[WindowResult] | None]] = deque()
        self._draft: Job[WindowResult] | None = None
        self._previous: Previous = lambda: WindowResult([])

    @property
    def is_idle(self) -> bool:
        return not self._pending

    def start(self, window: Window, samples: Floats) -> None:
        job, self._draft, previous = self._draft, None, self._previous
        if window.span and not job:
            job = self._submit(lambda cancel: self._work(window, samples, previous, cancel))
        if window.draft:
            self._draft = job
            return
        self._pending.append((window, job))
        if job:
            self._previous = job.future.result

    def drop_draft(self) -> None:
        if self._draft:
            self._draft.cancel()
        self._draft = None

    def finished(self, timeout: float) -> Iterator[tuple[Window, WindowResult]]:
        """Waits up to `timeout` seconds for the first. Raises what a job raised, when its turn comes."""
        while self._pending:
            window, job = self._pending[0]
            if job and not job.future.done() and not wait([job.future], timeout).done:
                return
            self._pending.popleft()
            timeout = 0
            yield window, job.future.result() if job else WindowResult([])

    def cancel(self) -> None:
        self.drop_draft()
        for _, job in self._pending:
            if job:
                job.cancel()
        self._pending.clear()
