"""A transcription that is under way."""

from collections.abc import Iterator
from typing import Self

from parakeet_cli.engine.files import Begun, Ended, Opener, transcribe_recordings
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.errors import ParakeetError, UsageError
from parakeet_cli.events import Gap, Segment, Transcript
from parakeet_cli.options import Options


class Segments(Iterator[Segment]):
    """Yields each segment when it is ready. An error is raised after the last segment that could be made."""

    def __init__(self, engine: Engine, options: Options, opener: Opener) -> None:
        self._steps = transcribe_recordings(engine, options, [opener])
        self._model = engine.name
        self._segments: list[Segment] = []
        self._gaps: list[Gap] = []
        self._begun: Begun | None = None
        self._ended: Ended | None = None

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """The gaps so far."""
        return tuple(self._gaps)

    def __next__(self) -> Segment:
        for _, step in self._steps:
            if isinstance(step, Segment):
                self._segments.append(step)
                return step
            if isinstance(step, Gap):
                self._gaps.append(step)
            elif isinstance(step, Begun):
                self._begun = step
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
        self._steps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _result(self) -> Transcript:
        if not self._ended:
            raise UsageError("this transcription was closed before its end; start it again")
        file = self._begun.recording.file if self._begun else None
        transcript = Transcript(tuple(self._segments), self.gaps, self._ended.end, self._model, file=file)
        if isinstance(self._ended.error, ParakeetError) and self._begun:
            self._ended.error.transcript = transcript
        if self._ended.error:
            raise self._ended.error
        return transcript
