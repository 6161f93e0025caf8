"""The words of successive windows as one sequence, punctuated across the seams."""

from collections.abc import Callable

from parakeet_cli.decode.join import SAME_WORD_FRAMES, join
from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.text.sentences import ends_sentence
from parakeet_cli.windows.chunkers import Window
from parakeet_cli.windows.levels import SECOND_FRAMES


class Stitcher:
    """Keeps back the words that the next window may still change.

    The very last word waits too, for its punctuation, until its `wait_frames` have passed without words.
    """

    def __init__(self, wait_frames: Callable[[DecodedWord], int]) -> None:
        self._wait_frames = wait_frames
        self.waiting: list[DecodedWord] = []
        self._released: DecodedWord | None = None
        self._span_end = self._spoken_end = 0
        self.settled = 0  # no word that is still to come starts before this frame

    def push(self, window: Window, words: list[DecodedWord]) -> list[DecodedWord]:
        if words:
            joined = _carried_on(self.waiting, words) if window.carries else None
            self.waiting = joined or join(self.waiting, words, window.center.start, self._span_end)
            self._span_end, self._spoken_end = window.span.stop, window.center.stop
        count, next_start = len(self.waiting), window.center.stop if window.carries else window.next_start
        if words or (count and window.center.stop - self._spoken_end < self._wait_frames(self.waiting[-1])):
            count = max(sum(word.start < next_start - SAME_WORD_FRAMES for word in self.waiting) - 1, 0)
        ready = self._release(count)
        free_from = next_start if window.span else window.center.stop
        self.settled = max(self.settled, min([free_from, *(word.start for word in self.waiting)]))
        return ready

    def finish(self) -> list[DecodedWord]:
        return self._release(len(self.waiting))

    def _release(self, count: int) -> list[DecodedWord]:
        words = self.waiting
        for index in range(count):
            if index == 0 and self._released and words[0].after_cut:
                words[0] = punctuate_seam(self._released, words[0])[1]
            if index + 1 < len(words) and words[index + 1].after_cut:
                words[index], after = punctuate_seam(words[index], words[index + 1])
                words[index + 1] = after._replace(after_cut=False)
            start = max(words[index].start, self.settled, self._released.end if self._released else 0)
            end = min([words[index].end, *(word.start for word in words[index + 1 : index + 2])])
            self._released = words[index] = words[index]._replace(start=start, end=max(end, start + 1))
        self.waiting = words[count:]
        return words[:count]


def _carried_on(earlier: list[DecodedWord], later: list[DecodedWord]) -> list[DecodedWord]:
    """With the state carried over, the windows share no word, but one may be cut in two."""
    if not (later[0].continues and earlier):
        return [*earlier, *(word for word in later if word.key)]
    last, rest = earlier[-1], later[0]
    is_whole = len(rest.key) > 1 and last.key.endswith(rest.key) and last.end > rest.start  # from a second reading
    whole = last if is_whole else last._replace(text=last.text + rest.text, end=rest.end if rest.key else last.end)
    return [*earlier[:-1], whole, *later[1:]]


def punctuate_seam(before: DecodedWord, after: DecodedWord) -> tuple[DecodedWord, DecodedWord]:
    """Each side was punctuated as a whole text.

    A sentence ends at a short pause only if both say so, with a stop and a capital; at a long one, either is enough.
    """
    pause, stop = after.start - before.end, ends_sentence(before.text, None, before.language)
    first, rest = after.text[0], after.text[1:]
    if stop and first.islower():
        if pause > SECOND_FRAMES or not before.text.endswith("."):
            return before, after._replace(text=first.upper() + rest)
        return before._replace(text=before.text.rstrip(".") + ("," if pause > 1 else "")), after
    if not stop and after.opening_capital and not ends_sentence(before.text, after.text, before.language):
        if pause > SECOND_FRAMES:
            return before._replace(text=before.text.rstrip(",.:") + "."), after
        if rest == rest.lower():
            return before, after._replace(text=first.lower() + rest)
    return before, after
