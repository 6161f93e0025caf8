"""Running recordings one after another without a lull: the next is fed while the last one drains."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass

from parakeet_cli.audio.recording import Recording
from parakeet_cli.engine.recognizer import Recognizer
from parakeet_cli.errors import ExitCode, ParakeetError
from parakeet_cli.events import Event, Progress
from parakeet_cli.options import Options
from parakeet_cli.pipeline.assembly.timeline import Origin
from parakeet_cli.pipeline.stream import Stream
from parakeet_cli.units import SAMPLE_RATE


@dataclass(frozen=True)
class Begun:
    recording: Recording


@dataclass(frozen=True)
class Ended:
    """`error` means that the recording broke off here or, unless `begun`, could not be opened."""

    end: float
    begun: bool
    error: ParakeetError | None


Step = Begun | Event | Ended


class _Run:
    """One recording, with a stream for each of its channels."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.steps: list[Step] = []
        self._lanes: list[_Lane] = []
        self._ended: Ended | None = None

    def feed(self, recognizer: Recognizer, options: Options, opener: Callable[[], Recording]) -> Iterator[None]:
        """Pauses after each block."""
        start, samples, failure = 0.0, 0, None
        try:
            recording = opener()
            start = recording.start
            self._lanes = [_Lane(recognizer.open(options, Origin(start, c)), start) for c in recording.channels]
            self.steps.append(Begun(recording))
            for block in recording.blocks:
                samples += len(block)
                for column, lane in enumerate(self._lanes if len(block) else []):
                    self._take(lane, lane.stream.feed(block[:, column]))
                yield
        except ParakeetError as error:
            if error.exit_code is not ExitCode.INPUT:
                raise
            failure = error
        for lane in self._lanes:
            lane.stream.end()
        self._ended = Ended(round(start + samples / SAMPLE_RATE, 3), bool(self._lanes), failure)

    def poll(self, timeout: float) -> bool:
        """Whether the last step is now in `steps`."""
        for lane in self._lanes:
            self._take(lane, lane.stream.poll(timeout))
        if self._ended and all(lane.stream.is_drained() for lane in self._lanes):
            self.steps.append(self._ended)
            return True
        return False

    def cancel(self) -> None:
        for lane in self._lanes:
            lane.stream.cancel()

    def _take(self, lane: "_Lane", events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Progress):
                lane.time = event.time
                event = Progress(min(other.time for other in self._lanes))
            self.steps.append(event)


@dataclass
class _Lane:
    stream: Stream
    time: float


def run(
    recognizer: Recognizer, options: Options, openers: Iterable[Callable[[], Recording]]
) -> Generator[tuple[int, Step], None, None]:
    """Each recording's steps with its index, all of one before any of the next."""
    runs: deque[_Run] = deque()

    def ready(timeout: float) -> Iterator[tuple[int, Step]]:
        while runs:
            head = runs[0]
            done = head.poll(timeout)
            steps, head.steps = head.steps, []
            yield from ((head.index, step) for step in steps)
            if not done:
                return
            runs.popleft()

    try:
        for index, opener in enumerate(openers):
            runs.append(_Run(index))
            for _ in runs[-1].feed(recognizer, options, opener):
                yield from ready(0)
        while runs:
            yield from ready(0.1)
    finally:
        for unfinished in runs:
            unfinished.cancel()
