"""Joining the words of successive windows into one sequence."""

import re
from collections.abc import Callable

from parakeet_cli.pipeline.assembly.seams import mend
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.words import DecodedWord

_SAME_WORD_FRAMES = 3
_MARKS = re.compile(r"\W*$")


class Stitcher:
    """Holds back the words that the next window may still change.

    The very last word waits too, for its punctuation, until its `hold_frames` have passed without words.
    """

    def __init__(self, hold_frames: Callable[[DecodedWord], int]) -> None:
        self._hold = hold_frames
        self._held: list[DecodedWord] = []
        self._released: DecodedWord | None = None
        self._span_end = self._spoken_end = 0
        self.settled = 0  # no word that is still to come starts before this frame

    @property
    def held(self) -> tuple[DecodedWord, ...]:
        return tuple(self._held)

    def push(self, window: Window, words: list[DecodedWord]) -> list[DecodedWord]:
        if words:
            self._held = join(self._held, words, window.center.start, range(window.span.start, self._span_end))
            self._span_end, self._spoken_end = window.span.stop, window.center.stop
        count = len(self._held)
        if words or (self._held and window.center.stop - self._spoken_end < self._hold(self._held[-1])):
            count = max(sum(word.start < window.next_start - _SAME_WORD_FRAMES for word in self._held) - 1, 0)
        ready = self._release(count)
        free_from = window.next_start if window.span else window.center.stop
        self.settled = max(self.settled, min([free_from, *(word.start for word in self._held)]))
        return ready

    def finish(self) -> list[DecodedWord]:
        return self._release(len(self._held))

    def _release(self, count: int) -> list[DecodedWord]:
        held = self._held
        for index in range(count):
            if index == 0 and self._released and held[0].after_cut:
                held[0] = mend(self._released, held[0])[1]
            if index + 1 < len(held) and held[index + 1].after_cut:
                held[index], after = mend(held[index], held[index + 1])
                held[index + 1] = after._replace(after_cut=False)
            start = max(held[index].start, self.settled, self._released.end if self._released else 0)
            end = min([held[index].end, *(word.start for word in held[index + 1 : index + 2])])
            self._released = held[index] = held[index]._replace(start=start, end=max(end, start + 1))
        self._held = held[count:]
        return held[:count]


def join(earlier: list[DecodedWord], later: list[DecodedWord], seam: int, overlap: range) -> list[DecodedWord]:
    """Change over at a word that both heard in the `overlap`, or else at the seam."""
    if later[0].continues and earlier:
        rest = later[0]
        whole = earlier[-1]._replace(text=earlier[-1].text + rest.text, end=rest.end if rest.key else earlier[-1].end)
        return [*earlier[:-1], whole, *later[1:]]
    if later[0].exclusive:
        return [*earlier, *(word for word in later if word.key)]
    agreed = [
        (abs(a.start - b.start) > 1, abs(a.start + a.end - 2 * seam), abs(a.start - b.start), i, j)
        for i, a in enumerate(earlier)
        for j, b in enumerate(later)
        if a.key == b.key and abs(a.start - b.start) <= _SAME_WORD_FRAMES and b.start < overlap.stop
    ]
    if agreed:
        *_, i, j = min(agreed)
        # The earlier window knows what came before the word, and the later one what follows it.
        text = _MARKS.sub("", earlier[i].text) + _MARKS.findall(later[j].text)[0]
        return [
            *earlier[:i],
            earlier[i]._replace(text=text, end=later[j].end, mark_confidence=later[j].mark_confidence),
            *later[j + 1 :],
        ]
    kept = [word for word in earlier if word.start < seam]
    taken_until = min(kept[-1].end, max(seam, kept[-1].start + 2)) if kept else 0
    fresh = [word for word in later if word.start >= taken_until]
    kept += [word for word in earlier[len(kept) :] if not fresh or word.end <= fresh[0].start]
    return [*kept, *(word._replace(after_cut=True) if not i else word for i, word in enumerate(fresh))]
