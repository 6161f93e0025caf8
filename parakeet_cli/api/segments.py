"""A transcription that is under way."""

from collections.abc import Generator, Iterator
from typing import Self

from parakeet_cli.engine.transcription import Transcription
from parakeet_cli.errors import UsageError
from parakeet_cli.events import Gap, Segment, Transcript


class Segments(Iterator[Segment]):
    """Yields each segment when it is ready. An error is raised after the last segment that could be made."""

    def __init__(self, transcriptions: Generator[Transcription, None, None]) -> None:
        """Of one recording, which is opened when its first segment is asked for."""
        self._transcriptions = transcriptions
        self._transcription: Transcription | None = None
        self._is_closed = self._has_ended = False

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """The gaps so far."""
        marks = self._transcription.losses.marks if self._transcription else ()
        return tuple(mark for mark in marks if isinstance(mark, Gap))

    def __next__(self) -> Segment:
        if self._is_closed:
            raise StopIteration
        self._transcription = self._transcription or next(self._transcriptions)
        for event in self._transcription:
            if isinstance(event, Segment):
                return event
        self._has_ended = True
        self.close()
        self._transcription.whole_transcript()
        raise StopIteration

    def transcript(self) -> Transcript:
        """Wait for the rest, and give the whole."""
        for _ in self:
            pass
        if not self._transcription or not self._has_ended:
            raise UsageError("this transcription was closed before its end; start it again")
        return self._transcription.whole_transcript()

    def close(self) -> None:
        """Abandon the rest."""
        self._is_closed = True
        self._transcriptions.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
