"""Where to cut: at pauses, on a fixed grid, or live. The same measures give the same windows, however they arrive."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.units import Floats
from parakeet_cli.windows.levels import PAUSE_LEVEL, PHRASE_FRAMES, SECOND_FRAMES, WORD_FRAMES, LevelHistory, smooth

PAD_FRAMES = 4  # with less silence after it, the last word is often misheard
PAUSE_FRAMES = 3  # less is a gap between words
_BREATH_FRAMES = 7  # a shorter pause is a breath; hearing past longer ones too would cost over 5% of the speed
_CLICK_FRAMES = 2  # less than this is no sound, and no silence
_EARLY_COST = 0.003  # for each frame by which a seam comes before the middle of the longest centre
_EARLIEST_SEAM = 2 / 7  # of the longest centre: shorter windows cost speed and accuracy
_SEAM_LEVELS = (0.1, 0.7)  # how deep a silence is, or how loud a word, says nothing more about a seam


@dataclass(frozen=True, eq=False)
class Window:
    center: range  # whose words count. The centres of a stream follow one another and leave no frame out
    span: range  # what the encoder gets; empty if there is nothing to hear
    levels: Floats  # of the centre's frames
    next_start: int  # no later window hears a frame before this
    pad: tuple[int, int] = (0, 0)  # frames of made-up silence, for an edge with too little of its own
    last: bool = False  # ends the recording or a live phrase, so the decoder is flushed
    gains: Floats | None = None  # decibels to add to each frame of the span
    carries: bool = False  # the decoder goes on from the window before, and reads only the centre

    def own(self, words: list[DecodedWord]) -> list[DecodedWord]:
        """Of a reading of the whole span, what this window passes on."""
        return [word for word in words if word.start in self.center] if self.carries else words

    def split(self, seam: int) -> tuple["Window", "Window"]:
        """Two windows that meet at a frame inside the centre."""
        (lead, tail), at = self.pad, seam - self.center.start
        first = Window(self.center[:at], range(self.span.start, seam), self.levels[:at], seam, (lead, PAD_FRAMES))
        second = Window(self.center[at:], range(seam, self.span.stop), self.levels[at:], self.next_start)
        return first, replace(second, pad=(PAD_FRAMES, tail), last=self.last)


class PauseChunker:
    """Edges lie in pauses, since the model drops cut sentences."""

    def __init__(self, center_frames: int, context_frames: int) -> None:
        self._center, self._context = center_frames, context_frames
        self._full = center_frames + max(context_frames, SECOND_FRAMES) + _CLICK_FRAMES
        self._history = LevelHistory()
        self._start = 0
        self.needed_from = 0  # the first frame that a coming window can hear
        self.draft: Window | None = None  # worth starting on, though it counts only if `push` then gives it

    @property
    def open_span(self) -> range:
        """The speech that no window covers yet, if it is worth a guess."""
        return range(0)

    def push(self, rows: Floats, voiced: list[bool]) -> list[Window]:
        """Take the measures of any number of frames."""
        windows = []
        while len(rows):
            room = self._start + self._full - self._history.end
            self._history.extend(rows[:room])
            windows += self._cut_down_to(self._full - 1)
            rows = rows[room:]
        return windows

    def finish(self) -> list[Window]:
        end, windows = self._history.end, self._cut_down_to(self._center)
        return windows + ([self._commit(self._window(end, end, end, last=True))] if self._start < end else [])

    def _cut_down_to(self, frames: int) -> list[Window]:
        windows = []
        while self._history.end - self._start > frames:
            latest = min(self._start + self._center, self._history.end - SECOND_FRAMES)  # the last is never a scrap
            windows.append(self._commit(self._window(*self._seam(latest))))
        return windows

    def _seam(self, latest: int) -> tuple[int, int, int]:
        """The best pause, where this window ends, and where the next begins: with context if that is no pause."""
        start, context = self._start, self._context
        raw = self._history.voice_levels(range(start, self._history.end))
        levels, clipped = smooth(raw), raw.clip(*_SEAM_LEVELS)

        def quietest(first: int, last: int, costs: Floats = levels) -> int:
            return first + int(costs[first - start : last - start + 1].argmin())

        # Lowest in the middle of a long pause, where a sentence is most likely to end.
        costs = np.mean([smooth(clipped, n) for n in (PAUSE_FRAMES, _BREATH_FRAMES, SECOND_FRAMES)], axis=0)
        costs = costs + np.maximum(self._center // 2 - np.arange(len(raw)), 0) * _EARLY_COST
        seam = quietest(min(start + round(self._center * _EARLIEST_SEAM), latest), latest, costs.astype(np.float32))
        if levels[seam - start] >= PAUSE_LEVEL and context:
            near = min(WORD_FRAMES, context)  # for the two windows to agree on
            return seam, quietest(seam + near, seam + context), quietest(max(seam - context, start), seam - near)
        earlier, later = _quiet_run(raw[: seam - start][::-1]), _quiet_run(raw[seam - start :])
        before = seam - min(earlier, max(PAD_FRAMES - later, 0), context)  # both may hear all of a short pause
        after = seam + min(later, max(PAD_FRAMES - earlier, 0), context)
        if earlier + later < _BREATH_FRAMES:  # only the next words can tell whether the sentence goes on
            after = quietest(
                seam + min(later + _BREATH_FRAMES + 1, context), seam + min(later + 2 * _BREATH_FRAMES, context)
            )
        return seam, after, before

    def _window(self, seam: int, span_end: int, next_start: int, last: bool = False) -> Window:
        """Its span is trimmed to the sound, with a word's time around it."""
        history, center, span = self._history, range(self._start, seam), range(self.needed_from, span_end)
        sounds = np.flatnonzero(history.audible(span)).tolist()
        span = span[max(sounds[0] - WORD_FRAMES, 0) : sounds[-1] + 1 + WORD_FRAMES] if sounds else span[:0]
        quiet = history.levels(span)[~history.zeros(span)] < PAUSE_LEVEL  # the encoder gets no zeros
        is_word = len(span) < SECOND_FRAMES + _CLICK_FRAMES  # it is no cut sentence, and the fade would take much of it
        lead, tail = (0 if is_word or e.all() else PAD_FRAMES for e in (quiet[:_CLICK_FRAMES], quiet[-_CLICK_FRAMES:]))
        return Window(center, span, history.levels(center), next_start, (lead, tail), last, gains=history.gains(span))

    def _commit(self, window: Window) -> Window:
        self._start, self.needed_from = window.center.stop, window.next_start
        return window


def _quiet_run(levels: Floats) -> int:
    return int(np.append(levels < PAUSE_LEVEL, False).argmin())


class FixedChunker(PauseChunker):
    """Equal centres on the frame grid, with equal context on both sides."""

    def _seam(self, latest: int) -> tuple[int, int, int]:
        return latest, min(latest + self._context, self._history.end), max(latest - self._context, 0)

    def _window(self, seam: int, span_end: int, next_start: int, last: bool = False) -> Window:
        window = super()._window(seam, span_end, next_start, last)
        span = range(self.needed_from, span_end if window.span else self.needed_from)
        return replace(window, span=span, pad=(0, 0), gains=self._history.gains(span), carries=True)


class LiveChunker(PauseChunker):
    """A window is drafted at the first quiet frame, and closed if the pause lasts.

    How long a pause a short one needs depends on its words, so chunking stands still until `resume` has said that.
    """

    def __init__(self, center_frames: int, context_frames: int) -> None:
        super().__init__(center_frames, context_frames)
        self.unchunked: deque[tuple[Floats, bool]] = deque()
        self._wait: int | None = None  # of the draft
        self._voiced = self._quiet = 0

    @property
    def needs_wait(self) -> bool:
        return self.draft is not None and self._wait is None and self._quiet >= PAUSE_FRAMES

    @property
    def open_span(self) -> range:
        return range(self.needed_from, self._history.end if self._voiced and not self.draft else 0)

    def push(self, rows: Floats, voiced: list[bool]) -> list[Window]:
        self.unchunked += zip(rows, voiced, strict=True)
        windows = []
        while self.unchunked and not self.needs_wait:
            windows += self._push_frame(*self.unchunked.popleft())
        return windows

    def resume(self, wait_frames: int) -> list[Window]:
        self._wait = min(wait_frames, WORD_FRAMES + PAUSE_FRAMES)
        return self._close_draft() + self.push(np.zeros(0, np.float32), [])

    def finish(self) -> list[Window]:
        self._voiced = 0
        return [self._close(self.draft), self._silence()] if self.draft else super().finish()

    def _push_frame(self, row: Floats, voiced: bool) -> list[Window]:
        self._history.extend(row[None])
        if voiced:
            self._voiced, self._quiet, self.draft = self._voiced + 1, 0, None
            return self._cut_down_to(self._full - 1)
        self._quiet += 1
        if self.draft:
            return self._close_draft()
        if self._voiced >= _CLICK_FRAMES:
            windows, end = self._cut_down_to(self._center), self._history.end
            window = self._window(end, end, end, last=True)
            self.draft = replace(window, pad=(window.pad[0], PAD_FRAMES))  # the pause that has not been heard yet
            self._wait = PAUSE_FRAMES if len(window.center) >= PHRASE_FRAMES else None
            return windows
        return self._cut_down_to(self._full - 1) if self._voiced and self._quiet < PAUSE_FRAMES else [self._silence()]

    def _close_draft(self) -> list[Window]:
        if self.draft and self._wait is not None and self._quiet >= self._wait:
            return [self._close(self.draft), self._silence()]
        return []

    def _silence(self) -> Window:
        center = range(self._start, self._history.end)
        next_start = max(center.stop - WORD_FRAMES, self.needed_from)
        return self._close(Window(center, range(0), np.zeros(len(center), np.float32), next_start))

    def _close(self, window: Window) -> Window:
        self._voiced, self.draft = 0, None
        return self._commit(window)
