"""The stream of a model that hears whole windows."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial

import numpy as np

from parakeet_cli.engine.scheduler import Job, Pool
from parakeet_cli.events import Event
from parakeet_cli.models.interface import Cancel, WindowModel
from parakeet_cli.options import Options
from parakeet_cli.pipeline.assembly.stitch import Stitcher
from parakeet_cli.pipeline.assembly.timeline import Origin, Timeline
from parakeet_cli.pipeline.assembly.utterances import Endpointer
from parakeet_cli.pipeline.chunking.fixed import FixedChunker
from parakeet_cli.pipeline.chunking.levels import measure
from parakeet_cli.pipeline.chunking.live import PAUSE_FRAMES, LiveChunker
from parakeet_cli.pipeline.chunking.pauses import PauseChunker
from parakeet_cli.pipeline.chunking.vad import Vad
from parakeet_cli.pipeline.chunking.window import Chunker, Window
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.transcriber import Transcriber
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.pipeline.stream import Stream
from parakeet_cli.pipeline.window_job import WindowResult, transcribe_fixed_window, transcribe_window
from parakeet_cli.units import FRAME_SAMPLES, Floats

_FILE_HOLD_FRAMES = 25
_PARTIAL_STEP_FRAMES = 6


@dataclass(frozen=True)
class Engine:
    """What the streams of one model and one set of options share."""

    model: WindowModel
    bias: UserBias
    pool: Pool
    stats: Stats


class WindowedStream(Stream):
    def __init__(self, engine: Engine, options: Options, origin: Origin, live: bool, partials: bool) -> None:
        self._engine, self._options, self._partials = engine, options, partials
        self._endpointer = Endpointer(options.eou_silence) if live or options.eou else None
        sizes = options.center_frames, options.context_frames
        self._chunker: Chunker
        if live and self._endpointer:
            self._chunker = LiveChunker(*sizes, self._endpointer.short_wait)
            self._stitcher = Stitcher(self._endpointer.short_wait - PAUSE_FRAMES)
        else:
            self._chunker = (FixedChunker if options.chunking == "fixed" else PauseChunker)(*sizes)
            self._stitcher = Stitcher(_FILE_HOLD_FRAMES)
        self._voice, self._timeline = Vad(), Timeline(origin, self._endpointer)
        self._samples = np.zeros(0, np.float32)
        self._first = self._frames = 0  # the frame where the samples begin, and the count measured
        self._pending: deque[tuple[Window, Job | None]] = deque()
        self._previous: Job | None = None
        self._draft: Job | None = None
        self._guess: Job | None = None
        self._guessed_until = 0
        self._drained = False

    def poll(self, timeout: float = 0.0) -> list[Event]:
        if self._pending and (job := self._pending[0][1]):
            wait([job.future], timeout)
        return self._collect() + self._partial()

    def cancel(self) -> None:
        for job in (self._draft, self._guess, *(job for _, job in self._pending)):
            if job:
                job.cancel()
        self._pending.clear()
        self._ended = self._drained = True

    def is_drained(self) -> bool:
        return self._drained

    def _take(self, samples: Floats) -> list[Event]:
        self._samples = np.concatenate([self._samples, samples])
        while len(self._unmeasured()) >= FRAME_SAMPLES:
            self._measure(self._unmeasured()[:FRAME_SAMPLES])
        unused = self._chunker.needed_from - self._first
        self._samples, self._first = self._samples[unused * FRAME_SAMPLES :], self._first + unused
        return self._collect()

    def _flush(self) -> None:
        self._timeline.end_at(self._first * FRAME_SAMPLES + len(self._samples))
        if len(rest := self._unmeasured()):
            self._measure(np.pad(rest, (0, FRAME_SAMPLES - len(rest)), mode="symmetric"))
        for window in self._chunker.finish():
            self._start(window)

    def _unmeasured(self) -> Floats:
        return self._samples[(self._frames - self._first) * FRAME_SAMPLES :]

    def _measure(self, frame: Floats) -> None:
        row, voiced = measure(frame), False
        if self._endpointer and (voiced := self._voice.push(row)):
            self._endpointer.add_voice(self._frames)
            if self._draft:
                self._draft.cancel()
                self._draft = None
        self._frames += 1
        for window in self._chunker.push(row, voiced):
            self._start(window)

    def _start(self, window: Window) -> None:
        if self._guess:
            self._guess.cancel()
        job, self._draft, self._guess = self._draft, None, None
        if window.span and not job:
            work = partial(transcribe_window, window=window, repairing=self._options.repair)
            if isinstance(self._chunker, FixedChunker):
                previous = self._previous.future.result if self._previous else lambda: WindowResult([])
                work = partial(transcribe_fixed_window, **work.keywords, previous=previous)
            job = self._previous = self._submit(window.span, work)
        if window.draft:
            self._draft = job
        else:
            self._pending.append((window, job))

    def _submit(self, span: range, work: Callable[[Transcriber], WindowResult]) -> Job:
        engine = self._engine
        samples = self._samples[(span.start - self._first) * FRAME_SAMPLES :][: len(span) * FRAME_SAMPLES]

        def run(cancel: Cancel) -> WindowResult:
            return work(Transcriber(engine.model, engine.bias, engine.stats, cancel, samples, span.start))

        return engine.pool.submit(run)

    def _collect(self) -> list[Event]:
        events: list[Event] = []
        while self._pending:
            window, job = self._pending[0]
            if job and not job.future.done():
                return events
            self._pending.popleft()
            if job:
                self._timeline.gaps.add_levels(window.center.start, window.levels)
            events += self._timeline.add(self._stitcher.push(window, job.future.result().words if job else []))
            events += self._timeline.advance(self._stitcher.settled)
        if self._ended and not self._drained:
            self._drained = True
            events += self._timeline.add(self._stitcher.finish()) + self._timeline.finish(self._frames)
        return events

    def _partial(self) -> list[Event]:
        """Guess at the open chunk, but only while nothing else needs the workers."""
        if not self._partials or self._pending or self._ended or not isinstance(self._chunker, LiveChunker):
            return []
        span = self._chunker.open_span
        if self._guess and self._guess.future.done():
            heard, self._guess = self._guess.future.result().words, None
            held = [word for word in self._stitcher.held if heard and word.end <= heard[0].start]
            return [self._timeline.partial([*held, *heard])] if heard else []
        if not self._guess and span.stop >= max(span.start, self._guessed_until) + _PARTIAL_STEP_FRAMES:
            self._guessed_until = span.stop
            self._guess = self._submit(
                span, lambda transcriber: WindowResult(transcriber.transcribe(span, (0, PAUSE_FRAMES)))
            )
        return []
