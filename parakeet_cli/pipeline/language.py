"""Detecting a window's language from the encoder's middle layer, and steering the encoder to keep to it."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.interface import Work
from parakeet_cli.pipeline.chunking import PAUSE_FRAMES, Window
from parakeet_cli.pipeline.confidence import (
    CONFIDENT,
    EVEN_ODDS,
    FEW_WORDS,
    GAP_ACTIVE_FRAMES,
    VERY_CONFIDENT,
    SpeechActivity,
    choose_words,
)
from parakeet_cli.pipeline.decoder import decode
from parakeet_cli.pipeline.encoder import SENTENCE_FRAMES, SHORT_FRAMES, Encoding, WindowEncoder
from parakeet_cli.pipeline.levels import PHRASE_FRAMES, SECOND_FRAMES, smooth
from parakeet_cli.pipeline.words import DecodedWord, mean_confidence, text_of
from parakeet_cli.text.languages import alphabet_of, alphabets_in, has_english, language_from_spelling
from parakeet_cli.units import Floats

UNKNOWN = "und"  # the language of a window that was refused

# Similarities are cosines: about 0.7 for the right language, and under 0.2 for one that the model does not know.
_CLEAR_SIMILARITY = 0.5
_MIN_SIMILARITY = 0.24
_PREVIOUS_LANGUAGE_BONUSES = (0.35, 0.1)  # added to its similarity, for a word or two and for a sentence
# A sentence whose best similarity is in this range needs a confidence from VERY_CONFIDENT down to EVEN_ODDS.
_UNKNOWN_SIMILARITIES = (0.12, 0.18)
_CONCLUSIVE_FRAMES = 100  # 8 s; a shorter stretch of an unknown language can be just like a known one
# Shorter phrases have low confidence even in a known language, so they are not refused for that.
_MIN_FRAMES_IF_DETECTED, _MIN_FRAMES_IF_UNDETECTED = 36, 28
_FOREIGN_PENALTY = 0.05  # taken from the confidence of words that are in another language than the audio
_CHANGE_MARGIN = 0.2  # by which each side of a change must prefer its own language to the other side's
_MIN_SIDE_FRAMES = PHRASE_FRAMES // 2 + 1  # a shorter side is a borrowed phrase, and not a change of language
_CHANGE_BLUR_FRAMES = SECOND_FRAMES - PAUSE_FRAMES  # the encoder smears a change of language over this much


class DetectedLanguage(NamedTuple):
    code: str | None
    is_unknown: bool = False  # it is a language that the model cannot write
    may_be_unknown: bool = False  # it will count as one if its confidence is still low after repair


def detect_language(
    vectors: LanguageVectors, encoding: Encoding, words: list[DecodedWord], previous_language: Work[str | None]
) -> Work[DetectedLanguage]:
    """Detect the language. `previous_language` waits for the window before, so it is run only in case of doubt."""
    if encoding.hidden is None:
        return DetectedLanguage(None)
    text = text_of(words)
    is_fluent = mean_confidence(words) >= EVEN_ODDS
    if is_fluent and (code := language_from_spelling(text)):
        return DetectedLanguage(code)

    similarities = vectors.similarities(encoding.hidden.mean(axis=0)).tolist()
    scores = dict(zip(vectors.codes, similarities, strict=True))
    previous = None
    if not _is_clear(scores) or len(encoding.frames) < SENTENCE_FRAMES:
        previous = yield from previous_language
        if previous in scores:
            bonus = np.interp(len(encoding.frames), (SHORT_FRAMES, SENTENCE_FRAMES), _PREVIOUS_LANGUAGE_BONUSES)
            scores[previous] += float(bonus)
        elif previous not in (None, UNKNOWN) and not _is_clear(scores):  # that language is known only by its spelling
            return DetectedLanguage(previous)
        if is_fluent and not _is_clear(scores):  # the text's alphabet is then the better evidence
            alphabets = alphabets_in(text)
            scores = {code: score for code, score in scores.items() if alphabet_of(code) in alphabets} or scores
    best = max(scores, key=scores.__getitem__)
    return _accept_or_refuse(best, scores[best], encoding, words, has_previous=bool(previous))


def _is_clear(scores: dict[str, float]) -> bool:
    return max(scores.values()) >= _CLEAR_SIMILARITY


def _accept_or_refuse(
    code: str, similarity: float, encoding: Encoding, words: list[DecodedWord], has_previous: bool
) -> DetectedLanguage:
    frame_count = len(encoding.frames)
    is_phrase = len(words) > FEW_WORDS
    if similarity >= _MIN_SIMILARITY:
        is_conclusive = similarity >= _CLEAR_SIMILARITY and frame_count >= _CONCLUSIVE_FRAMES
        may_be_unknown = is_phrase and frame_count >= _MIN_FRAMES_IF_DETECTED and not is_conclusive
        return DetectedLanguage(code, may_be_unknown=may_be_unknown)

    may_be_unknown = is_phrase and frame_count >= _MIN_FRAMES_IF_UNDETECTED
    if frame_count < PHRASE_FRAMES and not has_previous:  # a first word or two are too little to refuse
        return DetectedLanguage(None, may_be_unknown=may_be_unknown)
    needed = EVEN_ODDS
    if _is_sentence(encoding, words):
        needed = float(np.interp(similarity, _UNKNOWN_SIMILARITIES, (VERY_CONFIDENT, EVEN_ODDS)))
    return DetectedLanguage(None, is_unknown=mean_confidence(words) < needed, may_be_unknown=may_be_unknown)


def has_enough_speech_to_refuse(
    window: Window, encoding: Encoding, words: list[DecodedWord], activity: SpeechActivity
) -> bool:
    """Return True if the window could be called an unknown language. Noise resembles no language either."""
    is_speech = activity.may_be_speech if _is_sentence(encoding, words) else activity.is_speech
    return is_speech(window.center) and activity.active_frames >= GAP_ACTIVE_FRAMES


def turned_out_unknown(
    words: list[DecodedWord], detected: DetectedLanguage, previous_language: Work[str | None]
) -> Work[bool]:
    """Return True if a phrase whose confidence is still low after repair is in an unknown language.

    That is not assumed of English, where mumbling has as low a confidence, or of the language that was being spoken.
    """
    needed = EVEN_ODDS if detected.code else CONFIDENT
    if not detected.may_be_unknown or detected.code == "en" or mean_confidence(words) >= needed:
        return False
    previous = yield from previous_language
    return previous in (None, UNKNOWN) or detected.code not in (None, previous)


def _is_sentence(encoding: Encoding, words: list[DecodedWord]) -> bool:
    """Return True for enough speech to resemble its own language, which a few words often do not."""
    return len(words) > FEW_WORDS and len(encoding.frames) > PHRASE_FRAMES + 1


def steer_to_language(
    encoder: WindowEncoder, window: Window, words: list[DecodedWord], language: str
) -> Work[tuple[WindowEncoder, list[DecodedWord]]]:
    """Decode low-confidence or foreign text again, steered. Return the encoder for later retries, and the best words.

    A language without a vector is detected as its neighbour, so the first text stays whenever it is the more confident.
    """
    steered = encoder.steered_to(language)
    was_foreign = _is_foreign(words, language)
    lacks_context = len(window.span) < SENTENCE_FRAMES and encoder.lead_in is None
    may_have_drifted = mean_confidence(words) < VERY_CONFIDENT and (language != "en" or lacks_context)
    if not words or not (may_have_drifted or was_foreign):
        return steered, words

    encoding = yield from steered.encode(window.span, window.pad)
    again = window.kept_words((yield from decode(encoder.settings, encoding, flush=window.is_last)).words)
    is_foreign = _is_foreign(again, language)
    if not was_foreign and not is_foreign:
        return steered, choose_words(words, again)

    advantage = mean_confidence(again) - mean_confidence(words) + _FOREIGN_PENALTY * (was_foreign - is_foreign)
    is_long_enough = 2 * len(text_of(again)) >= len(text_of(words))  # a confident fragment cannot replace a sentence
    return (steered, again) if is_long_enough and advantage > 0 else (encoder, words)


def _is_foreign(words: list[DecodedWord], language: str) -> bool:
    text = text_of(words)
    return alphabet_of(language) not in alphabets_in(text) or (language != "en" and has_english(text))


def find_language_change(vectors: LanguageVectors, window: Window, encoding: Encoding) -> int | None:
    """Return the frame at which one language clearly gives way to another, or None."""
    places = np.arange(_MIN_SIDE_FRAMES, len(encoding.frames) - _MIN_SIDE_FRAMES, PAUSE_FRAMES)
    if encoding.hidden is None or not len(places):
        return None
    left, right = vectors.similarities(_means_on_each_side(encoding.hidden, places))  # each is [places, languages]
    best = int((left.max(axis=1) + right.max(axis=1)).argmax())
    before = left[best].argmax()
    after = right[best].argmax()
    margin = min(left[best, before] - left[best, after], right[best, after] - right[best, before])

    # The change is put in the nearest pause.
    change = int(encoding.times[places[best]]) - window.center.start
    earliest = max(change - _CHANGE_BLUR_FRAMES, 1)
    latest = min(change + _CHANGE_BLUR_FRAMES, len(window.center) - 1)
    if margin < _CHANGE_MARGIN or earliest >= latest:
        return None
    return window.center.start + earliest + int(smooth(window.levels)[earliest:latest].argmin())


def _means_on_each_side(hidden: Floats, places: np.ndarray) -> Floats:
    """Return the mean before each of the evenly spaced places, and the mean after it: [2, places, width]."""
    head = hidden[: places[0]].sum(axis=0)
    steps = hidden[places[0] : places[-1]].reshape(-1, PAUSE_FRAMES, hidden.shape[1]).sum(axis=1)
    tail = hidden[places[-1] :].sum(axis=0)
    running = np.array(list(accumulate([head, *steps, tail])))  # numpy's own cumsum is ten times as slow here
    sums, total = running[:-1], running[-1]
    counts = places[:, None].astype(np.float32)
    return np.stack([sums / counts, (total - sums) / (len(hidden) - counts)])
