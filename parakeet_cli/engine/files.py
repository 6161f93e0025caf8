"""Running sessions on recordings, without a lull between them: the next is fed while the last one drains."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from parakeet_cli.audio.recording import Recording
from parakeet_cli.engine.batcher import JobQueue
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.engine.session import POLL_SECONDS, Session
from parakeet_cli.engine.streams import Tap
from parakeet_cli.errors import InputError
from parakeet_cli.events import Event
from parakeet_cli.options import Options

Opener = Callable[[], Recording]
_MAX_OPEN = 512  # recordings that wait behind a slow one; enough to fill batches with one-word files


@dataclass(frozen=True)
class Begun:
    recording: Recording


@dataclass(frozen=True)
class Ended:
    """`error` means that the text is not whole or, if nothing was `Begun`, that the recording could not be opened."""

    end: float
    error: BaseException | None


Step = Begun | Event | Ended


class _Run:
    def __init__(self, index: int) -> None:
        self.index = index
        self.steps: list[Step] = []
        self.session: Session | None = None
        self._error: InputError | None = None
        self._is_read = False

    def feed(
        self, engine: Engine, options: Options, queue: JobQueue, opener: Opener, tap: Tap | None
    ) -> Iterator[None]:
        """Pauses after each block."""
        try:
            with closing(opener()) as recording:
                self.session = Session(
                    engine,
                    options,
                    start=recording.start,
                    channels=recording.channels,
                    speakers=recording.speakers,
                    queue=queue,
                    tap=tap,
                )
                self.steps.append(Begun(recording))
                for block in recording.blocks:
                    self.steps += self.session.feed(block)
                    if self.session.error:
                        break
                    yield
        except InputError as error:
            self._error = error
        if self.session:
            self.session.end()
        self._is_read = True

    def poll(self, timeout: float) -> bool:
        """Whether the last step is now in `steps`."""
        if not self.session:
            self.steps.append(Ended(0.0, self._error))
            return True
        self.steps += self.session.poll(timeout)
        if is_done := self._is_read and self.session.is_drained():
            self.steps.append(Ended(self.session.position, self.session.error or self._error))
        return is_done


def transcribe_recordings(
    engine: Engine, options: Options, openers: Iterable[Opener], tap: Tap | None = None
) -> Generator[tuple[int, Step], None, None]:
    """Each recording's steps with its index, all of one before any of the next."""
    queue = JobQueue(engine.batcher)
    runs: deque[_Run] = deque()

    def ready(timeout: float) -> Iterator[tuple[int, Step]]:
        while runs:
            head = runs[0]
            is_done = head.poll(timeout)
            steps, head.steps = head.steps, []
            yield from ((head.index, step) for step in steps)
            if not is_done:
                return
            runs.popleft()

    try:
        for index, opener in enumerate(openers):
            runs.append(_Run(index))
            for _ in runs[-1].feed(engine, options, queue, opener, tap):
                yield from ready(0)
            while len(runs) >= _MAX_OPEN:
                yield from ready(POLL_SECONDS)
        while runs:
            yield from ready(POLL_SECONDS)
    finally:
        for run in runs:
            if run.session:
                run.session.close()
