"""Stitching the words of successive windows into one text, with each word once and one punctuation at each seam."""

import re
from collections.abc import Callable

from parakeet_cli.pipeline.chunking import Window
from parakeet_cli.pipeline.levels import SECOND_FRAMES
from parakeet_cli.pipeline.words import SAME_WORD_FRAMES, DecodedWord
from parakeet_cli.text.disfluencies import sounds_like_filler
from parakeet_cli.text.function_words import is_function_word, needs_more
from parakeet_cli.text.numbers import is_number
from parakeet_cli.text.words import bare_lower, ends_sentence

HOLD_FRAMES = 25  # after 2 s of silence, the next word no longer changes the punctuation of the last
_ANSWERS = ("okay", "yeah", "yes", "no", "oh", "well", "alright", "sure")
_IN_NAMES = ("the", "who", "her", "his", "your")  # "in The Hague", "Your Honour"
_BEFORE_QUOTATIONS = ("said", "says", "say", "saying", "asked", "cried", "replied", "answered", "thought", "called")
_CLOSING_MARKS = re.compile(r"\W*$")


class Stitcher:
    """Holds back the words that the next window may still change, and releases the others.

    The very last word is held for its punctuation, until `hold_frames` of it have passed without another word.
    """

    def __init__(self, hold_frames: Callable[[DecodedWord], int]) -> None:
        self._hold_frames = hold_frames
        self.held: list[DecodedWord] = []
        self.settled = 0  # no word that is still to come starts before this frame
        self._last_released: DecodedWord | None = None
        self._span_end = self._center_end = 0  # of the latest window that had words

    def push(self, window: Window, words: list[DecodedWord]) -> list[DecodedWord]:
        """Take the next window's words, and return those that are now final."""
        if words:
            joined = _join_carried(self.held, words) if window.carries_state else []
            self.held = joined or join(self.held, words, window.center.start, self._span_end)
            self._span_end, self._center_end = window.span.stop, window.center.stop

        next_start = window.center.stop if window.carries_state else window.next_start
        silent_frames = window.center.stop - self._center_end
        if words or (self.held and silent_frames < self._hold_frames(self.held[-1])):
            out_of_reach = sum(word.start < next_start - SAME_WORD_FRAMES for word in self.held)
            released = self._release(max(out_of_reach - 1, 0))  # the last of them waits for its punctuation
        else:
            released = self._release(len(self.held))

        next_word_from = next_start if window.span else window.center.stop
        self.settled = max(self.settled, min([next_word_from, *(word.start for word in self.held)]))
        return released

    def finish(self) -> list[DecodedWord]:
        return self._release(len(self.held))

    def _release(self, count: int) -> list[DecodedWord]:
        """Return the first `count` words, with their punctuation settled, and times that do not overlap."""
        if count and self._last_released and self.held[0].opening.follows_cut:
            _, self.held[0] = punctuate(self._last_released, self.held[0])
        released = []
        for _ in range(count):
            word = self.held.pop(0)
            if self.held:
                word, following = punctuate(word, self.held[0])
                self.held[0] = following.with_opening(follows_cut=False)
            start = max(word.start, self.settled, self._last_released.end if self._last_released else 0)
            end = min(word.end, self.held[0].start) if self.held else word.end
            self._last_released = word._replace(start=start, end=max(end, start + 1))
            released.append(self._last_released)
        return released


def join(earlier: list[DecodedWord], later: list[DecodedWord], seam: int, overlap_end: int) -> list[DecodedWord]:
    """Join two passes whose audio overlaps until `overlap_end`: at a word that both have, or else at the seam."""
    if shared := _find_shared_word(earlier, later, seam, overlap_end):
        in_earlier, in_later = shared
        return [*earlier[:in_earlier], _merged(earlier[in_earlier], later[in_later]), *later[in_later + 1 :]]

    kept = [word for word in earlier if word.start < seam]
    if kept and later and _is_written_again(kept[-1], later[0], seam):
        earlier = kept = kept[:-1]
    covered_until = min(kept[-1].end, max(seam, kept[-1].start + 2), overlap_end) if kept else 0
    new = [word for word in later if word.start >= covered_until]
    kept += [word for word in earlier[len(kept) :] if not new or word.end <= new[0].start]
    if new:
        new[0] = new[0].with_opening(follows_cut=True)
    return kept + new


def _is_written_again(word: DecodedWord, later: DecodedWord, seam: int) -> bool:
    """Return True if a word runs over the seam, and the later pass begins with it, perhaps in figures: "$12.5"."""
    runs_over = word.end > seam and later.start <= word.end + 1  # two passes may differ by a frame
    is_in_figures = later.normalised[:1].isdigit() and is_number(word.text, word.language)
    return runs_over and (is_in_figures or word.normalised == later.normalised)


def _find_shared_word(
    earlier: list[DecodedWord], later: list[DecodedWord], seam: int, overlap_end: int
) -> tuple[int, int] | None:
    """Return a word's index in both passes. One whose times agree to a frame is best, then one near the seam."""
    candidates = []
    for in_later, second in enumerate(later):
        if second.start >= overlap_end:
            continue
        for in_earlier, first in enumerate(earlier):
            shift = abs(first.start - second.start)
            if shift <= SAME_WORD_FRAMES and first.normalised == second.normalised:
                distance = abs((first.start + first.end) / 2 - seam)
                candidates.append((shift > 1, distance, shift, in_earlier, in_later))
    return min(candidates)[-2:] if candidates else None


def _merged(earlier: DecodedWord, later: DecodedWord) -> DecodedWord:
    """Take a word's beginning from the pass that had the audio before it, and its end from the other."""
    text = _CLOSING_MARKS.sub("", earlier.text) + _CLOSING_MARKS.findall(later.text)[0]
    return earlier._replace(text=text, end=later.end, ending=later.ending)


def _join_carried(earlier: list[DecodedWord], later: list[DecodedWord]) -> list[DecodedWord]:
    """Join windows of fixed chunking. They share no word, but the seam may cut one in two."""
    if not (earlier and later[0].opening.is_mid_word):
        return [*earlier, *(word for word in later if word.normalised)]
    word, rest = earlier[-1], later[0]
    # A retry may already have decoded the whole word.
    is_whole = len(rest.normalised) > 1 and word.normalised.endswith(rest.normalised) and word.end > rest.start
    if not rest.normalised:  # the rest is only punctuation
        word = word.with_text(word.text + rest.text)
    elif not is_whole:
        word = word._replace(text=word.text + rest.text, end=rest.end)
    return [*earlier[:-1], word, *later[1:]]


def punctuate(before: DecodedWord, after: DecodedWord) -> tuple[DecodedWord, DecodedWord]:
    """Make a word's full stop and the next one's capital agree. They may not at a cut, or after a hesitation.

    At a short pause, a sentence ends only if there is both a full stop and a capital. At a long one, either is enough.
    """
    pause_frames = after.start - before.end
    is_long_pause = pause_frames > SECOND_FRAMES
    initial, rest = after.text[0], after.text[1:]

    if initial.islower() and after.opening.follows_cut and ends_sentence(before.text, None, before.language):
        if is_long_pause or not before.text.endswith("."):
            return before, after.with_text(initial.upper() + rest)
        comma = "," if pause_frames > 1 else ""
        return before.with_text(before.text.rstrip(".") + comma), after

    is_forced = after.opening.follows_cut and after.opening.has_forced_capital
    has_capital = is_forced or _has_needless_capital(before, after)
    if has_capital and not ends_sentence(before.text, after.text, before.language):
        if is_long_pause and not needs_more(bare_lower(before.text), before.language):
            return before.with_text(before.text.rstrip(",.:") + "."), after
        if rest == rest.lower():
            return before, after.with_text(initial.lower() + rest)
    return before, after


def _has_needless_capital(before: DecodedWord, after: DecodedWord) -> bool:
    """Return True if the second word has a capital that marks no name, title or quotation."""
    key, language = bare_lower(after.text), after.language
    if not after.text[0].isupper() or not after.text[1:].islower() or key.startswith("i'") or before.text[-1] in ":.":
        return False
    if sounds_like_filler(key, language):
        return True
    if sounds_like_filler(before.text, language):
        return is_function_word(key, language) or (language == "en" and key in _ANSWERS)
    may_be_in_title = before.text[0].isupper() and before.text[-1].isalnum()
    if language != "en" or may_be_in_title or bare_lower(before.text) in _BEFORE_QUOTATIONS:
        return False
    return key in _ANSWERS or (is_function_word(key, language) and key not in _IN_NAMES)
