"""One channel's samples to its events: cut into windows, recognised by the workers, and stitched in order."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Protocol

import numpy as np

from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.engine.batcher import Job, JobQueue, Stats
from parakeet_cli.engine.journal import Journal, window_key
from parakeet_cli.events import Event
from parakeet_cli.transcript.timeline import APART_FRAMES, Origin, Stitcher, Timeline
from parakeet_cli.transcript.turns import Endpointer
from parakeet_cli.units import FRAME_SAMPLES, Floats, to_seconds
from parakeet_cli.windows.chunkers import FixedChunker, LiveChunker, PauseChunker, Window
from parakeet_cli.windows.levels import WORD_FRAMES, Vad, measure
from parakeet_cli.windows.reader import Encoding, Pipeline
from parakeet_cli.windows.recognise import Recognised, guess, recognise

POLL_SECONDS = 0.1  # how long a caller with nothing else to do waits at a time
_MAX_UNCHUNKED_FRAMES = 250  # 20 s
Tap = Callable[[Window, Encoding], None]  # is shown the first encoding of each window, in order


class ChannelStream(Protocol):
    error: BaseException | None  # what failed in the model. The stream then ends, with the words that it had before
    is_drained: bool  # the last event has been returned

    def feed(self, samples: Floats) -> None: ...

    def end(self) -> None:
        """There is no more audio."""

    def flush(self) -> list[Event]:
        """The source has stalled: wait for the words of all the audio so far. More may follow."""

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        """The events that are ready, waiting up to `timeout` seconds for work in hand."""

    def cancel(self) -> None:
        """Abandon the work in hand."""


class WindowedStream:
    """With an `endpointer` it is live: it cuts at every pause, and marks the ends of utterances."""

    def __init__(
        self,
        pipeline: Pipeline,
        queue: JobQueue,
        stats: Stats,
        origin: Origin,
        journal: Journal | None,
        endpointer: Endpointer | None = None,
        tap: Tap | None = None,
    ) -> None:
        options, self._pipeline, self._queue, self._stats, self._tap = pipeline.options, pipeline, queue, stats, tap
        kind = LiveChunker if endpointer else FixedChunker if options.chunking == "fixed" else PauseChunker
        self._chunker = kind(options.center_frames, options.context_frames)
        self._endpointer, self._vad = endpointer, Vad()
        # A live window has the first frame of the pause.
        self._stitcher = Stitcher(lambda last: endpointer.hold_frames(last) - 1 if endpointer else APART_FRAMES)
        self._timeline = Timeline(origin, endpointer)
        self._journal, self._key = journal, f"{origin.channel} {kind.__name__}"  # then that of the latest window
        self._samples = np.zeros(0, np.float32)  # from frame `_first` on
        self._first = self._measured = self._stitched = self._guessed = 0
        self._job_key = ""  # of the latest job, which may be a draft's
        self._pending: deque[tuple[Window, Job[Recognised] | None]] = deque()
        self._previous: Future[Recognised] = Future()
        self._previous.set_result(Recognised([]))
        self._draft: tuple[Window, Job[Recognised] | None] | None = None
        self._guess: Job[list[DecodedWord]] | None = None
        self._ended = self._is_chunked = self.is_drained = False
        self.error: BaseException | None = None

    def feed(self, samples: Floats) -> None:
        self._samples = np.concatenate([self._samples, samples])
        self._chunk(self._cut(range(self._measured, self._first + len(self._samples) // FRAME_SAMPLES)))
        self._resume(0)
        unneeded = min(self._chunker.needed_from, self._measured) - self._first
        self._samples, self._first = self._samples[unneeded * FRAME_SAMPLES :], self._first + unneeded

    def end(self) -> None:
        self._ended = True
        self._drop_guess()
        self._timeline.total_samples = self._first * FRAME_SAMPLES + len(self._samples)
        if part := len(self._samples) % FRAME_SAMPLES:
            self._chunk(np.pad(self._samples[-part:], (0, FRAME_SAMPLES - part), "symmetric"))
        self._resume(0)

    def flush(self) -> list[Event]:
        self._resume(None)
        self._start(self._chunker.finish())
        events: list[Event] = []
        while self._pending:
            events += self.poll(POLL_SECONDS)
        return events + ([] if self.is_drained else self._rest())

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        events: list[Event] = []
        try:
            self._resume(0 if self._pending else timeout)
            while self._pending and (not (job := self._pending[0][1]) or job.is_done(timeout)):
                events += self._stitch(self._pending.popleft()[0], job.future.result() if job else Recognised([]))
                timeout = 0
            if partials and not self._pending and not self._ended:
                events += self._partial()
        except Exception as error:
            self.cancel()
            self.error = error
        if self._is_chunked and not self._pending and not self.is_drained:
            self.is_drained = True
            events += self._rest()
        return events

    def cancel(self) -> None:
        self._ended = self._is_chunked = True
        for job in filter(
            None, (self._draft and self._draft[1], self._guess, *(job for _, job in reversed(self._pending)))
        ):
            job.cancel()
        self._pending.clear()

    def _rest(self) -> list[Event]:
        return self._timeline.add(self._stitcher.finish()) + self._timeline.finish(self._stitched)

    def _cut(self, span: range) -> Floats:
        return self._samples[(span.start - self._first) * FRAME_SAMPLES :][: len(span) * FRAME_SAMPLES]

    def _chunk(self, samples: Floats) -> None:
        if len(samples):
            rows, voiced = measure(samples.reshape(-1, FRAME_SAMPLES)), []
            if self._endpointer:
                voiced = [self._vad.push(row) for row in rows]
                self._endpointer.voiced += (self._measured + np.flatnonzero(voiced)).tolist()
            self._measured += len(rows)
            self._start(self._chunker.push(rows, voiced))

    def _resume(self, timeout: float | None) -> None:
        """Go on chunking, as far as the drafts are ready. A source that is far ahead waits for them."""
        chunker = self._chunker
        while isinstance(chunker, LiveChunker) and chunker.needs_wait and self._endpointer and not self._is_chunked:
            words = []
            if job := self._draft and self._draft[1]:
                is_far_ahead = len(chunker.unchunked) > _MAX_UNCHUNKED_FRAMES and not self._ended
                if not job.is_done(None if is_far_ahead else timeout):
                    return
                with suppress(Exception):  # it is met again when the window is stitched
                    words = job.future.result().words
            self._start(chunker.resume(self._endpointer.closing_frames(words)))
        if self._ended and not self._is_chunked:
            self._is_chunked = True
            self._start(chunker.finish())

    def _start(self, windows: list[Window]) -> None:
        for window in windows:
            self._pending.append((window, job := self._job_for(window)))
            if job:
                self._previous, self._key = job.future, self._job_key
        draft = self._chunker.draft
        job = self._job_for(draft)
        self._draft = (draft, job) if draft else None

    def _job_for(self, window: Window | None) -> Job[Recognised] | None:
        """That of the draft, if this is its window. Any other draft is dropped."""
        (drafted, job), self._draft = self._draft or (None, None), None
        if window is drafted:
            return job
        if job:
            job.cancel()
        self._drop_guess()
        if not window or not window.span:
            return None
        samples, recall = self._cut(window.span), None
        if self._journal:
            self._job_key = window_key(self._key, window, samples)
            recall = partial(self._journal.window, self._job_key)
        work = recognise(self._pipeline, window, samples, self._previous, recall)
        return self._queue.submit(work, to_seconds(len(window.span)))

    def _stitch(self, window: Window, result: Recognised) -> list[Event]:
        self._stitched = window.center.stop
        self._stats.count("repaired", result.retried_frames)
        if self._tap and result.encoding:
            self._tap(window, result.encoding)
        if window.span:
            self._timeline.add_levels(window.center.start, window.levels, result.lost, result.noise)
        events: list[Event] = [self._timeline.overlap(span) for span in result.overlaps]
        events += self._timeline.add(self._stitcher.push(window, result.words))
        return events + self._timeline.advance(self._stitcher.settled)

    def _partial(self) -> list[Event]:
        """A guess that is ready, after the words that wait. Another starts once there is a word's worth more speech."""
        span = self._chunker.open_span
        if not self._guess and span.stop >= max(span.start, self._guessed) + WORD_FRAMES:
            work, self._guessed = guess(self._pipeline, span, self._cut(span)), span.stop
            self._guess = self._queue.submit(work, partial=True)
        if not self._guess or not self._guess.future.done():
            return []
        words, self._guess = self._guess.future.result(), None
        waiting = [word for word in self._stitcher.waiting if words and word.end <= words[0].start]
        return [self._timeline.partial(waiting + words)] if words else []

    def _drop_guess(self) -> None:
        if self._guess:
            self._guess.cancel()
            self._guess, self._guessed = None, 0
