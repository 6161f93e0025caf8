"""Telling a window's language from the encoder, and holding the text to it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.pipeline.chunking.pauses import smooth
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.merging import merged
from parakeet_cli.pipeline.decoding.transcriber import Encoding, Transcriber
from parakeet_cli.pipeline.decoding.words import DecodedWord, mean_confidence, text_of
from parakeet_cli.pipeline.repair.credibility import FEW_WORDS
from parakeet_cli.text.languages import has_english, script_of, scripts_in, told_by_spelling

# Similarities are cosines: about 0.7 for the right language, and under 0.2 for one that the model does not know.
_CLEAR = 0.5
_UNLIKE = 0.24
_LEANING_FRAMES, _LEANING_BONUSES = (20, 60), (0.35, 0.1)  # for the language before, by the window's length
_UNDRIFTED = 0.92  # the mean confidence of a text that has slid into English stays under this
_INVENTED = 0.8  # and that of a text made up for an unknown language, under this
_ALIEN_SIMILARITIES, _ALIEN_CONFIDENCES = (0.12, 0.18), (0.9, _INVENTED)  # a sentence from audio this unlike needs more
_SENTENCE_FRAMES = 38  # 3 s: less is often unlike even its own language
_FOREIGN_PENALTY = 0.05  # of confidence, for words of another language than the audio's
_MIN_SIDE_FRAMES = 19  # 1.5 s: less is a borrowed phrase, not a change of language
_CHANGE_MARGIN = 0.2  # by which each side must prefer its own language to the other's
_CHANGE_STEP_FRAMES = 3
_NEAR_FRAMES = 10  # the encoder blurs a change by this much, so the pause nearby is the place


class Identified(NamedTuple):
    language: str | None
    is_unknown: bool = False  # speech in a language that the model cannot write


def identify(
    vectors: LanguageVectors, encoding: Encoding, words: list[DecodedWord], before: Callable[[], str | None]
) -> Identified:
    """`before` waits for the language of the earlier speech, so it is asked only in doubt."""
    if encoding.language is None:
        return Identified(None)
    scores = dict(zip(vectors.codes, vectors.similarities(encoding.language.mean(axis=0)).tolist(), strict=True))
    text, is_fluent = text_of(words), mean_confidence(words) >= _INVENTED
    if is_fluent and (spelt := told_by_spelling(text)):
        return Identified(spelt)
    if max(scores.values()) < _CLEAR or len(encoding.frames) < _LEANING_FRAMES[1]:
        if (earlier := before()) in scores:
            scores[earlier] += float(np.interp(len(encoding.frames), _LEANING_FRAMES, _LEANING_BONUSES))
        elif earlier and max(scores.values()) < _CLEAR:
            return Identified(earlier)
        if is_fluent and max(scores.values()) < _CLEAR:  # the script is then the better witness
            scores = {code: score for code, score in scores.items() if script_of(code) in scripts_in(text)} or scores
    language = max(scores, key=scores.__getitem__)
    if scores[language] >= _UNLIKE:
        return Identified(language)
    needed = _INVENTED
    if is_sentence(encoding, words):
        needed = float(np.interp(scores[language], _ALIEN_SIMILARITIES, _ALIEN_CONFIDENCES))
    return Identified(None, is_unknown=mean_confidence(words) < needed)


def is_sentence(encoding: Encoding, words: list[DecodedWord]) -> bool:
    return len(words) > FEW_WORDS and len(encoding.frames) >= _SENTENCE_FRAMES


def hold(
    transcriber: Transcriber, window: Window, words: list[DecodedWord], language: str
) -> tuple[Transcriber, list[DecodedWord]]:
    """Decode a doubtful or foreign text again, steered, and keep the surer words. Later retries are steered too.

    A language without a vector looks like its neighbour, and so keeps its own text whenever that is the surer.
    """
    steered = replace(transcriber, language=language)
    is_doubtful = mean_confidence(words) < _UNDRIFTED and (language != "en" or len(window.span) < _LEANING_FRAMES[1])
    if not words or not (is_doubtful or _is_foreign(words, language)):
        return steered, words
    again = steered.decode_words(steered.encode(window.span, window.pad), window.span, window.last)
    if not _is_foreign(words, language) and not _is_foreign(again, language):
        return steered, merged(words, again)

    def sureness(hypothesis: list[DecodedWord]) -> float:
        return mean_confidence(hypothesis) - _FOREIGN_PENALTY * _is_foreign(hypothesis, language)

    is_whole = 2 * len(text_of(again)) >= len(text_of(words))  # a sure scrap is no match for a sentence
    return (steered, again) if is_whole and sureness(again) > sureness(words) else (transcriber, words)


def find_change(vectors: LanguageVectors, window: Window, encoding: Encoding) -> int | None:
    """The frame at which one language clearly gives way to another, if it does."""
    count = len(encoding.frames)
    places = np.arange(_MIN_SIDE_FRAMES, count - _MIN_SIDE_FRAMES, _CHANGE_STEP_FRAMES)
    if encoding.language is None or not len(places):
        return None
    sums, sizes = encoding.language.cumsum(axis=0), places[:, None].astype(np.float32)
    left = vectors.similarities(sums[places - 1] / sizes)
    right = vectors.similarities((sums[-1] - sums[places - 1]) / (count - sizes))
    best = int((left.max(axis=1) + right.max(axis=1)).argmax())
    first, second = left[best].argmax(), right[best].argmax()
    margin = min(left[best, first] - left[best, second], right[best, second] - right[best, first])
    change = int(encoding.times[places[best]]) - window.center.start
    low, high = max(change - _NEAR_FRAMES, 1), min(change + _NEAR_FRAMES, len(window.center) - 1)
    if margin < _CHANGE_MARGIN or low >= high:
        return None
    return window.center.start + low + int(smooth(window.levels)[low:high].argmin())


def _is_foreign(words: list[DecodedWord], language: str) -> bool:
    text = text_of(words)
    return script_of(language) not in scripts_in(text) or (language != "en" and has_english(text))
