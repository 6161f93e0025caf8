"""A reading: one stretch of a window's audio through the encoder and the decoder, to a hypothesis."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from parakeet_cli.decode.greedy import greedy
from parakeet_cli.decode.hotwords import Hotwords
from parakeet_cli.decode.words import DecodedWord, Hypothesis, assemble, text_of
from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.features import Stretch
from parakeet_cli.models.interface import (
    Call,
    Decode,
    Decoded,
    Encode,
    Encoded,
    NextToken,
    State,
    Token,
    WindowModel,
    Work,
)
from parakeet_cli.options import Options
from parakeet_cli.text.languages import LATIN, alphabet_of, alphabets_in
from parakeet_cli.units import FRAME_SAMPLES, HOPS_PER_FRAME, MAX_WINDOW_FRAMES, Floats, Indices
from parakeet_cli.windows.lead_in import Speech, joined, lead_in, own_tokens
from parakeet_cli.windows.levels import PHRASE_FRAMES

SHORT_FRAMES = (25, 60)  # from a word or two, which say little of their language, to a sentence
_STEERING_STRENGTHS = (0.6, 0.3)  # at those lengths
_BUDGET = 3  # after its first encoding, a window may have this many times as much again, which bounds the cost of noise
_FAST_STRIDE = 1.3  # people speak this much faster themselves; past it the errors climb
_HISS_DB = 14  # below the speech
_NAME_SHARE = 0.3  # a word this likely to have a capital in mid-sentence keeps it


@dataclass(frozen=True)
class Pipeline:
    """What all the windows of a stream share."""

    model: WindowModel
    options: Options
    hotwords: Hotwords | None = None

    @property
    def vectors(self) -> LanguageVectors | None:
        """If the language is to be found, and can be."""
        return None if self.options.language else self.model.vectors


class Encoding(NamedTuple):
    span: range
    frames: Floats
    times: Indices  # where each frame lies on the stream's clock
    middle: Floats | None = None  # for each frame, the output of the layer that tells the language
    stride: float = 1.0
    on_device: object = None
    with_lead_in: Floats | None = None  # all that was encoded, if that was more


class Reader:
    """Of one window's samples, which begin at frame `first`. Every encoding is made here, and counted."""

    def __init__(self, pipeline: Pipeline, samples: Floats, first: int, earlier: Speech = ()) -> None:
        self.pipeline, self._samples, self._first, self._earlier = pipeline, samples, first, earlier
        self.lead_in = lead_in(earlier, samples) if earlier else None
        self.is_faint = bool(earlier) and self.lead_in is None  # beside the speech before it
        self.language = pipeline.options.language  # that the encoder is steered to
        self.encoded: list[int] = []  # the frames of each encoding

    def steered(self, language: str) -> "Reader":
        """It shares this one's budget."""
        other = copy(self)
        other.language = language
        return other

    def read(self, span: range, pad: tuple[int, int], pace: float = 1.0, hiss: bool = False) -> Work[Hypothesis]:
        """A stretch on its own. Over the budget, it has no words."""
        return (yield from self.decode((yield from self.encode(span, pad, pace, hiss, alone=True))))

    def encode(
        self,
        span: range,
        pad: tuple[int, int],
        pace: float = 1.0,
        hiss: bool = False,
        trim: bool = True,
        alone: bool = False,
    ) -> Work[Encoding]:
        """After the lead-in, unless `alone`. `trim` lets outer zeros be cut, and with `fast` short pauses."""
        (samples, start), fast = self._cut(span, trim), self.pipeline.options.fast
        nothing = Encoding(span, np.zeros((0, 0), np.float32), np.zeros(0, np.intp))
        if len(samples) < FRAME_SAMPLES or not (samples[0] or samples.any()):
            return nothing
        lead_frames = 0
        if self.lead_in is not None and not alone:
            samples, cut = joined(self.lead_in, samples)
            lead_frames, start, pad = len(self.lead_in) // FRAME_SAMPLES, start + cut, (0, pad[1])
        stride = max(pace * (_FAST_STRIDE if fast else 1), (lead_frames + len(span)) / MAX_WINDOW_FRAMES)
        frames = int(np.ceil(len(samples) / FRAME_SAMPLES / stride))
        before, after = (min(n, max(MAX_WINDOW_FRAMES - frames, 0) // 2) for n in pad)
        if self.encoded and sum(self.encoded[1:]) + before + frames + after > _BUDGET * self.encoded[0]:
            return nothing
        if hiss:  # faint white noise brings back most of the sentences that padding does not
            noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
            samples = np.asarray(samples + noise * samples.std() * 10 ** (-_HISS_DB / 20), np.float32)
        stretch = Stretch(samples, (before, after), stride, trim and fast and len(span) > PHRASE_FRAMES)
        encoded: Encoded = yield Encode(stretch, self._steering(round(len(samples) / FRAME_SAMPLES)))
        self.encoded.append(len(encoded.frames))
        times = np.rint(encoded.hops[::HOPS_PER_FRAME] / HOPS_PER_FRAME).astype(np.intp)[: len(encoded.frames)]
        times += start - lead_frames
        own = slice(int(times.searchsorted(start)) if lead_frames else 0, None)
        middle, whole = None if encoded.middle is None else encoded.middle[own], encoded.frames if lead_frames else None
        return Encoding(span, encoded.frames[own], times[own], middle, stride, encoded.on_device, whole)

    def _cut(self, span: range, trim: bool) -> tuple[Floats, int]:
        """The samples, and the frame at which they start. Outer zeros would distort the features' normalisation."""
        begin, end = (max(frame - self._first, 0) * FRAME_SAMPLES for frame in (span.start, span.stop))
        samples = self._samples[begin:end]
        if trim and len(samples) and not (samples[0] and samples[-1]):
            sounding = samples != 0
            lead, tail = int(sounding.argmax()), int(sounding[::-1].argmax())
            samples, begin = samples[lead : len(samples) - tail], begin + lead
        return samples, self._first + round(begin / FRAME_SAMPLES)

    def decode(
        self, encoding: Encoding, flush: bool = False, part: range | None = None, state: State | None = None
    ) -> Work[Hypothesis]:
        """All the frames from a fresh state, or a `part` of the stream's from the `state` before it."""
        if not len(encoding.frames):
            return Hypothesis([])
        vocabulary, language = self.pipeline.model.vocabulary, self.pipeline.options.language
        frames = encoding.frames if encoding.with_lead_in is None else encoding.with_lead_in
        span = range(*np.searchsorted(encoding.times, [part.start, part.stop])) if part else range(len(frames))
        mask = vocabulary.alphabet_mask(alphabet_of(language)) if language else None
        request = Decode(frames, span, state or State(), mask, flush, encoding.on_device)
        best, tokens = yield from self._greedy(request, encoding)
        if not language and (alphabets := alphabets_in(text_of(best.words))) - {LATIN}:
            for alphabet in sorted(alphabets | {LATIN} if len(alphabets) > 1 else {LATIN}):
                # The encoder is sure of the alphabet only on longer speech, so let each one have a try.
                other = yield from self._greedy(request._replace(mask=vocabulary.alphabet_mask(alphabet)), encoding)
                best, tokens = max((best, tokens), other, key=lambda pair: pair[0].log_probability)
        if best.words and not state:
            is_opening = best.words[0].text[0].isupper() and not (yield from self._is_name(encoding.frames, tokens))
            lacks = encoding.with_lead_in is not None and len(vocabulary.by_case[0]) > 0
            best.words[0] = best.words[0]._replace(continues=False, opening_capital=is_opening, lacks_capital=lacks)
        hotwords = self.pipeline.hotwords
        return best._replace(words=hotwords.as_listed(best.words)) if hotwords else best

    def _greedy(self, request: Decode, encoding: Encoding) -> Work[tuple[Hypothesis, list[Token]]]:
        model, hotwords = self.pipeline.model, self.pipeline.hotwords
        search = partial(hotwords.find_phrase, english=self._is_english(encoding)) if hotwords else None
        decoded: Decoded = yield Call(partial(greedy, model.transducer, request, search)) if search else request
        tokens = decoded.tokens
        if lead_frames := len(request.frames) - len(encoding.frames):
            tokens = own_tokens(tokens, model.vocabulary.texts, lead_frames, self._earlier[-1][0])
        return Hypothesis(timed_words(tokens, encoding, model), decoded.log_probability, decoded.state), tokens

    def _is_english(self, encoding: Encoding) -> bool:
        if self.language or not (vectors := self.pipeline.vectors) or encoding.middle is None:
            return self.language in (None, "en")
        return vectors.codes[vectors.similarities(encoding.middle.mean(axis=0)).argmax()] == "en"

    def _is_name(self, frames: Floats, tokens: list[Token]) -> Work[bool]:
        """Whether the first word would keep its capital after another word: here, the last one."""
        vocabulary = self.pipeline.model.vocabulary
        spoken = [token for token in tokens if any(map(str.isalnum, vocabulary.texts[token.id]))]
        scores: Floats = yield NextToken(frames[spoken[0].frame], [token.id for token in spoken[-4:]])
        upper, lower = (np.exp(scores[ids] - scores.max()).sum() for ids in vocabulary.by_case)
        return bool(upper >= _NAME_SHARE * (upper + lower))

    def _steering(self, frames: int) -> Floats | None:
        vectors = self.pipeline.model.vectors
        if not vectors or self.language not in vectors.codes:
            return None
        strength = np.float32(np.interp(frames, SHORT_FRAMES, _STEERING_STRENGTHS))
        return np.asarray(strength * vectors.steering[vectors.codes.index(self.language)])


def timed_words(tokens: list[Token], encoding: Encoding, model: WindowModel) -> list[DecodedWord]:
    """On the stream's clock."""
    times = encoding.times.tolist()
    timed = [Token(t.id, times[t.frame], round(t.duration * encoding.stride), t.confidence, t.flushed) for t in tokens]
    return [word.within(encoding.span) for word in assemble(timed, model.vocabulary)]
