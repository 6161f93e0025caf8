"""`--chunking pauses`: windows whose edges lie in pauses, since the model drops cut sentences."""

from fractions import Fraction

import numpy as np

from parakeet_cli.pipeline.chunking.fixed import MIN_LAST_FRAMES
from parakeet_cli.pipeline.chunking.levels import PAUSE_LEVEL, LevelHistory
from parakeet_cli.pipeline.chunking.window import PAD_FRAMES, Window
from parakeet_cli.units import Floats

SMOOTH_FRAMES = 5  # 400 ms
MARGIN_FRAMES = 6  # the silence kept around the sound in a window
_MIN_CONTEXT_FRAMES = 6  # less would not hold a word for the two windows to agree on
_EDGE_FRAMES = 4  # with less silence after it, the last word is often misheard
_QUIET_EDGE_FRAMES = 2  # an edge with this much silence of its own needs none
_MIN_PADDED_FRAMES = 15  # a lone word is no cut sentence, and the fade into padding would take much of it
_BREATH_FRAMES = 7  # a shorter pause is a breath; counting longer ones too would cost over 5% of the speed
_PAST_BREATH_FRAMES = (8, 14)  # the least and most that is heard after one
_EARLY_COST = 0.003  # for each frame by which a seam comes before the middle of the longest centre
_EARLIEST_SEAM = Fraction(2, 7)  # of the longest centre: shorter windows cost speed and accuracy
_SEAM_LEVELS = (0.1, 0.7)  # how deep a silence is, or how loud a word, says nothing more about a seam
_SEAM_SCALES_FRAMES = (3, 7, 13)  # a gap between words, a breath, and a pause between sentences


def _quiet_run(levels: Floats) -> int:
    return int(np.append(levels < PAUSE_LEVEL, False).argmin())


def smooth(levels: Floats, frames: int = SMOOTH_FRAMES) -> Floats:
    padded = np.pad(levels, frames // 2, mode="edge")
    return (np.convolve(padded, np.ones(frames), "valid") / frames).astype(np.float32)


def _seam_costs(levels: Floats, center_frames: int) -> Floats:
    """Lowest in the middle of a long pause, where a sentence is most likely to end."""
    clipped = levels.clip(*_SEAM_LEVELS)
    early = np.maximum(center_frames // 2 - np.arange(len(levels)), 0) * _EARLY_COST
    return np.asarray(np.mean([smooth(clipped, frames) for frames in _SEAM_SCALES_FRAMES], axis=0) + early, np.float32)


class PauseChunker:
    def __init__(self, center_frames: int, context_frames: int) -> None:
        self._center, self._context = center_frames, context_frames
        self._history = LevelHistory()
        self._start = 0
        self.needed_from = 0

    @property
    def open_span(self) -> range:
        return range(0)

    def push(self, row: Floats, voiced: bool) -> list[Window]:
        self._history.append(row)
        return self._cut_if_full()

    def finish(self) -> list[Window]:
        end, windows = self._history.end, self._cut_until_rest_fits()
        if self._start < end:
            windows.append(self._commit(self._window(end, end, end, last=True)))
        return windows

    def _cut_until_rest_fits(self) -> list[Window]:
        windows = []
        while self._history.end - self._start > self._center:
            windows.append(self._cut())
        return windows

    def _cut_if_full(self) -> list[Window]:
        ahead = max(self._context, MIN_LAST_FRAMES) + SMOOTH_FRAMES // 2
        return [self._cut()] if self._history.end - self._start >= self._center + ahead else []

    def _cut(self) -> Window:
        """End the centre at the best pause, with context if that is no pause."""
        start, end = self._start, self._history.end
        raw = self._history.voice_levels(start, end)
        levels = smooth(raw)

        def quietest(first: int, last: int) -> int:
            return first + int(levels[first - start : last - start + 1].argmin())

        latest = min(start + self._center, end - MIN_LAST_FRAMES)
        earliest = min(start + int(self._center * _EARLIEST_SEAM), latest)
        seam = earliest + int(_seam_costs(raw, self._center)[earliest - start : latest - start + 1].argmin())
        if levels[seam - start] >= PAUSE_LEVEL and self._context:
            near = min(_MIN_CONTEXT_FRAMES, self._context)
            before = quietest(max(seam - self._context, start), seam - near)
            after = quietest(seam + near, seam + self._context)
        else:  # both windows may hear all of a short pause
            earlier, later = _quiet_run(raw[: seam - start][::-1]), _quiet_run(raw[seam - start :])
            before = seam - min(earlier, max(_EDGE_FRAMES - later, 0), self._context)
            after = seam + min(later, max(_EDGE_FRAMES - earlier, 0), self._context)
            if earlier + later < _BREATH_FRAMES:  # only the next words can tell whether the sentence goes on
                after = quietest(*(seam + min(later + frames, self._context) for frames in _PAST_BREATH_FRAMES))
        return self._commit(self._window(seam, after, before))

    def _window(self, seam: int, span_end: int, next_start: int, last: bool = False) -> Window:
        first, center = self.needed_from, range(self._start, seam)
        levels = self._history.levels(first, span_end)
        sounds = np.flatnonzero(self._history.audible(first, span_end))
        low = high = 0
        if len(sounds):
            low, high = max(int(sounds[0]) - MARGIN_FRAMES, 0), min(int(sounds[-1]) + 1 + MARGIN_FRAMES, len(levels))
        zeros = np.isnan(self._history.rows(first + low, first + high)[:, 0])  # the encoder gets none
        quiet = levels[low:high][~zeros] < PAUSE_LEVEL
        is_phrase = high - low >= _MIN_PADDED_FRAMES
        lead, tail = (
            0 if edge.all() or not is_phrase else PAD_FRAMES
            for edge in (quiet[:_QUIET_EDGE_FRAMES], quiet[-_QUIET_EDGE_FRAMES:])
        )
        own_levels = levels[center.start - first : center.stop - first]
        span, gains = range(first + low, first + high), self._history.gains(first + low, first + high)
        return Window(center, span, own_levels, next_start, (lead, tail), last, gains=gains)

    def _commit(self, window: Window) -> Window:
        self._start, self.needed_from = window.center.stop, window.next_start
        return window
