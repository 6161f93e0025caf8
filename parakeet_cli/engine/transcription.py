"""Transcribing files and pipes: reading a recording into a `Session`, and iterating over the events."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Self

from parakeet_cli.audio.decode.track import Stall
from parakeet_cli.audio.recording import Recording
from parakeet_cli.engine.batcher import JobQueue
from parakeet_cli.engine.journal import Journal
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.session import Session
from parakeet_cli.engine.stream import POLL_SECONDS, EncodingHook
from parakeet_cli.errors import InputError, ParakeetError
from parakeet_cli.events import Event, Progress, Segment, Transcript, transcript_of
from parakeet_cli.options import Options
from parakeet_cli.transcript.losses import LossReport
from parakeet_cli.transcript.tidying import Tidier

Opener = Callable[[], Recording]
OnProgress = Callable[[float, float | None], object]  # gets the seconds that are done, and the total if that is known

_MAX_OPEN = 512  # recordings that may wait behind a slow one; this is enough to fill batches with one-word files
_log = logging.getLogger(__name__)


class Transcription(Iterator[Event]):
    """Yields one recording's events as they become ready. The recording is opened at first use.

    A bad recording or a failure of the model does not raise. It ends the events, and is then in `error`.
    """

    def __init__(
        self,
        engine: Engine,
        options: Options,
        opener: Opener,
        *,
        journal: Journal | None = None,
        on_encoding: EncodingHook | None = None,
        queue: JobQueue | None = None,
    ) -> None:
        self.recording: Recording | None = None  # stays None if it cannot be opened
        self.journal = journal
        self.reached = 0.0  # the time up to which the text is known
        self.losses = LossReport()
        self.on_progress: OnProgress | None = None
        self.tidier: Tidier | None = None  # for the API; a writer has its own
        self.keeps_text = True  # for `transcript`; a writer turns it off, since a pipe may be endless
        self.flushes_on_stall = False  # set if someone reads the text as it comes

        self._engine, self._options, self._opener = engine, options, opener
        self._on_encoding, self._queue = on_encoding, queue
        self._session: Session | None = None
        self._input_error: InputError | None = None
        self._ready: deque[Event] = deque()
        self._segments: list[Segment] = []
        self._has_started = False
        self.feeding = self._feed()  # each step feeds one block of this recording
        self.read_ahead: Iterator[bool] = self.feeding  # is stepped while waiting for an event

    @property
    def end(self) -> float:
        return self._session.position if self._session else 0.0

    @property
    def error(self) -> BaseException | None:
        """Return why the text is not whole. This is known after the last event."""
        return (self._session and self._session.error) or self._input_error

    @property
    def damage(self) -> InputError | None:
        """Return the error of a damaged recording, whose text is still of use. Raise any other error."""
        if self.error is None or (self.recording and isinstance(self.error, InputError)):
            return self.error
        raise self.error

    def open(self) -> Recording | None:
        """Open the recording, unless that has been tried."""
        if not self._has_started:
            next(self.feeding, False)
        return self.recording

    def __next__(self) -> Event:
        self.open()
        while not self._ready:
            if not self._session or self._session.is_drained():
                raise StopIteration
            has_fed = next(self.read_ahead, False)
            self._ready += self._session.poll(0 if has_fed else POLL_SECONDS)
        event = self._ready.popleft()
        self.losses.add(event)
        if self.tidier and isinstance(event, Segment):
            event = self.tidier.tidy(event) or Progress(self.reached)
        if self.keeps_text and isinstance(event, Segment):
            self._segments.append(event)
        elif isinstance(event, Progress):
            self.reached = event.time
            if self.on_progress and self.recording:
                self.on_progress(event.time - self.recording.start, self.recording.duration)
        return event

    def transcript(self) -> Transcript:
        """Wait for the remaining events, and return as much of the transcript as could be made."""
        for _ in self:
            pass
        whole = transcript_of([*self._segments, *self.losses.all], self.end, self._engine.name)
        return replace(whole, file=self.recording.file, recordings=self.recording.ids) if self.recording else whole

    def whole_transcript(self) -> Transcript:
        """Return the transcript, or raise the error with the text so far attached to it."""
        transcript = self.transcript()
        if isinstance(self.error, ParakeetError) and self.recording:
            self.error.transcript = transcript
        if self.error:
            raise self.error
        return transcript

    def log_notice(self) -> None:
        if (recording := self.open()) and recording.notice:
            _log.warning("%s: %s", recording.file or "the audio", recording.notice)

    def stop(self) -> None:
        """Read and decode no more. The remaining events have all the words that were known."""
        if self._session:
            self._ready += self._session.stop()

    def close(self) -> None:
        """Abandon the rest, and close the recording."""
        self._has_started = True
        self.feeding.close()
        if self._session:
            self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _feed(self) -> Generator[bool, None, None]:
        self._has_started = True
        try:
            with closing(self._opener()) as recording:
                self._session = self._open_session(recording)
                self.recording = recording
                for block in recording.blocks:
                    if not isinstance(block, Stall):
                        self._ready += self._session.feed(block)
                    elif self.flushes_on_stall:
                        self._ready += self._session.flush()
                    if self._session.error:
                        break
                    yield True
        except InputError as error:
            self._input_error = error
        if self._session:
            self._session.end()
        yield True

    def _open_session(self, recording: Recording) -> Session:
        return Session(
            self._engine,
            self._options,
            start=recording.start,
            channels=recording.channels,
            speakers=recording.speakers,
            queue=self._queue,
            on_encoding=self._on_encoding,
            journal=self.journal,
        )


def transcribe_all(
    engine: Engine,
    options: Options,
    openers: Iterable[Opener],
    journal_for: Callable[[], Journal | None] = lambda: None,
) -> Generator[Transcription, None, None]:
    """Yield a transcription for each recording, in order. Asking for the next one closes the one before it.

    Later recordings are read while an earlier one is finishing, so that the workers are never idle between two.
    `journal_for` is called after each opener has been taken, and returns the journal of that recording.
    """
    queue = JobQueue(engine.batcher)
    started: deque[Transcription] = deque()

    def feed_all() -> Generator[bool, None, None]:
        """Feed a block at each step, and yield whether there was one."""
        for opener in openers:
            transcription = Transcription(engine, options, opener, journal=journal_for(), queue=queue)
            transcription.read_ahead = read_ahead
            started.append(transcription)
            yield from transcription.feeding
            while len(started) >= _MAX_OPEN:
                yield False

    read_ahead = feed_all()
    try:
        while started or any(read_ahead):
            yield started[0]
            started.popleft().close()
    finally:
        read_ahead.close()
        for transcription in started:
            transcription.close()
