"""A worker's job: one window's samples to its words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from parakeet_cli.models.interface import Cancel, WindowModel
from parakeet_cli.options import Options
from parakeet_cli.pipeline.chunking.live import PAUSE_FRAMES
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.greedy import State
from parakeet_cli.pipeline.decoding.transcriber import Transcriber
from parakeet_cli.pipeline.decoding.words import DecodedWord, assemble
from parakeet_cli.pipeline.repair.credibility import FEW_WORDS, Motion, is_credible
from parakeet_cli.pipeline.repair.retries import reconsider, repair
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.units import Floats


class WindowResult(NamedTuple):
    words: list[DecodedWord]
    state: State = State()


Previous = Callable[[], WindowResult]  # waits for the result of the window before


@dataclass(frozen=True)
class WindowTranscriber:
    model: WindowModel
    options: Options
    bias: UserBias
    stats: Stats

    def whole(self, window: Window, samples: Floats, previous: Previous, cancel: Cancel) -> WindowResult:
        """A window on its own, from a fresh state."""
        transcriber = self._transcriber(window.span, samples, cancel)
        frames, offset = transcriber.encode(window.span, window.pad)
        words = transcriber.decode_words(frames, offset, window.span, window.last)
        if self.options.repair:
            motion = Motion(window, frames, offset)
            words = repair(transcriber, window, reconsider(transcriber, window, words, motion), motion)
        return WindowResult(words)

    def center(self, window: Window, samples: Floats, previous: Previous, cancel: Cancel) -> WindowResult:
        """The centre only, going on from the previous window's state once that is known."""
        transcriber = self._transcriber(window.span, samples, cancel)
        frames, offset = transcriber.encode(window.span, trim=False)
        span = range(window.center.start - offset, window.center.stop - offset)
        tokens, state = transcriber.decode_tokens(frames, span, previous().state, window.last)
        words = assemble(tokens, self.model.vocabulary, offset)
        if self.options.repair:
            kept = words if len(words) <= FEW_WORDS or is_credible(words, speech=True) else []
            words = repair(transcriber, window, kept, Motion(window, frames, offset))
        return WindowResult([word._replace(exclusive=True) for word in words], state)

    def guess(self, span: range, samples: Floats, cancel: Cancel) -> list[DecodedWord]:
        """Speech that is still going on, as if a pause followed."""
        return self._transcriber(span, samples, cancel).transcribe(span, (0, PAUSE_FRAMES))

    def _transcriber(self, span: range, samples: Floats, cancel: Cancel) -> Transcriber:
        return Transcriber(self.model, self.bias, self.stats, cancel, samples, span.start)
