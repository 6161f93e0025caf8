"""When a turn has ended: the likelier that is after a word, the shorter the wait for another."""

import math
from collections import deque

import numpy as np

from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.text.numbers import digits_in
from parakeet_cli.text.words import ends_sentence
from parakeet_cli.units import to_frames
from parakeet_cli.windows.chunkers import PAUSE_FRAMES

# The share of pauses that end a turn, after each kind of mark. `scripts/fit_turns.py` prints them.
OVER_AFTER = {"question": 0.85, "sure stop": 0.69, "stop": 0.53, "none": 0.1}
PROBABILITIES, WAITS = (0.5, 0.7, 0.86), (2.0, 0.48, 0.24)  # the wait in seconds falls linearly between these
_SURE_MARK = 0.7  # the model shares a doubtful stop with a comma; from here on it has all but ruled that out
_PROBE_SHARE = 2 / 3  # of the log odds: the final frames, the middle layer and the mark count alike
_PART_OF_A_NUMBER = range(3, 10)  # digits: more than an age, and less than a telephone number
_DOUBTFUL = 0.6  # waits 1.24 s, which outlasts the pauses between groups of digits
# The probe is unsure of unfamiliar speech, so a sentence of so many words that is surely closed waits 0.8 s at most.
_SENTENCE_WORDS, _OVER_AFTER_A_SENTENCE = 5, 0.66
_SURE_HOLD, _HOLD = 0.5, 0.72  # seconds for which a last word waits for the next to settle its mark


def mark_of(word: DecodedWord) -> str:
    if not ends_sentence(word.text, None, word.language):
        return "none"
    if word.text.endswith(("?", ";")):  # the second is Greek
        return "question"
    return "sure stop" if word.mark_confidence >= _SURE_MARK else "stop"


def probability_after(word: DecodedWord) -> float:
    """That the turn is over, if a pause follows."""
    by_mark = OVER_AFTER[mark_of(word)]
    if not word.before_quiet:  # more was heard before the level fell, or it never does
        return min(by_mark, _DOUBTFUL)
    if word.turn_evidence is None:
        return by_mark
    log_odds = _PROBE_SHARE * word.turn_evidence + (1 - _PROBE_SHARE) * math.log(by_mark / (1 - by_mark))
    return (1 + math.tanh(log_odds / 2)) / 2


def wait_seconds(probability: float) -> float:
    return float(np.interp(probability, PROBABILITIES, WAITS))


class Endpointer:
    """Only words hold an utterance open; the level says where the last of them stopped.

    The waits are multiplied by `scale`, unless there is a `fixed` one in seconds.
    """

    def __init__(self, scale: float, fixed: float | None = None) -> None:
        self.voiced: deque[int] = deque()
        self.probability = 0.0  # that the turn is over, after the last word
        self._scale, self._fixed = scale, fixed
        self._last: DecodedWord | None = None  # of the open utterance
        self._digits = 0  # that the open utterance ends with
        self._words = 0  # of its last sentence

    @property
    def is_open(self) -> bool:
        return self._last is not None

    def add(self, word: DecodedWord) -> None:
        digits = digits_in(word.text, word.language)
        self._last, self._digits = word, self._digits + digits if digits else 0
        self.probability, self._words, mark = probability_after(word), self._words + 1, mark_of(word)
        if word.before_quiet and mark in ("question", "sure stop") and self._words >= _SENTENCE_WORDS:
            self.probability = max(self.probability, _OVER_AFTER_A_SENTENCE)
        if mark != "none":
            self._words = 0
        if self._digits in _PART_OF_A_NUMBER:  # the model closes each group with a full stop
            self.probability = min(self.probability, _DOUBTFUL)

    def close(self) -> None:
        self._last, self._digits, self._words = None, 0, 0

    def hold_frames(self, word: DecodedWord) -> int:
        """How long the last word before a pause may be kept back. Never past the marker."""
        seconds = self._scale * (_SURE_HOLD if word.mark_confidence >= _SURE_MARK else _HOLD)
        return min(max(to_frames(seconds), PAUSE_FRAMES + 1), self._wait_frames(probability_after(word)))

    def closing_frames(self, words: list[DecodedWord]) -> int:
        """The pause that closes a short window. Unless the turn is over, it is better heard with what follows."""
        usual = max(to_frames(self._scale * _SURE_HOLD), PAUSE_FRAMES + 1)
        return min(usual, self.hold_frames(words[-1])) if words else usual

    def advance(self, frame: int) -> int | None:
        """Where the open utterance ended, given that no other word starts before `frame`."""
        word = self._last
        while self.voiced and self.voiced[0] < (word.start if word else frame):
            self.voiced.popleft()
        if word is None:
            return None
        stopped = word.end
        for voiced in self.voiced:  # a drawn-out word sounds on after its last token
            if voiced >= min(word.end + PAUSE_FRAMES - 1, frame):
                break
            stopped = voiced + 1
        end = max(stopped + self._wait_frames(self.probability), word.end)
        return end if end <= frame else None

    def _wait_frames(self, probability: float) -> int:
        seconds = self._scale * wait_seconds(probability) if self._fixed is None else self._fixed
        return max(to_frames(seconds), PAUSE_FRAMES)
