"""A decoding pass: from the encoder's frames, through TDT decoding, to words on the stream's clock."""

from functools import partial
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.interface import (
    CallRequest,
    Decoded,
    DecodeRequest,
    DecoderState,
    NextTokenRequest,
    Token,
    Work,
)
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.pipeline.encoder import Encoding, PipelineSettings, WindowEncoder
from parakeet_cli.pipeline.lead_in import tokens_after_lead_in
from parakeet_cli.pipeline.tdt import JointOutput, greedy_decode
from parakeet_cli.pipeline.words import DecodedWord, text_of, words_from_tokens
from parakeet_cli.text.languages import LATIN, alphabet_of, alphabets_in
from parakeet_cli.text.words import common_runs
from parakeet_cli.units import Floats

_NAME_PROBABILITY = 0.3  # a word that is this likely to have a capital in mid-sentence is taken for a name
_NAME_CONTEXT_TOKENS = 4  # enough for the predictor to be in mid-sentence


class Hypothesis(NamedTuple):
    """The result of one decoding pass."""

    words: list[DecodedWord]
    tokens: list[Token]
    log_probability: float = 0.0  # of the whole path, with its blanks and durations
    state: DecoderState = DecoderState()


def transcribe_alone(
    encoder: WindowEncoder, span: range, pad: tuple[int, int], speed: float = 1.0, dither: bool = False
) -> Work[Hypothesis]:
    """Encode and decode a span by itself, without a lead-in."""
    encoding = yield from encoder.encode(span, pad, speed=speed, dither=dither, use_lead_in=False)
    return (yield from decode(encoder.settings, encoding))


def decode(
    settings: PipelineSettings,
    encoding: Encoding,
    flush: bool = False,
    center: range | None = None,
    state: DecoderState | None = None,
) -> Work[Hypothesis]:
    """Decode all the frames from a fresh state or, for fixed chunking, only the `center` from a carried `state`."""
    if not len(encoding.frames):
        return Hypothesis([], [])
    vocabulary, language = settings.model.vocabulary, settings.options.language
    frames = encoding.lead_in.all_frames if encoding.lead_in else encoding.frames
    span = range(*np.searchsorted(encoding.times, [center.start, center.stop])) if center else range(len(frames))
    mask = vocabulary.alphabet_mask(alphabet_of(language)) if language else None
    request = DecodeRequest(frames, span, state or DecoderState(), mask, flush, encoding.on_device)

    best = yield from _run_tdt(settings, encoding, request)
    if not language:
        best = yield from _in_likeliest_alphabet(settings, encoding, request, best)
    if best.words and state is None:
        best.words[0] = yield from _as_first_word(vocabulary, encoding, best)
    return best


def _run_tdt(settings: PipelineSettings, encoding: Encoding, request: DecodeRequest) -> Work[Hypothesis]:
    """Have the back end run `tdt.greedy_decode`. A search for hotwords cannot be batched, and runs on the CPU."""
    model, hotwords = settings.model, settings.hotwords
    if not (hotwords and hotwords.has_tree):
        return _hypothesis_of((yield request), encoding, request, model.vocabulary)

    is_english, has_changed_path = _is_english(settings, encoding), False

    def find_hotword(frames: Floats, frame: int, step: JointOutput) -> Decoded | None:
        nonlocal has_changed_path
        found = hotwords.find_phrase(frames, frame, step, is_english)
        has_changed_path |= bool(found and found.log_probability)
        return found

    decoded = yield CallRequest(partial(greedy_decode, model.transducer, request, find_hotword))
    best = _hypothesis_of(decoded, encoding, request, model.vocabulary)
    if has_changed_path:
        plain = _hypothesis_of((yield request), encoding, request, model.vocabulary)
        best = best._replace(words=_with_originals(best.words, plain.words))
    return best


def _hypothesis_of(decoded: Decoded, encoding: Encoding, request: DecodeRequest, vocabulary: Vocabulary) -> Hypothesis:
    tokens = decoded.tokens
    lead_in_frames = len(request.frames) - len(encoding.frames)
    if encoding.lead_in and lead_in_frames:
        tokens = tokens_after_lead_in(tokens, vocabulary.texts, lead_in_frames, encoding.lead_in.last_word)
    return Hypothesis(_timed_words(tokens, encoding, vocabulary), tokens, decoded.log_probability, decoded.state)


def _with_originals(words: list[DecodedWord], plain: list[DecodedWord]) -> list[DecodedWord]:
    """Record what the pass without hotwords has, wherever that is something else."""
    marked: list[DecodedWord] = []
    plain_done = 0
    for at, plain_at, size in common_runs([word.normalised for word in words], [word.normalised for word in plain]):
        original = text_of(plain[plain_done:plain_at]) or None
        marked += [word._replace(original=original) for word in words[len(marked) : at]]
        marked += words[at : at + size]
        plain_done = plain_at + size
    return marked


def _timed_words(tokens: list[Token], encoding: Encoding, vocabulary: Vocabulary) -> list[DecodedWord]:
    times = encoding.times.tolist()
    timed = [
        Token(token.id, times[token.frame], round(token.duration * encoding.speed), token.confidence, token.flushed)
        for token in tokens
    ]
    return [word.clipped_to(encoding.span) for word in words_from_tokens(timed, vocabulary)]


def _in_likeliest_alphabet(
    settings: PipelineSettings, encoding: Encoding, request: DecodeRequest, best: Hypothesis
) -> Work[Hypothesis]:
    """Decode Cyrillic or Greek text again in each possible alphabet, since short speech can get the wrong one."""
    alphabets = alphabets_in(text_of(best.words))
    if alphabets <= {LATIN}:
        return best
    candidates = alphabets | {LATIN} if len(alphabets) > 1 else {LATIN}
    for alphabet in sorted(candidates):
        mask = settings.model.vocabulary.alphabet_mask(alphabet)
        other = yield from _run_tdt(settings, encoding, request._replace(mask=mask))
        if other.log_probability > best.log_probability:
            best = other
    return best


def _as_first_word(vocabulary: Vocabulary, encoding: Encoding, hypothesis: Hypothesis) -> Work[DecodedWord]:
    """Record whether the first word's case can be trusted. The model begins every pass as if it began a sentence."""
    word = hypothesis.words[0]
    has_forced_capital = False
    if word.text[0].isupper():
        has_forced_capital = not (yield from _begins_with_name(vocabulary, encoding.frames, hypothesis.tokens))
    writes_capitals = len(vocabulary.by_case[0]) > 0
    follows_lead_in = encoding.lead_in is not None and writes_capitals
    return word.with_opening(is_mid_word=False, has_forced_capital=has_forced_capital, follows_lead_in=follows_lead_in)


def _begins_with_name(vocabulary: Vocabulary, frames: Floats, tokens: list[Token]) -> Work[bool]:
    """Return True if the first word would keep its capital after other words. The pass's last words serve as those."""
    spoken = [token for token in tokens if vocabulary.is_spoken(token.id)]
    context = [token.id for token in spoken[-_NAME_CONTEXT_TOKENS:]]
    scores: Floats = yield NextTokenRequest(frames[spoken[0].frame], context)
    upper, lower = (np.exp(scores[ids] - scores.max()).sum() for ids in vocabulary.by_case)
    return bool(upper >= _NAME_PROBABILITY * (upper + lower))


def _is_english(settings: PipelineSettings, encoding: Encoding) -> bool:
    vectors = settings.language_detector
    if encoding.steered_to or not vectors or encoding.hidden is None:
        return encoding.steered_to in (None, "en")
    return vectors.codes[vectors.similarities(encoding.hidden.mean(axis=0)).argmax()] == "en"
