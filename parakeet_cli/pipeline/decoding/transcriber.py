"""Samples to words: features, encoder and decoder over one stretch of a window's audio."""

from dataclasses import dataclass, replace

import numpy as np

from parakeet_cli.models.features import log_mel, normalise
from parakeet_cli.models.interface import Cancel, WindowModel
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.greedy import State, Token, flush, greedy, run_joint
from parakeet_cli.pipeline.decoding.padding import pad_with_background, with_hiss
from parakeet_cli.pipeline.decoding.scripts import LATIN, script_mask, scripts_in
from parakeet_cli.pipeline.decoding.words import DecodedWord, assemble, mean_confidence
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.units import FRAME_SAMPLES, MAX_WINDOW_FRAMES, Floats

_PEAK = 0.5  # the features' floor is absolute, so each stretch is brought to one volume
_NAME_SHARE = 0.3  # a word this likely to have a capital in mid-sentence keeps it


@dataclass(frozen=True)
class Transcriber:
    model: WindowModel
    bias: UserBias
    stats: Stats
    cancel: Cancel
    samples: Floats
    first: int  # the frame at which the samples begin

    def encode(
        self, span: range, pad: tuple[int, int] = (0, 0), trim: bool = True, hiss: bool = False
    ) -> tuple[Floats, int]:
        """Encoder frames, and the position of the first. `pad` adds frames of the stretch's own background."""
        begin, end = (max(frame - self.first, 0) * FRAME_SAMPLES for frame in (span.start, span.stop))
        samples = self.samples[begin:end]
        sounding = np.flatnonzero(samples)
        if trim and len(sounding):  # digital zeros would distort each band's mean and deviation
            samples, begin = samples[sounding[0] : sounding[-1] + 1], begin + int(sounding[0])
        if not len(sounding) or len(samples) < FRAME_SAMPLES:
            return np.zeros((0, 0), np.float32), span.start
        room = (MAX_WINDOW_FRAMES - len(span)) // 2
        before, after = (min(frames, room) for frames in pad)
        with self.stats.timing("features"):
            samples = with_hiss(samples) if hiss else samples
            mel = log_mel(samples / np.abs(samples).max() * np.float32(_PEAK), self.model.encoder.bands)
            features = normalise(pad_with_background(mel, before, after) if before or after else mel)
        with self.stats.timing("encoder"):
            frames = self.model.encoder.encode(features, self.cancel)
        self.stats.count("encoded", len(frames))
        return frames, self.first + round(begin / FRAME_SAMPLES) - before

    def decode_tokens(self, frames: Floats, span: range, state: State, last: bool) -> tuple[list[Token], State]:
        if not len(frames):
            return [], replace(state, jump=0)
        with self.stats.timing("decoder"):
            tokens, state = greedy(self.model.transducer, frames, span, state, self.bias)
            if last:
                rest, state = flush(self.model.transducer, frames, state, self.bias)
                tokens += rest
        return tokens, state

    def transcribe(self, span: range, pad: tuple[int, int] = (0, 0), hiss: bool = False) -> list[DecodedWord]:
        """The words of a stretch on its own, from a fresh state."""
        return self.decode_words(*self.encode(span, pad, hiss=hiss), span, last=False)

    def decode_words(self, frames: Floats, offset: int, span: range, last: bool) -> list[DecodedWord]:
        words = self._decode_words(frames, offset, last)
        scripts = scripts_in("".join(word.text for word in words))
        if self.bias.mask is None and scripts - {LATIN}:
            # The encoder is sure of the script only on longer speech, so let each one have a try.
            masks = (script_mask(self.model.vocabulary, script) for script in sorted(scripts | {LATIN}))
            others = [replace(self, bias=replace(self.bias, mask=mask)) for mask in masks]
            words = max([words, *(other._decode_words(frames, offset, last) for other in others)], key=mean_confidence)
        return [word.within(span) for word in words]

    def _decode_words(self, frames: Floats, offset: int, last: bool) -> list[DecodedWord]:
        tokens, _ = self.decode_tokens(frames, range(len(frames)), State(), last)
        words = [word._replace(continues=False) for word in assemble(tokens, self.model.vocabulary, offset)]
        if words and words[0].text[0].isupper() and not self._is_name(frames, tokens):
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
