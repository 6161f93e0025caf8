"""The one way to run recordings. There is no lull between them: the next is fed while the last one drains."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from parakeet_cli.align import Heard
from parakeet_cli.align.forcing import Forcer
from parakeet_cli.audio.decode.track import Stall
from parakeet_cli.audio.recording import Recording
from parakeet_cli.engine.batcher import JobQueue
from parakeet_cli.engine.journal import Journal
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.session import Session
from parakeet_cli.engine.streams import POLL_SECONDS, Tap
from parakeet_cli.errors import InputError, ParakeetError, temporary_files
from parakeet_cli.events import Event, Progress, Segment, Transcript, transcript_of
from parakeet_cli.models.interface import WindowModel
from parakeet_cli.options import Options
from parakeet_cli.transcript.losses import Losses

Opener = Callable[[], Recording]
OnProgress = Callable[[float, float | None], object]  # the seconds that are done, and all of them if that is known

_MAX_OPEN = 512  # recordings that wait behind a slow one; enough to fill batches with one-word files
_log = logging.getLogger(__name__)


class Transcription(Iterator[Event]):
    """One recording's events, as they become ready. Waiting for one reads on in this recording, or in later ones."""

    def __init__(self, model: str, feeding: Iterator[bool]) -> None:
        self.recording: Recording | None = None  # unless it could not be opened
        self.journal: Journal | None = None
        self.reached = 0.0  # the time up to which its text is known
        self.losses = Losses()
        self.on_progress: OnProgress | None = None
        self.keeps_text = True  # a writer of an endless pipe needs none kept
        self.is_awaited = False  # someone reads its text as it comes, which is worth a cut where a pipe stalls
        self._model, self._feeding = model, feeding
        self._session: Session | None = None
        self._input_error: InputError | None = None
        self._ready: deque[Event] = deque()
        self._segments: list[Segment] = []

    @property
    def end(self) -> float:
        return self._session.position if self._session else 0.0

    @property
    def error(self) -> BaseException | None:
        """After the last event: why the text is not whole."""
        return (self._session and self._session.error) or self._input_error

    @property
    def damage(self) -> InputError | None:
        """What was wrong with a recording whose text is still of use. Any other error is raised."""
        if self.error is None or (self.recording and isinstance(self.error, InputError)):
            return self.error
        raise self.error

    def __next__(self) -> Event:
        while not self._ready:
            if not self._session or self._session.is_drained():
                raise StopIteration
            has_fed = next(self._feeding, False)
            self._ready += self._session.poll(0 if has_fed else POLL_SECONDS)
        self.losses.note(event := self._ready.popleft())
        if self.keeps_text and isinstance(event, Segment):
            self._segments.append(event)
        elif isinstance(event, Progress):
            self.reached = event.time
            if self.on_progress and self.recording:
                self.on_progress(event.time - self.recording.start, self.recording.duration)
        return event

    def transcript(self) -> Transcript:
        """Wait for the rest, and give all that could be made."""
        for _ in self:
            pass
        whole = transcript_of([*self._segments, *self.losses.marks], self.end, self._model)
        return replace(whole, file=self.recording.file, recordings=self.recording.ids) if self.recording else whole

    def whole_transcript(self) -> Transcript:
        """The same, unless there was an error. That is raised, with the text so far."""
        transcript = self.transcript()
        if isinstance(self.error, ParakeetError) and self.recording:
            self.error.transcript = transcript
        if self.error:
            raise self.error
        return transcript

    def log_notice(self) -> None:
        if self.recording and self.recording.notice:
            _log.warning("%s: %s", self.recording.file or "the audio", self.recording.notice)

    def stop(self) -> None:
        """Read and decode no more. The events that are left have all the words that were known."""
        if self._session:
            self._ready += self._session.stop()

    def close(self) -> None:
        if self._session:
            self._session.close()

    def feed(self, opener: Opener, open_session: Callable[[Recording], Session]) -> Iterator[bool]:
        """Pauses after each block, and at the end."""
        try:
            with closing(opener()) as recording:
                self._session, self.recording = open_session(recording), recording
                for block in recording.blocks:
                    if not isinstance(block, Stall):
                        self._ready += self._session.feed(block)
                    elif self.is_awaited:
                        self._ready += self._session.flush()
                    if self._session.error:
                        break
                    yield True
        except InputError as error:
            self._input_error = error
        if self._session:
            self._session.end()
        yield True


def transcribe_all(
    engine: Engine,
    options: Options,
    openers: Iterable[Opener],
    tap: Tap | None = None,
    journal_for: Callable[[], Journal | None] = lambda: None,
) -> Generator[Transcription, None, None]:
    """One for each recording, in order. Asking for the next abandons what is left of the one before."""
    queue = JobQueue(engine.batcher)
    begun: deque[Transcription] = deque()

    def open_session(recording: Recording) -> Session:
        start, channels, speakers = recording.start, recording.channels, recording.speakers
        journal = begun[-1].journal = journal_for()
        return Session(
            engine, options, start=start, channels=channels, speakers=speakers, queue=queue, tap=tap, journal=journal
        )

    def feed() -> Generator[bool, None, None]:
        """Whether there was anything to feed."""
        for opener in openers:
            begun.append(Transcription(engine.name, feeding))
            yield from begun[-1].feed(opener, open_session)
            while len(begun) >= _MAX_OPEN:
                yield False

    feeding = feed()
    try:
        while begun or any(feeding):
            if begun:  # or that was only the end of an abandoned one
                yield begun[0]
                begun.popleft().close()
    finally:
        feeding.close()
        for transcription in begun:
            transcription.close()


@contextmanager
def transcribing(engine: Engine, options: Options, opener: Opener, tap: Tap | None = None) -> Iterator[Transcription]:
    with closing(transcribe_all(engine, options, [opener], tap)) as transcriptions:
        yield next(transcriptions)


@contextmanager
def hearing(
    engine: Engine, options: Options, opener: Opener, on_progress: OnProgress | None = None, keep_frames: bool = True
) -> Iterator[Heard]:
    """A recording's transcript for a text to be aligned with, and its frames for as long as this is open."""
    with temporary_files():
        forcer = Forcer(engine.model) if keep_frames and isinstance(engine.model, WindowModel) else None
    try:
        with transcribing(engine, options, opener, forcer.keep if forcer else None) as transcription:
            transcription.on_progress = on_progress
            transcription.log_notice()
            if forcer and transcription.recording:
                forcer.start = transcription.recording.start
            transcript = transcription.transcript()
        yield Heard(transcript, forcer, transcription.damage)
    finally:
        if forcer:
            forcer.close()
