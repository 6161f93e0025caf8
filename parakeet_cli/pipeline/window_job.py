"""A worker's job: one window's samples to its words."""

from collections.abc import Callable
from typing import NamedTuple

from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.greedy import State
from parakeet_cli.pipeline.decoding.transcriber import Transcriber
from parakeet_cli.pipeline.decoding.words import DecodedWord, assemble
from parakeet_cli.pipeline.repair.credibility import FEW_WORDS, Motion, is_credible
from parakeet_cli.pipeline.repair.retries import reconsider, repair


class WindowResult(NamedTuple):
    words: list[DecodedWord]
    state: State = State()


def transcribe_window(transcriber: Transcriber, window: Window, repairing: bool) -> WindowResult:
    """A window on its own, from a fresh state."""
    frames, offset = transcriber.encode(window.span, window.pad)
    words = transcriber.decode_words(frames, offset, window.span, window.last)
    if repairing:
        motion = Motion(window, frames, offset)
        words = repair(transcriber, window, reconsider(transcriber, window, words, motion), motion)
    return WindowResult(words)


def transcribe_fixed_window(
    transcriber: Transcriber, window: Window, repairing: bool, previous: Callable[[], WindowResult]
) -> WindowResult:
    """The centre only, going on from the previous window's state once that is known."""
    frames, offset = transcriber.encode(window.span, trim=False)
    span = range(window.center.start - offset, window.center.stop - offset)
    tokens, state = transcriber.decode_tokens(frames, span, previous().state, window.last)
    words = assemble(tokens, transcriber.model.vocabulary, offset)
    if repairing:
        kept = words if len(words) <= FEW_WORDS or is_credible(words, speech=True) else []
        words = repair(transcriber, window, kept, Motion(window, frames, offset))
    return WindowResult([word._replace(exclusive=True) for word in words], state)
