"""Guesses at the live speech that no window covers yet."""

from collections.abc import Callable

from parakeet_cli.models.interface import Cancel
from parakeet_cli.pipeline.chunking.buffer import SampleBuffer
from parakeet_cli.pipeline.decoding.words import DecodedWord
from parakeet_cli.pipeline.jobs import Job, Submit
from parakeet_cli.units import Floats

_STEP_FRAMES = 6  # about a word: a guess made sooner would seldom differ


class Partials:
    def __init__(self, submit: Submit, work: Callable[[range, Floats, Cancel], list[DecodedWord]]) -> None:
        self._submit, self._work = submit, work
        self._job: Job[list[DecodedWord]] | None = None
        self._guessed_until = 0

    def poll(self, span: range, buffer: SampleBuffer) -> list[DecodedWord]:
        """The words of a guess that is ready. If none is under way and `span` has grown enough, start one."""
        if self._job and self._job.future.done():
            job, self._job = self._job, None
            return job.future.result()
        if not self._job and span.stop >= max(span.start, self._guessed_until) + _STEP_FRAMES:
            self._guessed_until, samples = span.stop, buffer.cut(span)
            self._job = self._submit(lambda cancel: self._work(span, samples, cancel), partial=True)
        return []

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._guessed_until = 0
        self._job = None
