"""Judging a decoding pass: whether there was speech, whether its words are hallucinated, and which of two is better.

The thresholds are on the words' confidence, and not on the score of the whole path. Noise and dropped speech both
give confident blanks, so a path's score cannot tell them from silence.
"""

from collections.abc import Iterator

import numpy as np

from parakeet_cli.pipeline.chunking import Window
from parakeet_cli.pipeline.encoder import Encoding
from parakeet_cli.pipeline.levels import ACTIVE_LEVEL, WORD_FRAMES
from parakeet_cli.pipeline.words import SAME_WORD_FRAMES, DecodedWord, mean_confidence
from parakeet_cli.text.words import common_runs
from parakeet_cli.units import Floats, percentiles

# A span without words may have lost something if it is this long, and has this many loud frames.
GAP_FRAMES = 2 * WORD_FRAMES
GAP_ACTIVE_FRAMES = WORD_FRAMES + 1

CREDIBLE = 0.68  # between hallucinated text (under 0.6) and good repairs (over 0.73)
EVEN_ODDS = 0.8  # the model overrates itself: text that it hallucinates for an unknown language stays under this
CONFIDENT = 0.85  # ordinary speech is nearly always over this
VERY_CONFIDENT = 0.92  # a grunt, a loop, or text that has drifted into English stays under this

FEW_WORDS = 2  # noise is decoded as a word or two, and not as a sentence
_GRUNTS = frozenset(["ah", "hmm", "huh", "mm", "mmhmm", "oh", "uh", "uhhuh", "um", "well", "what", "yeah", "yep"])
_LOOP_REPEATS = 3  # a loop has each word this often: "the wheel of the wheel of the wheel"

_SPEECH_CHANGE = 0.6  # music and animals stay under this, and three in four dropped sentences are over it
_POSSIBLE_SPEECH_CHANGE = 0.4  # nearly all dropped sentences are over this


class SpeechActivity:
    """Tells speech from other sound by how much the encoder's output changes from one frame to the next.

    It changes a lot in speech, even where the decoder emits no word. Only the loud frames of the center are counted.
    """

    def __init__(self, window: Window, encoding: Encoding) -> None:
        loud_times = window.center.start + np.flatnonzero(window.levels > ACTIVE_LEVEL)
        indices = np.searchsorted(encoding.times, loud_times)
        is_encoded = (indices > 0) & (indices < len(encoding.frames))
        indices = indices[is_encoded]
        changes = _norms(encoding.frames[1:] - encoding.frames[:-1])
        self._times = loud_times[is_encoded]
        self._changes = changes[indices - 1] / (_norms(encoding.frames)[indices] + 1e-9)
        self.active_frames = len(self._times)

    def is_speech(self, span: range) -> bool:
        return self._median_change(span) >= _SPEECH_CHANGE

    def may_be_speech(self, span: range) -> bool:
        return self._median_change(span) >= _POSSIBLE_SPEECH_CHANGE

    def total_change(self, span: range) -> float:
        return float(self._changes_in(span).sum())

    def _median_change(self, span: range) -> float:
        changes = self._changes_in(span)
        return float(percentiles(changes, 50)[0]) if len(changes) else 0.0

    def _changes_in(self, span: range) -> Floats:
        first, stop = self._times.searchsorted([span.start, span.stop])
        return np.asarray(self._changes[first:stop])


def _norms(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(rows, rows)))


def wordless_spans(
    window: Window, words: list[DecodedWord], min_frames: int = GAP_FRAMES, min_active_frames: int = GAP_ACTIVE_FRAMES
) -> Iterator[range]:
    """Yield the spans of the center that have sound but no words, trimmed to within a word's length of the sound."""
    first = max(window.center.start, window.span.start)
    last = min(window.center.stop, window.span.stop)
    starts = [first, *(max(word.end, first) for word in words)]
    stops = [*(min(word.start, last) for word in words), last]
    for start, stop in zip(starts, stops, strict=True):
        if stop - start < min_frames:
            continue
        levels = window.levels[start - window.center.start : stop - window.center.start]
        active = (start + np.flatnonzero(levels > ACTIVE_LEVEL)).tolist()
        if len(active) >= min_active_frames:
            yield range(max(start, active[0] - WORD_FRAMES), min(stop, active[-1] + 1 + WORD_FRAMES))


def missed_speech(window: Window, words: list[DecodedWord], activity: SpeechActivity) -> list[range]:
    """Return the spans, down to one word's length, that have speech but no words."""
    spans = wordless_spans(window, words, min_frames=WORD_FRAMES, min_active_frames=WORD_FRAMES - 1)
    return [span for span in spans if activity.is_speech(span)]


def is_credible(words: list[DecodedWord], speech: bool) -> bool:
    """Return True if the words are confident enough to keep. `speech` says that the audio is known to be speech."""
    if _are_grunts(words) or _is_loop(words):
        return mean_confidence(words) >= VERY_CONFIDENT
    if speech or len(words) > FEW_WORDS:
        return mean_confidence(words) >= CREDIBLE
    return mean_confidence(words) >= CONFIDENT


def is_hallucinated(words: list[DecodedWord], window: Window, activity: SpeechActivity) -> bool:
    """Return True if the first pass should be thrown away. A long sound is then repaired, or reported as a gap."""
    if not words or activity.is_speech(window.center):
        return False
    if len(words) <= FEW_WORDS and not activity.active_frames:  # the model hears "Thank you." in a breath
        return mean_confidence(words) < VERY_CONFIDENT
    if is_credible(words, speech=False):
        return False
    if activity.is_speech(range(words[0].start, words[-1].end)) and is_credible(words, speech=True):
        return False  # it is a short answer in a noisy room
    is_long_noise = activity.active_frames >= GAP_FRAMES
    return is_long_noise or _are_grunts(words)


def choose_words(first: list[DecodedWord], second: list[DecodedWord]) -> list[DecodedWord]:
    """Merge two passes over the same audio. Between the words that they agree on, take the more confident ones."""
    runs = common_runs([word.normalised for word in first], [word.normalised for word in second])
    matches = [(in_first + n, in_second + n) for in_first, in_second, size in runs for n in range(size)]
    words: list[DecodedWord] = []
    first_done = second_done = 0
    for in_first, in_second in matches:
        if abs(first[in_first].start - second[in_second].start) <= SAME_WORD_FRAMES:
            words += _more_confident(first[first_done:in_first], second[second_done:in_second])
            words.append(first[in_first])
            first_done, second_done = in_first + 1, in_second + 1
    return words + _more_confident(first[first_done:], second[second_done:])


def _more_confident(first: list[DecodedWord], second: list[DecodedWord]) -> list[DecodedWord]:
    # The model drops whole phrases, so finding nothing is no evidence against a credible one.
    is_dropped_phrase = not second and len(first) > FEW_WORDS and is_credible(first, speech=True)
    if is_dropped_phrase or _is_loop(second):
        return first
    return max(first, second, key=lambda words: sum(word.confidence - EVEN_ODDS for word in words))


def without_grunts(words: list[DecodedWord]) -> list[DecodedWord]:
    """Leave out "uh" and the like, whose confidence is low even in clear speech."""
    return [word for word in words if word.normalised not in _GRUNTS]


def _are_grunts(words: list[DecodedWord]) -> bool:
    return not without_grunts(words)


def _is_loop(words: list[DecodedWord]) -> bool:
    distinct = len({word.normalised for word in words})
    return len(words) > 2 * _LOOP_REPEATS + 1 and _LOOP_REPEATS * distinct <= len(words) + 1
