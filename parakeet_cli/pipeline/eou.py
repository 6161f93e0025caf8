"""End-of-utterance (EOU) detection: the likelier a word is to end the turn, the shorter the wait for another."""

import math
from collections import deque

import numpy as np

from parakeet_cli.pipeline.chunking import PAUSE_FRAMES
from parakeet_cli.pipeline.words import DecodedWord
from parakeet_cli.text.numbers import digits_in
from parakeet_cli.text.words import ends_sentence
from parakeet_cli.units import to_frames

# The share of pauses that end a turn, after each kind of ending. `scripts/fit_turns.py` prints them.
END_OF_TURN_SHARES = {"question": 0.85, "confident stop": 0.69, "stop": 0.53, "none": 0.1}
# The wait in seconds falls linearly between these probabilities.
PROBABILITIES = (0.5, 0.7, 0.86)
WAITS = (2.0, 0.48, 0.24)

_CONFIDENT_PUNCTUATION = 0.7  # from here on, the model has all but ruled out a comma in place of the full stop
_PROBE_WEIGHT = 2 / 3  # in the log odds, so that the last layer, the middle layer and the punctuation count alike
_DOUBTFUL_PROBABILITY = 0.6  # gives a wait of 1.24 s, which outlasts the pauses between groups of digits
_UNFINISHED_DIGITS = range(3, 10)  # more digits than an age has, and fewer than a telephone number
# The probe doubts unfamiliar speech. So after a complete sentence of this many words, the wait is at most 0.8 s.
_SENTENCE_WORDS = 5
_PROBABILITY_AFTER_SENTENCE = 0.66
# How long the last word is held back, in case the next one changes its punctuation.
_CONFIDENT_HOLD_SECONDS = 0.5
_HOLD_SECONDS = 0.72


def ending_kind(word: DecodedWord) -> str:
    """Return the word's entry in `END_OF_TURN_SHARES`."""
    if not ends_sentence(word.text, None, word.language):
        return "none"
    if word.text.endswith(("?", ";")):  # the second is the Greek question mark
        return "question"
    return "confident stop" if word.ending.punctuation_confidence >= _CONFIDENT_PUNCTUATION else "stop"


def end_of_turn_probability(word: DecodedWord) -> float:
    """Return the probability that the turn is over, if a pause follows this word."""
    from_punctuation = END_OF_TURN_SHARES[ending_kind(word)]
    if not word.ending.is_before_pause:  # more sound followed it
        return min(from_punctuation, _DOUBTFUL_PROBABILITY)
    if word.ending.turn_log_odds is None:
        return from_punctuation
    punctuation_log_odds = math.log(from_punctuation / (1 - from_punctuation))
    log_odds = _PROBE_WEIGHT * word.ending.turn_log_odds + (1 - _PROBE_WEIGHT) * punctuation_log_odds
    return (1 + math.tanh(log_odds / 2)) / 2  # the sigmoid, in a form that cannot overflow


def wait_seconds(probability: float) -> float:
    return float(np.interp(probability, PROBABILITIES, WAITS))


class Endpointer:
    """Decides where utterances end. Only words keep an utterance open, and noise does not.

    Every wait is multiplied by `scale`, unless a `fixed` wait in seconds is given.
    """

    def __init__(self, scale: float, fixed: float | None = None) -> None:
        self.voiced_frames: deque[int] = deque()  # the stream adds those that voice activity detection finds
        self.probability = 0.0  # that the turn is over after the last word
        self._scale = scale
        self._fixed = fixed
        self._last_word: DecodedWord | None = None
        self._trailing_digits = 0
        self._sentence_words = 0

    @property
    def is_in_utterance(self) -> bool:
        return self._last_word is not None

    def add(self, word: DecodedWord) -> None:
        self._last_word = word
        self._sentence_words += 1
        digits = digits_in(word.text, word.language)
        self._trailing_digits = self._trailing_digits + digits if digits else 0

        self.probability = end_of_turn_probability(word)
        kind = ending_kind(word)
        is_complete_sentence = kind in ("question", "confident stop") and self._sentence_words >= _SENTENCE_WORDS
        if is_complete_sentence and word.ending.is_before_pause:
            self.probability = max(self.probability, _PROBABILITY_AFTER_SENTENCE)
        if self._trailing_digits in _UNFINISHED_DIGITS:  # the model closes each group of digits with a full stop
            self.probability = min(self.probability, _DOUBTFUL_PROBABILITY)
        if kind != "none":
            self._sentence_words = 0

    def close(self) -> None:
        self._last_word = None
        self._trailing_digits = self._sentence_words = 0

    def advance(self, frame: int) -> int | None:
        """Return the frame at which the utterance ended, if it has, given that no other word starts before `frame`."""
        word = self._last_word
        needed_from = word.start if word else frame
        while self.voiced_frames and self.voiced_frames[0] < needed_from:
            self.voiced_frames.popleft()
        if word is None:
            return None
        speech_end = word.end
        for voiced in self.voiced_frames:  # a drawn-out word goes on sounding after its last token
            if voiced >= min(word.end + PAUSE_FRAMES - 1, frame):
                break
            speech_end = voiced + 1
        utterance_end = max(speech_end + self._wait_frames(self.probability), word.end)
        return utterance_end if utterance_end <= frame else None

    def hold_frames(self, word: DecodedWord) -> int:
        """Return how long the last word before a pause may be held back. That is never past its EOU marker."""
        is_confident = word.ending.punctuation_confidence >= _CONFIDENT_PUNCTUATION
        hold = self._scaled_hold(_CONFIDENT_HOLD_SECONDS if is_confident else _HOLD_SECONDS)
        return min(hold, self._wait_frames(end_of_turn_probability(word)))

    def commit_frames(self, words: list[DecodedWord]) -> int:
        """Return the pause that commits a window. In mid-turn, its words are better decoded with what follows."""
        usual = self._scaled_hold(_CONFIDENT_HOLD_SECONDS)
        return min(usual, self.hold_frames(words[-1])) if words else usual

    def _scaled_hold(self, seconds: float) -> int:
        return max(to_frames(self._scale * seconds), PAUSE_FRAMES + 1)

    def _wait_frames(self, probability: float) -> int:
        seconds = self._scale * wait_seconds(probability) if self._fixed is None else self._fixed
        return max(to_frames(seconds), PAUSE_FRAMES)
