"""A transcription that is under way."""

import logging
from collections.abc import Callable, Generator, Iterator
from typing import Self

from parakeet_cli.engine.files import Begun, Ended, Step
from parakeet_cli.errors import ParakeetError, UsageError
from parakeet_cli.events import Gap, Mark, Progress, Segment, Transcript, transcript_of

OnProgress = Callable[[float, float | None], object]  # the seconds that are done, and all of them if that is known
_log = logging.getLogger(__name__)


class Segments(Iterator[Segment]):
    """Yields each segment when it is ready. An error is raised after the last segment that could be made."""

    def __init__(self, steps: Iterator[tuple[int, Step]], model: str, progress: OnProgress | None = None) -> None:
        """It takes the steps up to the end of one recording."""
        self._steps, self._model, self._progress = steps, model, progress
        self._events: list[Segment | Mark] = []
        self._begun: Begun | None = None
        self._ended: Ended | None = None

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """The gaps so far."""
        return tuple(event for event in self._events if isinstance(event, Gap))

    def __next__(self) -> Segment:
        while not self._ended and (step := next(self._steps, (0, None))[1]):
            if isinstance(step, Segment | Mark):
                self._events.append(step)
            if isinstance(step, Segment):
                return step
            if isinstance(step, Begun):
                self._begun = step
                if step.recording.notice:
                    _log.warning("%s: %s", step.recording.file or "the audio", step.recording.notice)
            elif isinstance(step, Progress) and self._progress and self._begun:
                recording = self._begun.recording
                self._progress(step.time - recording.start, recording.duration)
            elif isinstance(step, Ended):
                self._ended = step
                self._result()
        raise StopIteration

    def transcript(self) -> Transcript:
        """Wait for the rest, and give the whole."""
        for _ in self:
            pass
        return self._result()

    def close(self) -> None:
        """Abandon the rest."""
        if isinstance(self._steps, Generator):
            self._steps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _result(self) -> Transcript:
        if not self._ended:
            raise UsageError("this transcription was closed before its end; start it again")
        file = self._begun.recording.file if self._begun else None
        transcript = transcript_of(self._events, self._ended.end, self._model, file)
        if isinstance(self._ended.error, ParakeetError) and self._begun:
            self._ended.error.transcript = transcript
        if self._ended.error:
            raise self._ended.error
        return transcript
