"""A worker's job: one window's samples to its words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.interface import Cancel, WindowModel
from parakeet_cli.options import Options
from parakeet_cli.pipeline.assembly.gaps import GAP_ACTIVE_FRAMES, Lost
from parakeet_cli.pipeline.chunking.gain import amplified
from parakeet_cli.pipeline.chunking.live import PAUSE_FRAMES
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.greedy import State
from parakeet_cli.pipeline.decoding.language import Identified, find_change, hold, identify, is_sentence
from parakeet_cli.pipeline.decoding.pacing import FAST_STRIDE
from parakeet_cli.pipeline.decoding.transcriber import Encoding, Transcriber
from parakeet_cli.pipeline.decoding.words import DecodedWord
from parakeet_cli.pipeline.repair.credibility import FEW_WORDS, Motion, is_credible
from parakeet_cli.pipeline.repair.holes import find_holes
from parakeet_cli.pipeline.repair.retries import missed_words, reconsider, repair
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.units import Floats


class WindowResult(NamedTuple):
    words: list[DecodedWord]
    lost: tuple[Lost, ...] = ()
    language: str | None = None  # of the latest speech, in this window or before it
    state: State = State()
    noise: tuple[range, ...] = ()  # sound that is clearly no speech


Previous = Callable[[], WindowResult]  # waits for the result of the window before


@dataclass(frozen=True)
class WindowTranscriber:
    model: WindowModel
    options: Options
    bias: UserBias
    stats: Stats

    def whole(self, window: Window, samples: Floats, previous: Previous, cancel: Cancel) -> WindowResult:
        """A window on its own, from a fresh state. One in which the language changes is done as two."""
        transcriber = self._transcriber(window.span, amplified(samples, window.gains), cancel)
        encoding = transcriber.encode(window.span, window.pad)
        if not self._vectors or (change := find_change(self._vectors, window, encoding)) is None:
            return self._in_one_language(transcriber, window, encoding, previous)
        first, second = (
            self._in_one_language(transcriber, half, transcriber.encode(half.span, half.pad), previous)
            for half in window.split(change)
        )
        later = [word._replace(after_cut=True) for word in second.words[:1]] + second.words[1:]
        return WindowResult(
            first.words + later, first.lost + second.lost, second.language, noise=first.noise + second.noise
        )

    def center(self, window: Window, samples: Floats, previous: Previous, cancel: Cancel) -> WindowResult:
        """The centre only, going on from the previous window's state once that is known."""
        transcriber = self._transcriber(window.span, samples, cancel)
        encoding = transcriber.encode(window.span, trim=False)
        span = range(*np.searchsorted(encoding.times, [window.center.start, window.center.stop]).tolist())
        tokens, state = transcriber.decode_tokens(encoding.frames, span, previous().state, window.last)
        words = transcriber.to_words(tokens, encoding)
        language = self._identify(encoding, words, previous).language
        if self.options.repair:
            kept = words if len(words) <= FEW_WORDS or is_credible(words, speech=True) else []
            words = repair(transcriber, window, kept, Motion(window, encoding))
        return WindowResult([word._replace(exclusive=True, language=language) for word in words], (), language, state)

    def guess(self, span: range, samples: Floats, cancel: Cancel) -> list[DecodedWord]:
        """Speech that is still going on, as if a pause followed."""
        return self._transcriber(span, samples, cancel).transcribe(span, (0, PAUSE_FRAMES))

    @property
    def _vectors(self) -> LanguageVectors | None:
        """If the language is to be found, and can be."""
        return self.model.steerable.vectors if self.model.steerable and not self.options.language else None

    def _identify(self, encoding: Encoding, words: list[DecodedWord], previous: Previous) -> Identified:
        if not self._vectors:
            return Identified(self.options.language)
        return identify(self._vectors, encoding, words, lambda: previous().language)

    def _in_one_language(
        self, transcriber: Transcriber, window: Window, encoding: Encoding, previous: Previous
    ) -> WindowResult:
        words, motion = transcriber.decode_words(encoding, window.span, window.last), Motion(window, encoding)
        language, is_unknown = self._identify(encoding, words, previous)
        is_speech = motion.may_be_speech if is_sentence(encoding, words) else motion.is_speech
        if is_unknown and is_speech(window.center) and len(motion.active) >= GAP_ACTIVE_FRAMES:
            return WindowResult([], ((window.center, "language"),))
        if language and self._vectors and language in self._vectors.codes:
            transcriber, words = hold(transcriber, window, words, language)
        was_heard = bool(words) and motion.may_be_speech(window.center)
        if self.options.repair:
            words = repair(transcriber, window, reconsider(transcriber, window, words, motion), motion)
        latest = language if words or not self._vectors else previous().language
        missed = [window.center] if was_heard and not words else missed_words(window, words, motion)
        lost: tuple[Lost, ...] = tuple((hole, "no-words") for hole in missed)
        noise = tuple(hole for hole in find_holes(window, words, 1, 1) if not motion.may_be_speech(hole))
        return WindowResult([word._replace(language=language) for word in words], lost, latest, noise=noise)

    def _transcriber(self, span: range, samples: Floats, cancel: Cancel) -> Transcriber:
        stride = FAST_STRIDE if self.options.fast else 1.0
        return Transcriber(
            self.model, self.bias, self.stats, cancel, samples, span.start, stride, self.options.language
        )
