"""Telling speech from music and noise, and a true hypothesis from an invented one."""

import numpy as np

from parakeet_cli.pipeline.assembly.gaps import GAP_FRAMES
from parakeet_cli.pipeline.chunking.levels import ACTIVE_LEVEL
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.transcriber import Encoding
from parakeet_cli.pipeline.decoding.words import DecodedWord, mean_confidence
from parakeet_cli.units import Floats

TRUSTED = 0.68  # between invented text (under 0.6) and good repairs (over 0.73)
SURE = 0.85  # ordinary speech is nearly always over this
FEW_WORDS = 2  # noise is misheard as a word or two, not as a sentence
# What the model makes of a short noise, with a confidence of up to 0.86.
_GRUNTS = frozenset(["ah", "hmm", "huh", "mm", "mmhmm", "oh", "uh", "uhhuh", "um", "well", "what", "yeah", "yep"])
_SURE_GRUNT = 0.9  # just over that
_LOOP_WORDS, _LOOP_REPEATS = 8, 3  # a loop is this long, and says each word this often: "the wheel of the wheel..."
_SURE_LOOP = 0.93  # people do repeat themselves
_SPEECH_MOTION = 0.6  # music and animals stay under it; three in four dropped sentences are over it
_STILL_MOTION = 0.4  # dropped sentences are all but always over this


class Motion:
    """How much the encoder's frames change in a centre: a lot in speech, even where no word is decoded."""

    def __init__(self, window: Window, encoding: Encoding) -> None:
        active = window.center.start + np.flatnonzero(window.levels > ACTIVE_LEVEL)
        indices = np.searchsorted(encoding.times, active)
        is_encoded = (indices > 0) & (indices < len(encoding.frames))
        self.active = active[is_encoded]
        now, before = encoding.frames[indices[is_encoded]], encoding.frames[indices[is_encoded] - 1]
        self._change = np.linalg.norm(now - before, axis=1) / (np.linalg.norm(now, axis=1) + 1e-9)

    def total(self, span: range) -> float:
        return float(self._within(span).sum())

    def is_speech(self, span: range) -> bool:
        return self._typical(span) >= _SPEECH_MOTION

    def may_be_speech(self, span: range) -> bool:
        return self._typical(span) >= _STILL_MOTION

    def _typical(self, span: range) -> float:
        changes = self._within(span)
        return float(np.median(changes)) if len(changes) else 0.0

    def _within(self, span: range) -> Floats:
        return np.asarray(self._change[(self.active >= span.start) & (self.active < span.stop)])


def is_credible(words: list[DecodedWord], speech: bool) -> bool:
    """Whether to believe a retry. Outside speech, a word or two must be sure."""
    distinct = len({word.key for word in words})
    if len(words) >= _LOOP_WORDS and _LOOP_REPEATS * distinct <= len(words) + 1:
        needed = _SURE_LOOP
    else:
        needed = TRUSTED if speech or len(words) > FEW_WORDS else SURE
    return not _is_grunt(words) and mean_confidence(words) >= needed


def is_hallucinated(words: list[DecodedWord], window: Window, motion: Motion) -> bool:
    """Whether to throw a first hypothesis away. A long sound is then repaired, or reported as a gap."""
    if motion.is_speech(window.center):
        return False
    if len(motion.active) >= GAP_FRAMES:
        return not is_credible(words, speech=False)
    return _is_grunt(words) or (not len(motion.active) and len(words) == 1 and mean_confidence(words) < SURE)


def _is_grunt(words: list[DecodedWord]) -> bool:
    return all(word.key in _GRUNTS for word in words) and mean_confidence(words) < _SURE_GRUNT
