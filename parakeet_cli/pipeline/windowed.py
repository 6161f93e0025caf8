"""The stream of a model that takes whole windows. It only connects chunking, the workers and assembly."""

from collections.abc import Callable
from functools import partial

from parakeet_cli.events import Event
from parakeet_cli.pipeline.assembly.assembler import Assembler
from parakeet_cli.pipeline.assembly.timeline import Timeline
from parakeet_cli.pipeline.assembly.utterances import Endpointer
from parakeet_cli.pipeline.chunking.buffer import SampleBuffer
from parakeet_cli.pipeline.chunking.fixed import FixedChunker
from parakeet_cli.pipeline.chunking.levels import measure
from parakeet_cli.pipeline.chunking.live import LiveChunker
from parakeet_cli.pipeline.chunking.pauses import PauseChunker
from parakeet_cli.pipeline.chunking.vad import Vad
from parakeet_cli.pipeline.chunking.window import Chunker, Window
from parakeet_cli.pipeline.decoding.words import DecodedWord
from parakeet_cli.pipeline.jobs import Submit
from parakeet_cli.pipeline.partials import Partials
from parakeet_cli.pipeline.stream import Origin
from parakeet_cli.pipeline.window_jobs import WindowJobs
from parakeet_cli.pipeline.window_transcript import WindowTranscriber
from parakeet_cli.units import Floats

_FILE_HOLD_FRAMES = 25  # after a pause of 2 s, the next window cannot change the last word's punctuation


def _file_hold(last: DecodedWord) -> int:
    return _FILE_HOLD_FRAMES


def _live_hold(endpointer: Endpointer, last: DecodedWord) -> int:
    return endpointer.finished_wait(last) - 1  # the window has the first frame of the pause


class WindowedStream:
    def __init__(self, transcriber: WindowTranscriber, submit: Submit, origin: Origin, live: bool) -> None:
        options = transcriber.options
        endpointer, sizes = Endpointer(options.eou_silence), (options.center_frames, options.context_frames)
        self._chunker: Chunker = PauseChunker(*sizes)
        work = transcriber.whole
        hold_frames: Callable[[DecodedWord], int] = _file_hold
        if live:
            self._chunker = LiveChunker(*sizes, endpointer.shortest_wait)
            hold_frames = partial(_live_hold, endpointer)
        elif options.chunking == "fixed":
            self._chunker, work = FixedChunker(*sizes), transcriber.center
        self._endpointer = endpointer if live or options.eou else None
        self._buffer, self._vad = SampleBuffer(), Vad()
        self._jobs, self._partials = WindowJobs(submit, work), Partials(submit, transcriber.guess)
        self._assembler = Assembler(Timeline(origin, self._endpointer), hold_frames)
        self._ended = self._drained = False
        self.error: BaseException | None = None

    def feed(self, samples: Floats) -> None:
        self._buffer.append(samples)
        self._chunk()
        self._buffer.forget_before(self._chunker.needed_from)

    def end(self) -> None:
        self._ended = True
        self._partials.cancel()
        self._assembler.timeline.end_at(self._buffer.total_samples)
        self._chunk(last=True)
        self._start(self._chunker.finish())

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        events: list[Event] = []
        try:
            for window, result in self._jobs.finished(timeout):
                events += self._assembler.add(window, result.words, result.lost, result.noise)
            is_free = partials and self._jobs.is_idle and not self._ended
            if is_free and (guess := self._partials.poll(self._chunker.open_span, self._buffer)):
                events.append(self._assembler.partial(guess))
        except Exception as error:
            self.cancel()
            self.error = error
        if self._ended and self._jobs.is_idle and not self._drained:
            self._drained = True
            events += self._assembler.finish()
        return events

    def cancel(self) -> None:
        self._ended = True
        self._jobs.cancel()
        self._partials.cancel()

    def is_drained(self) -> bool:
        return self._drained

    def _chunk(self, last: bool = False) -> None:
        first = self._buffer.frames
        for frame, row in enumerate(measure(self._buffer.new_frames(last)), first):
            voiced = False
            if self._endpointer and (voiced := self._vad.push(row)):
                self._endpointer.add_voice(frame)
                self._jobs.drop_draft()
            self._start(self._chunker.push(row, voiced))

    def _start(self, windows: list[Window]) -> None:
        for window in windows:
            self._partials.cancel()
            self._jobs.start(window, self._buffer.cut(window.span))
