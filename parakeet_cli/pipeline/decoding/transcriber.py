"""Samples to words: features, encoder and decoder over one stretch of a window's audio."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.models.features import log_mel, normalise
from parakeet_cli.models.interface import Cancel, WindowModel
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.greedy import State, Token, flush, greedy, run_joint
from parakeet_cli.pipeline.decoding.pacing import features_at, paced
from parakeet_cli.pipeline.decoding.padding import pad_with_background, with_hiss
from parakeet_cli.pipeline.decoding.scripts import script_mask
from parakeet_cli.pipeline.decoding.words import DecodedWord, assemble, mean_confidence
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.text.languages import LATIN, scripts_in
from parakeet_cli.units import FRAME_SAMPLES, HOPS_PER_FRAME, MAX_WINDOW_FRAMES, Floats

_PEAK = 0.5  # the features' floor is absolute, so each stretch is brought to one volume
_SHORT_FRAMES = 38  # a stretch under 3 s needs all the silence that it has
_STEERING_FRAMES, _STEERING_STRENGTHS = (25, 60), (0.6, 0.3)  # a word or two says little of its language
_NAME_SHARE = 0.3  # a word this likely to have a capital in mid-sentence keeps it


class Encoding(NamedTuple):
    frames: Floats
    times: NDArray[np.intp]  # where each frame lies on the stream's clock
    language: Floats | None = None  # for each frame, the output of the layer that tells the language


@dataclass(frozen=True)
class Transcriber:
    model: WindowModel
    bias: UserBias
    stats: Stats
    cancel: Cancel
    samples: Floats
    first: int  # the frame at which the samples begin
    stride: float = 1.0
    language: str | None = None  # that the encoder is steered to

    def encode(self, span: range, pad: tuple[int, int] = (0, 0), trim: bool = True, hiss: bool = False) -> Encoding:
        """`pad` adds frames of the stretch's own background. `trim` lets outer zeros and short pauses be cut."""
        begin, end = (max(frame - self.first, 0) * FRAME_SAMPLES for frame in (span.start, span.stop))
        samples = self.samples[begin:end]
        sounding = np.flatnonzero(samples)
        if trim and len(sounding):  # digital zeros would distort each band's mean and deviation
            samples, begin = samples[sounding[0] : sounding[-1] + 1], begin + int(sounding[0])
        if not len(sounding) or len(samples) < FRAME_SAMPLES:
            return Encoding(np.zeros((0, 0), np.float32), np.zeros(0, np.intp))
        room = (MAX_WINDOW_FRAMES - len(span)) // 2
        before, after = (min(frames, room) for frames in pad)
        with self.stats.timing("features"):
            samples = with_hiss(samples) if hiss else samples
            mel = log_mel(samples / np.abs(samples).max() * np.float32(_PEAK), self.model.encoder.bands)
            hops = paced(mel, self.stride, shorten_pauses=trim and self.stride > 1 and len(span) >= _SHORT_FRAMES)
            lead, tail = np.arange(-before * HOPS_PER_FRAME, 0), len(mel) + np.arange(after * HOPS_PER_FRAME)
            hops = np.concatenate([lead, hops, tail])
            padded = pad_with_background(mel, before, after) if before or after else mel
            features = normalise(features_at(padded, hops + len(lead)))
        with self.stats.timing("encoder"):
            frames, language = self._run_encoder(features, len(span))
        self.stats.count("encoded", len(frames))
        times = np.rint(hops[::HOPS_PER_FRAME] / HOPS_PER_FRAME).astype(np.intp)[: len(frames)]
        return Encoding(frames, times + self.first + round(begin / FRAME_SAMPLES), language)

    def decode_tokens(self, frames: Floats, span: range, state: State, last: bool) -> tuple[list[Token], State]:
        if not len(frames):
            return [], replace(state, jump=0)
        with self.stats.timing("decoder"):
            tokens, state = greedy(self.model.transducer, frames, span, state, self.bias)
            if last:
                rest, state = flush(self.model.transducer, frames, state, self.bias)
                tokens += rest
        return tokens, state

    def to_words(self, tokens: list[Token], encoding: Encoding) -> list[DecodedWord]:
        """With times on the stream's clock."""

        def timed(token: Token) -> Token:
            nearest = min(max(token.frame, 0), len(encoding.times) - 1)
            frame = int(encoding.times[nearest]) + token.frame - nearest
            return token._replace(frame=frame, duration=round(token.duration * self.stride))

        words = assemble([timed(token) for token in tokens], self.model.vocabulary)
        return self.bias.hotwords.as_listed(words) if self.bias.hotwords else words

    def transcribe(self, span: range, pad: tuple[int, int] = (0, 0), hiss: bool = False) -> list[DecodedWord]:
        """The words of a stretch on its own, from a fresh state."""
        return self.decode_words(self.encode(span, pad, hiss=hiss), span, last=False)

    def decode_words(self, encoding: Encoding, span: range, last: bool) -> list[DecodedWord]:
        words = self._decode_words(encoding, last)
        scripts = scripts_in("".join(word.text for word in words))
        if self.bias.mask is None and scripts - {LATIN}:
            # The encoder is sure of the script only on longer speech, so let each one have a try.
            masks = (script_mask(self.model.vocabulary, script) for script in sorted(scripts | {LATIN}))
            others = [replace(self, bias=replace(self.bias, mask=mask)) for mask in masks]
            words = max([words, *(other._decode_words(encoding, last) for other in others)], key=mean_confidence)
        return [word.within(span) for word in words]

    def _run_encoder(self, features: Floats, frames: int) -> tuple[Floats, Floats | None]:
        if not (steerable := self.model.steerable):
            return self.model.encoder.encode(features, self.cancel), None
        steering, vectors = None, steerable.vectors
        if self.language in vectors.codes:
            strength = np.float32(np.interp(frames, _STEERING_FRAMES, _STEERING_STRENGTHS))
            steering = strength * vectors.steering[vectors.codes.index(self.language)]
        return steerable.encode_steered(features, steering, self.cancel)

    def _decode_words(self, encoding: Encoding, last: bool) -> list[DecodedWord]:
        tokens, _ = self.decode_tokens(encoding.frames, range(len(encoding.frames)), State(), last)
        words = [word._replace(continues=False) for word in self.to_words(tokens, encoding)]
        if words and words[0].text[0].isupper() and not self._is_name(encoding.frames, tokens):
            words[0] = words[0]._replace(opening_capital=True)
        return words

    def _is_name(self, frames: Floats, tokens: list[Token]) -> bool:
        """Whether the first word would keep its capital after another word: here, the last one."""
        texts, transducer = self.model.vocabulary.texts, self.model.transducer
        spoken = [token for token in tokens if any(map(str.isalnum, texts[token.id]))]
        state = State()
        with self.stats.timing("decoder"):
            for token in spoken[-4:]:
                state = State(token.id, run_joint(transducer, frames[0], state).memory)
            scores = run_joint(transducer, frames[min(spoken[0].frame, len(frames) - 1)], state).scores
        shares = np.exp(scores - scores.max())
        upper, lower = (shares[ids].sum() for ids in self.model.vocabulary.by_case)
        return bool(upper >= _NAME_SHARE * (upper + lower))
