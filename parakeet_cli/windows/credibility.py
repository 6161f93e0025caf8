"""Telling speech from music and noise, true words from invented ones, and the better of two readings.

These are thresholds on confidence, and not on a path's score: noise and dropped speech both give sure blanks.
"""

from collections.abc import Iterator

import numpy as np

from parakeet_cli.decode.words import SAME_WORD_FRAMES, DecodedWord, mean_confidence
from parakeet_cli.text.words import common_runs
from parakeet_cli.units import Floats, percentiles
from parakeet_cli.windows.chunkers import Window
from parakeet_cli.windows.levels import ACTIVE_LEVEL, WORD_FRAMES
from parakeet_cli.windows.reader import Encoding

GAP_FRAMES, GAP_ACTIVE_FRAMES = 2 * WORD_FRAMES, WORD_FRAMES + 1  # so long without words may have lost something
TRUSTED = 0.68  # between invented text (under 0.6) and good repairs (over 0.73)
EVEN_ODDS = 0.8  # the model overrates itself: text that it makes up for an unknown language stays under this
SURE = 0.85  # ordinary speech is nearly always over this
CERTAIN = 0.92  # a grunt, a loop, or text that has slid into English stays under this
FEW_WORDS = 2  # noise is misheard as a word or two, not as a sentence
_GRUNTS = frozenset(["ah", "hmm", "huh", "mm", "mmhmm", "oh", "uh", "uhhuh", "um", "well", "what", "yeah", "yep"])
_LOOP_REPEATS = 3  # a loop says each word this often: "the wheel of the wheel..."
_SPEECH_MOTION = 0.6  # music and animals stay under it; three in four dropped sentences are over it
_STILL_MOTION = 0.4  # dropped sentences are all but always over this


class Motion:
    """How much the encoder's frames change in a centre: a lot in speech, even where no word is decoded."""

    def __init__(self, window: Window, encoding: Encoding) -> None:
        active = window.center.start + np.flatnonzero(window.levels > ACTIVE_LEVEL)
        indices = np.searchsorted(encoding.times, active)
        is_encoded = (indices > 0) & (indices < len(encoding.frames))
        self.active = active[is_encoded]
        frames, at = encoding.frames, indices[is_encoded]
        changes, sizes = (np.sqrt(np.vecdot(rows, rows)) for rows in (frames[1:] - frames[:-1], frames))
        self._change = changes[at - 1] / (sizes[at] + 1e-9)

    def total(self, span: range) -> float:
        return float(self._within(span).sum())

    def is_speech(self, span: range, at_least: float = _SPEECH_MOTION) -> bool:
        changes = self._within(span)
        return bool(len(changes) and percentiles(changes, 50)[0] >= at_least)

    def may_be_speech(self, span: range) -> bool:
        return self.is_speech(span, _STILL_MOTION)

    def _within(self, span: range) -> Floats:
        return np.asarray(self._change[slice(*self.active.searchsorted([span.start, span.stop]))])


def find_holes(
    window: Window, words: list[DecodedWord], frames: int = GAP_FRAMES, active_frames: int = GAP_ACTIVE_FRAMES
) -> Iterator[range]:
    """The stretches of the centre that have sound but no words, each trimmed to its sound, with a little room."""
    first, stop = max(window.center.start, window.span.start), min(window.center.stop, window.span.stop)
    for start, end in zip([first, *(w.end for w in words)], [*(w.start for w in words), stop], strict=True):
        start, end = max(start, first), min(end, stop)
        if end - start >= frames:
            levels = window.levels[start - window.center.start : end - window.center.start]
            active = (start + np.flatnonzero(levels > ACTIVE_LEVEL)).tolist()
            if len(active) >= active_frames:
                yield range(max(start, active[0] - WORD_FRAMES), min(end, active[-1] + 1 + WORD_FRAMES))


def missed_words(window: Window, words: list[DecodedWord], motion: Motion) -> list[range]:
    """The holes, down to one word's length, in which the encoder heard speech."""
    return list(filter(motion.is_speech, find_holes(window, words, WORD_FRAMES, WORD_FRAMES - 1)))


def is_credible(words: list[DecodedWord], speech: bool) -> bool:
    """Outside speech, a word or two must be sure."""
    if {word.key for word in words} <= _GRUNTS or _is_loop(words):
        return mean_confidence(words) >= CERTAIN
    return mean_confidence(words) >= (TRUSTED if speech or len(words) > FEW_WORDS else SURE)


def _is_loop(words: list[DecodedWord]) -> bool:
    return len(words) > 2 * _LOOP_REPEATS + 1 and _LOOP_REPEATS * len({word.key for word in words}) <= len(words) + 1


def is_invented(words: list[DecodedWord], window: Window, motion: Motion) -> bool:
    """Whether to throw a first reading away. A long sound is then repaired, or reported as a gap."""
    if not words or motion.is_speech(window.center) or is_credible(words, speech=False):
        return False
    if motion.is_speech(range(words[0].start, words[-1].end)) and is_credible(words, speech=True):
        return False  # an answer in a noisy room
    is_grunt = all(word.key in _GRUNTS for word in words)
    is_lone = len(words) <= FEW_WORDS and not len(motion.active)
    return len(motion.active) >= GAP_FRAMES or is_grunt or is_lone


def choose(first: list[DecodedWord], second: list[DecodedWord]) -> list[DecodedWord]:
    """Of two readings of the same audio: the words that they agree on, and between those the surer ones."""
    runs = common_runs([word.key for word in first], [word.key for word in second])
    words: list[DecodedWord] = []
    i = j = 0
    for a, b in ((a + n, b + n) for a, b, size in runs for n in range(size)):
        if abs(first[a].start - second[b].start) <= SAME_WORD_FRAMES:
            words += [*_surer(first[i:a], second[j:b]), first[a]]
            i, j = a + 1, b + 1
    return [*words, *_surer(first[i:], second[j:])]


def _surer(first: list[DecodedWord], second: list[DecodedWord]) -> list[DecodedWord]:
    """The model drops whole phrases, so the second's silence does not outvote a credible one. Nor does a loop."""
    if _is_loop(second) or (not second and len(first) > FEW_WORDS and is_credible(first, speech=True)):
        return first
    return max(first, second, key=lambda words: sum(word.confidence - EVEN_ODDS for word in words))
