"""Telling a window's language from the encoder, and steering the text back to it."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from parakeet_cli.decode.words import DecodedWord, mean_confidence, text_of
from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.interface import Work
from parakeet_cli.text.languages import alphabet_of, alphabets_in, has_english, told_by_spelling
from parakeet_cli.windows.chunkers import PAUSE_FRAMES, Window
from parakeet_cli.windows.credibility import CERTAIN, EVEN_ODDS, FEW_WORDS, SURE, choose
from parakeet_cli.windows.levels import PHRASE_FRAMES, SECOND_FRAMES, smooth
from parakeet_cli.windows.reader import SHORT_FRAMES, Encoding, Reader

# Similarities are cosines: about 0.7 for the right language, and under 0.2 for one that the model does not know.
_CLEAR, _UNLIKE = 0.5, 0.24
_LEANING = (0.35, 0.1)  # added to that of the language before, in a word or two and in a sentence
_ALIEN = (0.12, 0.18)  # to be believed, a sentence from audio this unlike needs from certainty down to even odds
_TELLING_FRAMES = 100  # 8 s: a shorter stretch of an unknown language can be just like a known one
_LIKE_FRAMES, _UNLIKE_FRAMES = 36, 28  # shorter phrases are doubtful in their own language too, if it is told or not
_FOREIGN_PENALTY = 0.05  # of confidence, for words of another language than the audio's
_CHANGE_MARGIN = 0.2  # by which each side of a change must prefer its own language to the other's
_MIN_SIDE_FRAMES = PHRASE_FRAMES // 2 + 1  # less is a borrowed phrase, not a change of language

UNKNOWN = "und"  # stands for the language of a window that was refused


class Identified(NamedTuple):
    language: str | None
    is_unknown: bool = False  # speech in a language that the model cannot write
    is_open: bool = False  # it may yet prove to be such a language, if its words stay doubtful


def identify(
    vectors: LanguageVectors, encoding: Encoding, words: list[DecodedWord], before: Work[str | None]
) -> Work[Identified]:
    """`before` waits for the language of the earlier speech, so it is asked only in doubt."""
    if encoding.middle is None:
        return Identified(None)
    scores = dict(zip(vectors.codes, vectors.similarities(encoding.middle.mean(axis=0)).tolist(), strict=True))
    text, is_fluent = text_of(words), mean_confidence(words) >= EVEN_ODDS
    if is_fluent and (spelt := told_by_spelling(text)):
        return Identified(spelt)
    earlier = None
    if max(scores.values()) < _CLEAR or len(encoding.frames) < SHORT_FRAMES[1]:
        if (earlier := (yield from before)) in scores:
            scores[earlier] += float(np.interp(len(encoding.frames), SHORT_FRAMES, _LEANING))
        elif earlier not in (None, UNKNOWN) and max(scores.values()) < _CLEAR:
            return Identified(earlier)
        if is_fluent and max(scores.values()) < _CLEAR:  # the alphabet is then the better witness
            scores = {
                code: score for code, score in scores.items() if alphabet_of(code) in alphabets_in(text)
            } or scores
    language = max(scores, key=scores.__getitem__)
    frames, is_phrase = len(encoding.frames), len(words) > FEW_WORDS
    if scores[language] >= _UNLIKE:
        is_certain = scores[language] >= _CLEAR and frames >= _TELLING_FRAMES
        return Identified(language, is_open=is_phrase and frames >= _LIKE_FRAMES and not is_certain)
    is_open = is_phrase and frames >= _UNLIKE_FRAMES
    if frames < PHRASE_FRAMES and not earlier:  # a first word or two cannot show that much
        return Identified(None, is_open=is_open)
    needed = np.interp(scores[language], _ALIEN, (CERTAIN, EVEN_ODDS)) if is_sentence(encoding, words) else EVEN_ODDS
    return Identified(None, bool(mean_confidence(words) < needed), is_open)


def is_made_up(words: list[DecodedWord], identified: Identified, before: Work[str | None]) -> Work[bool]:
    """Whether a phrase that stays doubtful after every retry is in some other language, which sounds like this one.

    It is not where the speech before was in this language, or in English, whose mumbling the model writes as unsurely.
    """
    language = identified.language
    if not identified.is_open or language == "en" or mean_confidence(words) >= (EVEN_ODDS if language else SURE):
        return False
    earlier = yield from before
    return earlier in (None, UNKNOWN) or language not in (None, earlier)


def is_sentence(encoding: Encoding, words: list[DecodedWord]) -> bool:
    """Less is often unlike even its own language."""
    return len(words) > FEW_WORDS and len(encoding.frames) > PHRASE_FRAMES + 1


def steer(
    reader: Reader, window: Window, words: list[DecodedWord], language: str
) -> Work[tuple[Reader, list[DecodedWord]]]:
    """Read a doubtful or foreign text again, steered. Also gives the reader for later retries.

    A language without a vector looks like its neighbour, and so keeps its own text whenever that is the surer.
    """
    steered, is_foreign = reader.steered(language), _is_foreign(words, language)
    is_lone = len(window.span) < SHORT_FRAMES[1] and reader.lead_in is None
    is_doubtful = mean_confidence(words) < CERTAIN and (language != "en" or is_lone)
    if not words or not (is_doubtful or is_foreign):
        return steered, words
    encoding = yield from steered.encode(window.span, window.pad)
    again = window.own((yield from steered.decode(encoding, window.last)).words)
    if not is_foreign and not _is_foreign(again, language):
        return steered, choose(words, again)
    lead = mean_confidence(again) - mean_confidence(words)
    lead += _FOREIGN_PENALTY * (is_foreign - _is_foreign(again, language))
    is_whole = 2 * len(text_of(again)) >= len(text_of(words))  # a sure scrap is no match for a sentence
    return (steered, again) if is_whole and lead > 0 else (reader, words)


def find_change(vectors: LanguageVectors, window: Window, encoding: Encoding) -> int | None:
    """The frame at which one language clearly gives way to another, if it does."""
    count = len(encoding.frames)
    places = np.arange(_MIN_SIDE_FRAMES, count - _MIN_SIDE_FRAMES, PAUSE_FRAMES)
    if encoding.middle is None or not len(places):
        return None
    # The sums up to each place, and last the whole. Numpy's running sums down a wide array take ten times as long.
    steps = encoding.middle[places[0] : places[-1]].reshape(-1, PAUSE_FRAMES, encoding.middle.shape[1]).sum(axis=1)
    first_sum, last_sum = encoding.middle[: places[0]].sum(axis=0), encoding.middle[places[-1] :].sum(axis=0)
    sums, sizes = np.array(list(accumulate([first_sum, *steps, last_sum]))), places[:, None].astype(np.float32)
    left, right = vectors.similarities(np.stack([sums[:-1] / sizes, (sums[-1] - sums[:-1]) / (count - sizes)]))
    best = int((left.max(axis=1) + right.max(axis=1)).argmax())
    first, second = left[best].argmax(), right[best].argmax()
    margin = min(left[best, first] - left[best, second], right[best, second] - right[best, first])
    change = int(encoding.times[places[best]]) - window.center.start
    # The encoder blurs a change by up to a second, so the pause nearby is the place.
    low, high = (
        max(change - SECOND_FRAMES + PAUSE_FRAMES, 1),
        min(change + SECOND_FRAMES - PAUSE_FRAMES, len(window.center) - 1),
    )
    if margin < _CHANGE_MARGIN or low >= high:
        return None
    return window.center.start + low + int(smooth(window.levels)[low:high].argmin())


def _is_foreign(words: list[DecodedWord], language: str) -> bool:
    text = text_of(words)
    return alphabet_of(language) not in alphabets_in(text) or (language != "en" and has_english(text))
