"""Chunking: cutting a stream into windows, at pauses, on a fixed grid, or live.

A window's center is the part whose words count, and its context is the audio on either side that only helps the
encoder. Two centers meet at a seam. Positions are encoder frames of 80 ms, counted from the start of the stream.
The same audio gives the same windows, whatever the size of the blocks in which it arrives.
"""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from parakeet_cli.pipeline.levels import PAUSE_LEVEL, SECOND_FRAMES, WORD_FRAMES, LevelHistory, smooth
from parakeet_cli.pipeline.words import DecodedWord
from parakeet_cli.units import Flags, Floats, runs

PAD_FRAMES = 4  # with less silence after it, the last word is often decoded wrongly
PAUSE_FRAMES = 3  # a shorter silence is only the space between two words
_BREATH_FRAMES = 7  # a shorter pause is a breath; adding context after longer ones would cost over 5% of the speed
# Of a longer pause, only these frames are encoded. Most come last, because the model may emit a word early.
_KEPT_AFTER_SPEECH, _KEPT_BEFORE_SPEECH = 1, 3
_THINKING_FRAMES = 50  # 4 s; a longer pause commits a live window, however patient the listener is
_CLICK_FRAMES = 2  # a shorter sound is not speech, and a shorter silence is not a pause
_EARLIEST_SEAM = 2 / 7  # as a share of the longest center; shorter windows cost speed and accuracy
_EARLY_SEAM_COST = 0.003  # for each frame by which a seam comes before the middle of the longest center
_SEAM_LEVELS = (0.1, 0.7)  # levels are clipped to these, since a deeper silence does not make a better seam


@dataclass(frozen=True, eq=False)
class Window:
    """One chunk of a stream. The centers of successive windows touch, and leave no frame out."""

    center: range
    span: range  # the frames that are encoded: the center and its context, or none if they are silent
    levels: Floats  # the loudness of each frame of the center
    next_start: int  # no later window's span begins before this frame
    pad: tuple[int, int] = (0, 0)  # frames of background noise to add before and after the span
    is_last: bool = False  # the last chunk of a recording or of a live phrase, after which the decoder is flushed
    gains: Floats | None = None  # decibels to add to each frame of the span
    skipped: tuple[range, ...] = ()  # the middles of the span's long pauses, which are not encoded
    carries_state: bool = False  # the decoder starts in the previous window's state, and decodes only the center

    def kept_words(self, words: list[DecodedWord]) -> list[DecodedWord]:
        """Return the words of the span that this window passes on to stitching."""
        if self.carries_state:
            return [word for word in words if word.start in self.center]
        return words

    def split(self, seam: int) -> tuple["Window", "Window"]:
        """Split this window in two, at a frame inside its center."""
        offset = seam - self.center.start
        first = Window(
            center=self.center[:offset],
            span=range(self.span.start, seam),
            levels=self.levels[:offset],
            next_start=seam,
            pad=(self.pad[0], PAD_FRAMES),
        )
        second = Window(
            center=self.center[offset:],
            span=range(seam, self.span.stop),
            levels=self.levels[offset:],
            next_start=self.next_start,
            pad=(PAD_FRAMES, self.pad[1]),
            is_last=self.is_last,
        )
        return first, second


class _Cut(NamedTuple):
    """Where one window ends and the next begins."""

    seam: int
    span_end: int  # of the window before the seam
    next_start: int  # where the span of the window after the seam begins


class PauseChunker:
    """Cuts at pauses, because the model often drops a sentence that is cut in the middle. This is the default."""

    def __init__(self, center_frames: int, context_frames: int) -> None:
        self._center_frames = center_frames
        self._context_frames = context_frames
        # A cut is chosen once there is the longest center, and enough after it to judge a seam at its very end.
        self._most_uncut_frames = center_frames + max(context_frames, SECOND_FRAMES) + _CLICK_FRAMES - 1
        self._history = LevelHistory()
        self._center_start = 0
        self.span_start = 0  # of the next window; earlier samples are no longer needed
        self.speculative: Window | None = None  # may be decoded now, but counts only if `push` later returns it

    @property
    def unfinished_span(self) -> range:
        """Return the live speech that no window covers yet, for a partial result."""
        return range(0)

    def push(self, measures: Floats, voiced: list[bool]) -> list[Window]:
        """Take the `levels.measure` of any number of frames, and return the windows that they complete."""
        windows = []
        while len(measures):
            room = self._most_uncut_frames + 1 - self._uncut_frames
            self._history.extend(measures[:room])
            windows += self._cut_down_to(self._most_uncut_frames)
            measures = measures[room:]
        return windows

    def finish(self) -> list[Window]:
        """Return the windows of the audio that is left. The last of them is flushed."""
        windows = self._cut_down_to(self._center_frames)
        if self._uncut_frames > 0:
            windows.append(self._commit(self._last_window()))
        return windows

    @property
    def _uncut_frames(self) -> int:
        return self._history.end - self._center_start

    def _cut_down_to(self, frames: int) -> list[Window]:
        """Cut windows off until at most that many frames are left."""
        windows = []
        while self._uncut_frames > frames:
            # A second is always left, so that the last window is never too short to decode.
            latest = min(self._center_start + self._center_frames, self._history.end - SECOND_FRAMES)
            windows.append(self._commit(self._window(self._choose_cut(latest))))
        return windows

    def _choose_cut(self, latest: int) -> _Cut:
        """Put the seam in the best pause up to the frame `latest`, and add context only where it is needed."""
        start, context = self._center_start, self._context_frames
        levels = self._history.voice_levels(range(start, self._history.end))
        smoothed = smooth(levels)

        def lowest(values: Floats, first: int, last: int) -> int:
            return first + int(values[first - start : last - start + 1].argmin())

        earliest = min(start + round(self._center_frames * _EARLIEST_SEAM), latest)
        seam = lowest(self._seam_costs(levels), earliest, latest)

        if smoothed[seam - start] >= PAUSE_LEVEL and context:
            # The seam is in unbroken speech. The windows overlap by a word or more, where they can be joined.
            overlap = min(WORD_FRAMES, context)
            span_end = lowest(smoothed, seam + overlap, seam + context)
            next_start = lowest(smoothed, max(seam - context, start), seam - overlap)
            return _Cut(seam, span_end, next_start)

        # The seam is in a pause. If the pause is short, both windows get all of it.
        quiet_before = _leading_quiet_frames(levels[: seam - start][::-1])
        quiet_after = _leading_quiet_frames(levels[seam - start :])
        next_start = seam - min(quiet_before, max(PAD_FRAMES - quiet_after, 0), context)
        span_end = seam + min(quiet_after, max(PAD_FRAMES - quiet_before, 0), context)
        if quiet_before + quiet_after < _BREATH_FRAMES:
            # After a mere breath, only the next words show whether the sentence goes on.
            nearest = min(quiet_after + _BREATH_FRAMES + 1, context)
            furthest = min(quiet_after + 2 * _BREATH_FRAMES, context)
            span_end = lowest(smoothed, seam + nearest, seam + furthest)
        return _Cut(seam, span_end, next_start)

    def _seam_costs(self, levels: Floats) -> Floats:
        """Rate each frame as a seam. The cost is lowest in a long pause, where a sentence is most likely to end."""
        clipped = levels.clip(*_SEAM_LEVELS)
        loudness = np.mean([smooth(clipped, width) for width in (PAUSE_FRAMES, _BREATH_FRAMES, SECOND_FRAMES)], axis=0)
        frames_early = np.maximum(self._center_frames // 2 - np.arange(len(levels)), 0)
        return np.asarray(loudness + frames_early * _EARLY_SEAM_COST, np.float32)

    def _last_window(self) -> Window:
        end = self._history.end
        return replace(self._window(_Cut(end, end, end)), is_last=True)

    def _window(self, cut: _Cut) -> Window:
        center = range(self._center_start, cut.seam)
        span = self._trimmed_to_sound(range(self.span_start, cut.span_end))
        levels = self._history.levels(center)
        gains = self._history.gains(span)
        return Window(
            center, span, levels, cut.next_start, self._padding(span), gains=gains, skipped=self._skipped(span)
        )

    def _skipped(self, span: range) -> tuple[range, ...]:
        """Return the middle of each long pause."""
        pauses = (span[run.start : run.stop] for run in runs(self._history.surely_quiet(span)))
        middles = (pause[_KEPT_AFTER_SPEECH:-_KEPT_BEFORE_SPEECH] for pause in pauses)
        return tuple(middle for middle in middles if middle)

    def _trimmed_to_sound(self, span: range) -> range:
        """Leave out the silence at both ends, except for a word's length of it."""
        audible = np.flatnonzero(self._history.audible(span)).tolist()
        if not audible:
            return span[:0]
        return span[max(audible[0] - WORD_FRAMES, 0) : audible[-1] + 1 + WORD_FRAMES]

    def _padding(self, span: range) -> tuple[int, int]:
        """Pad each end of the span that has no silence of its own."""
        if len(span) < SECOND_FRAMES + _CLICK_FRAMES:  # fading into the padding would take much of a lone word
            return 0, 0
        is_encoded = ~self._history.zeros(span)  # digital zeros are trimmed before encoding
        is_quiet: Flags = self._history.levels(span)[is_encoded] < PAUSE_LEVEL
        before = 0 if is_quiet[:_CLICK_FRAMES].all() else PAD_FRAMES
        after = 0 if is_quiet[-_CLICK_FRAMES:].all() else PAD_FRAMES
        return before, after

    def _commit(self, window: Window) -> Window:
        self._center_start = window.center.stop
        self.span_start = window.next_start
        return window


def _leading_quiet_frames(levels: Floats) -> int:
    return int(np.append(levels < PAUSE_LEVEL, False).argmin())


class FixedChunker(PauseChunker):
    """Cuts equal centers with equal context on both sides, and carries the decoder's state across each seam."""

    def _choose_cut(self, latest: int) -> _Cut:
        span_end = min(latest + self._context_frames, self._history.end)
        return _Cut(latest, span_end, next_start=max(latest - self._context_frames, 0))

    def _window(self, cut: _Cut) -> Window:
        trimmed = super()._window(cut)
        is_silent = not trimmed.span
        span = range(self.span_start, self.span_start if is_silent else cut.span_end)
        return replace(trimmed, span=span, pad=(0, 0), gains=self._history.gains(span), carries_state=True)

    def _skipped(self, span: range) -> tuple[range, ...]:
        return ()


class LiveChunker(PauseChunker):
    """Cuts at every pause, so that live words come out early.

    At the first quiet frame, the speech so far becomes a speculative window, which is committed if the pause lasts.
    How long it has to last depends on the words. Chunking therefore stops while `needs_wait` is
    true, until the caller has decoded the window and passed the length to `resume`.
    """

    def __init__(self, center_frames: int, context_frames: int) -> None:
        super().__init__(center_frames, context_frames)
        self.unchunked: deque[tuple[Floats, bool]] = deque()  # each frame's measures, and whether it is voiced
        self._wait_frames: int | None = None  # the pause that commits the speculative window, once that is known
        self._voiced_frames = 0  # since the last committed window
        self._quiet_frames = 0  # since the last voiced frame

    @property
    def needs_wait(self) -> bool:
        return self.speculative is not None and self._wait_frames is None and self._quiet_frames >= PAUSE_FRAMES

    @property
    def unfinished_span(self) -> range:
        is_speaking = self._voiced_frames and not self.speculative
        return range(self.span_start, self._history.end if is_speaking else 0)

    def push(self, measures: Floats, voiced: list[bool]) -> list[Window]:
        self.unchunked += zip(measures, voiced, strict=True)
        return self._chunk_waiting_frames()

    def resume(self, wait_frames: int) -> list[Window]:
        """Go on chunking, given the length of the pause that commits the speculative window."""
        self._wait_frames = min(wait_frames, _THINKING_FRAMES)
        return self._commit_if_pause_lasted() + self._chunk_waiting_frames()

    def finish(self) -> list[Window]:
        self._voiced_frames = 0
        if self.speculative:
            return [self._end_phrase(self.speculative), self._silent_window()]
        return super().finish()

    def _skipped(self, span: range) -> tuple[range, ...]:
        return ()  # its pauses are short, and a faint answer may be no louder than they are

    def _chunk_waiting_frames(self) -> list[Window]:
        windows = []
        while self.unchunked and not self.needs_wait:
            measures, is_voiced = self.unchunked.popleft()
            self._history.extend(measures[None])
            windows += self._after_voiced_frame() if is_voiced else self._after_quiet_frame()
        return windows

    def _after_voiced_frame(self) -> list[Window]:
        self._voiced_frames += 1
        self._quiet_frames = 0
        self.speculative = None
        return self._cut_down_to(self._most_uncut_frames)

    def _after_quiet_frame(self) -> list[Window]:
        self._quiet_frames += 1
        if self.speculative:
            return self._commit_if_pause_lasted()
        if self._voiced_frames >= _CLICK_FRAMES:
            return self._speculate()
        if self._voiced_frames and self._quiet_frames < PAUSE_FRAMES:  # the click may yet be the start of a word
            return self._cut_down_to(self._most_uncut_frames)
        return [self._silent_window()]

    def _speculate(self) -> list[Window]:
        windows = self._cut_down_to(self._center_frames)
        window = self._last_window()
        self.speculative = replace(window, pad=(window.pad[0], PAD_FRAMES))  # stands for the pause that is to come
        self._wait_frames = None
        return windows

    def _commit_if_pause_lasted(self) -> list[Window]:
        if self.speculative and self._wait_frames is not None and self._quiet_frames >= self._wait_frames:
            return [self._end_phrase(self.speculative), self._silent_window()]
        return []

    def _silent_window(self) -> Window:
        """Pass the frames so far on as silence. The next span may reach a word's length back into it."""
        center = range(self._center_start, self._history.end)
        next_start = max(center.stop - WORD_FRAMES, self.span_start)
        return self._end_phrase(Window(center, range(0), np.zeros(len(center), np.float32), next_start))

    def _end_phrase(self, window: Window) -> Window:
        self._voiced_frames = 0
        self.speculative = None
        return self._commit(window)
