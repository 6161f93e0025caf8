"""The main path for one channel, from samples to events. Start reading here.

`feed` measures the samples, cuts them into windows, and gives each window to the batcher, whose workers run
`pipeline.recognise` on it. `poll` takes the finished windows in order, stitches their words, and returns the events.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from parakeet_cli.engine.batcher import Job, JobQueue, Stats
from parakeet_cli.engine.journal import Journal, window_key
from parakeet_cli.events import Event
from parakeet_cli.options import Options
from parakeet_cli.pipeline.chunking import FixedChunker, LiveChunker, PauseChunker, Window
from parakeet_cli.pipeline.encoder import Encoding, PipelineSettings
from parakeet_cli.pipeline.eou import Endpointer
from parakeet_cli.pipeline.levels import WORD_FRAMES, Vad, measure
from parakeet_cli.pipeline.recognise import WindowResult, decode_partial, recognise
from parakeet_cli.pipeline.stitching import HOLD_FRAMES, Stitcher
from parakeet_cli.pipeline.timeline import Origin, Timeline
from parakeet_cli.pipeline.words import DecodedWord
from parakeet_cli.units import FRAME_SAMPLES, Floats, to_seconds

POLL_SECONDS = 0.1  # how long a caller with nothing else to do waits at a time
_MAX_UNCHUNKED_FRAMES = 250  # a source that is 20 s ahead of live chunking has to wait, which bounds the memory

EncodingHook = Callable[[Window, Encoding], None]  # is called with the first encoding of each window, in order


class ChannelStream(Protocol):
    """Takes the samples of one channel, and returns its events."""

    error: BaseException | None  # if the model fails, the stream ends with the words that it had before
    is_drained: bool  # the last event has been returned

    def feed(self, samples: Floats) -> None: ...

    def end(self) -> None:
        """End the audio, without waiting for its words."""

    def flush(self) -> list[Event]:
        """Wait for the words of all the audio so far, because the source has stalled. More audio may follow."""

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        """Return the events that are ready, waiting up to `timeout` seconds for one."""

    def cancel(self) -> None:
        """Abandon the unfinished work."""


class _Submitted(NamedTuple):
    window: Window
    job: Job[WindowResult] | None  # a silent window needs none
    journal_key: str = ""


class WindowedStream:
    """The stream of a model that encodes a window at a time, as the default model does.

    With an `endpointer` it is live: it cuts at every pause, and marks the ends of utterances.
    """

    def __init__(
        self,
        settings: PipelineSettings,
        queue: JobQueue,
        stats: Stats,
        origin: Origin,
        journal: Journal | None,
        endpointer: Endpointer | None = None,
        on_encoding: EncodingHook | None = None,
    ) -> None:
        self._settings, self._queue, self._stats, self._journal = settings, queue, stats, journal
        self._endpointer, self._on_encoding = endpointer, on_encoding
        self.error: BaseException | None = None
        self.is_drained = self._has_ended = self._is_fully_chunked = False

        self._samples = np.zeros(0, np.float32)
        self._first_frame = 0  # at which those samples begin
        self._measured_until = self._stitched_until = self._partial_until = 0

        self._vad = Vad()
        self._chunker = _chunker_for(settings.options, endpointer)
        self._stitcher = Stitcher(self._hold_frames)
        self._timeline = Timeline(origin, endpointer, settings.model.vocabulary.letters)

        self._pending: deque[_Submitted] = deque()
        self._speculative: _Submitted | None = None
        self._partial_job: Job[list[DecodedWord]] | None = None
        self._previous_key = f"{origin.channel} {type(self._chunker).__name__}"
        self._previous_result: Future[WindowResult] = Future()
        self._previous_result.set_result(WindowResult([]))

    def feed(self, samples: Floats) -> None:
        self._samples = np.concatenate([self._samples, samples])
        last_whole_frame = self._first_frame + len(self._samples) // FRAME_SAMPLES
        self._chunk(self._samples_of(range(self._measured_until, last_whole_frame)))
        self._resume_chunking(timeout=0)
        self._forget_samples_before(min(self._chunker.span_start, self._measured_until))

    def end(self) -> None:
        self._has_ended = True
        self._cancel_partial()
        self._timeline.total_samples = self._first_frame * FRAME_SAMPLES + len(self._samples)
        if leftover := len(self._samples) % FRAME_SAMPLES:
            self._chunk(np.pad(self._samples[-leftover:], (0, FRAME_SAMPLES - leftover), "symmetric"))
        self._resume_chunking(timeout=0)

    def flush(self) -> list[Event]:
        self._resume_chunking(timeout=None)
        self._submit_all(self._chunker.finish())
        events: list[Event] = []
        while self._pending:
            events += self.poll(POLL_SECONDS)
        return events if self.is_drained else events + self._last_events()

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        events: list[Event] = []
        try:
            self._resume_chunking(0 if self._pending else timeout)
            while self._is_next_window_done(timeout):
                events += self._stitch(self._pending.popleft())
                timeout = 0
            if partials and not self._pending and not self._has_ended:
                events += self._partial_result()
        except Exception as error:
            self.cancel()
            self.error = error
        if self._is_fully_chunked and not self._pending and not self.is_drained:
            self.is_drained = True
            events += self._last_events()
        return events

    def cancel(self) -> None:
        self._has_ended = self._is_fully_chunked = True
        self._cancel_speculation()
        self._cancel_partial()
        while self._pending:  # the last goes first, since it may be waiting for the one before it
            if job := self._pending.pop().job:
                job.cancel()

    # From samples to windows.

    def _chunk(self, samples: Floats) -> None:
        """Measure whole frames, and submit the windows that they complete."""
        if not len(samples):
            return
        measures = measure(samples.reshape(-1, FRAME_SAMPLES))
        voiced = []
        if self._endpointer:
            voiced = [self._vad.push(frame) for frame in measures]
            self._endpointer.voiced_frames += (self._measured_until + np.flatnonzero(voiced)).tolist()
        self._measured_until += len(measures)
        self._submit_all(self._chunker.push(measures, voiced))

    def _resume_chunking(self, timeout: float | None) -> None:
        """Give a waiting live chunker the words that it needs. After the end of the audio, cut the last chunk."""
        if self._is_fully_chunked:
            return
        chunker = self._chunker
        while isinstance(chunker, LiveChunker) and chunker.needs_wait and self._endpointer:
            words = []
            if job := self._speculative and self._speculative.job:
                is_far_ahead = len(chunker.unchunked) > _MAX_UNCHUNKED_FRAMES and not self._has_ended
                if not job.is_done(None if is_far_ahead else timeout):
                    return
                with suppress(Exception):  # the error is raised again when the window is stitched
                    words = job.future.result().words
            self._submit_all(chunker.resume(self._endpointer.commit_frames(words)))
        if self._has_ended:
            self._is_fully_chunked = True
            self._submit_all(chunker.finish())

    def _samples_of(self, span: range) -> Floats:
        start = (span.start - self._first_frame) * FRAME_SAMPLES
        return self._samples[start:][: len(span) * FRAME_SAMPLES]

    def _forget_samples_before(self, frame: int) -> None:
        self._samples = self._samples[(frame - self._first_frame) * FRAME_SAMPLES :]
        self._first_frame = frame

    # From windows to the batcher.

    def _submit_all(self, windows: list[Window]) -> None:
        """Submit the committed windows, and then the chunker's speculative one."""
        for window in windows:
            submitted = self._submit(window)
            self._pending.append(submitted)
            if submitted.job:
                self._previous_result, self._previous_key = submitted.job.future, submitted.journal_key
        if self._chunker.speculative:
            self._speculative = self._submit(self._chunker.speculative)
        elif self._speculative:
            self._cancel_speculation()
            self._cancel_partial()

    def _submit(self, window: Window) -> _Submitted:
        """Start a window's job, unless it is already running on speculation."""
        if self._speculative and self._speculative.window is window:
            submitted, self._speculative = self._speculative, None
            return submitted
        self._cancel_speculation()
        self._cancel_partial()
        if not window.span:
            return _Submitted(window, None)
        samples = self._samples_of(window.span)
        key, cached = "", None
        if self._journal:
            key = window_key(self._previous_key, window, samples)
            cached = partial(self._journal.window, key)
        work = recognise(self._settings, window, samples, self._previous_result, cached)
        return _Submitted(window, self._queue.submit(work, to_seconds(len(window.span))), key)

    def _cancel_speculation(self) -> None:
        if self._speculative and self._speculative.job:
            self._speculative.job.cancel()
        self._speculative = None

    # From finished windows to events.

    def _is_next_window_done(self, timeout: float) -> bool:
        if not self._pending:
            return False
        job = self._pending[0].job
        return job is None or job.is_done(timeout)

    def _stitch(self, submitted: _Submitted) -> list[Event]:
        window = submitted.window
        result = submitted.job.future.result() if submitted.job else WindowResult([])
        self._stitched_until = window.center.stop
        self._stats.count("repaired", result.retried_frames)
        if self._on_encoding and result.first_encoding:
            self._on_encoding(window, result.first_encoding)
        if window.span:
            self._timeline.gap_finder.add_levels(window.center.start, window.levels, result.lost, result.noise)
        events: list[Event] = [self._timeline.overlap(span) for span in result.overlaps]
        events += self._timeline.add_words(self._stitcher.push(window, result.words))
        return events + self._timeline.advance(self._stitcher.settled)

    def _last_events(self) -> list[Event]:
        return self._timeline.add_words(self._stitcher.finish()) + self._timeline.finish(self._stitched_until)

    def _hold_frames(self, last_word: DecodedWord) -> int:
        if self._endpointer:
            return self._endpointer.hold_frames(last_word) - 1  # a live window includes the first frame of its pause
        return HOLD_FRAMES

    # Partial results.

    def _partial_result(self) -> list[Event]:
        """Return a partial result if one is ready. Start another once there is a word's length of new speech."""
        span = self._chunker.unfinished_span
        if not self._partial_job and span.stop >= max(span.start, self._partial_until) + WORD_FRAMES:
            work = decode_partial(self._settings, span, self._samples_of(span))
            self._partial_job = self._queue.submit(work, partial=True)
            self._partial_until = span.stop
        if not self._partial_job or not self._partial_job.future.done():
            return []
        words = self._partial_job.future.result()
        self._partial_job = None
        if not words:
            return []
        held = [word for word in self._stitcher.held if word.end <= words[0].start]
        return [self._timeline.partial(held + words)]

    def _cancel_partial(self) -> None:
        if self._partial_job:
            self._partial_job.cancel()
            self._partial_job, self._partial_until = None, 0


def _chunker_for(options: Options, endpointer: Endpointer | None) -> PauseChunker:
    sizes = options.center_frames, options.context_frames
    if endpointer:
        return LiveChunker(*sizes)
    return FixedChunker(*sizes) if options.chunking == "fixed" else PauseChunker(*sizes)
