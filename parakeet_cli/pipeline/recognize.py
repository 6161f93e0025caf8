"""A worker's job: one window's samples to its words."""

from collections.abc import Callable
from typing import NamedTuple

from parakeet_cli.pipeline.doubt import Motion, is_credible
from parakeet_cli.pipeline.greedy import State
from parakeet_cli.pipeline.listener import Listener
from parakeet_cli.pipeline.repair import reconsider, repair
from parakeet_cli.pipeline.window import Window
from parakeet_cli.pipeline.words import Heard, assemble


class Result(NamedTuple):
    words: list[Heard]
    state: State = State()


def recognize(listener: Listener, window: Window, repairing: bool) -> Result:
    """A window on its own, from a fresh state."""
    frames, offset = listener.encode(window.heard, window.pad)
    words = listener.read(frames, offset, window.heard, window.last)
    if repairing:
        motion = Motion(window, frames, offset)
        words = repair(listener, window, reconsider(listener, window, words, motion), motion)
    return Result(words)


def recognize_fixed(listener: Listener, window: Window, repairing: bool, previous: Callable[[], Result]) -> Result:
    """The centre only, going on from the previous window's state once that is known."""
    frames, offset = listener.encode(window.heard, trim=False)
    span = range(window.center.start - offset, window.center.stop - offset)
    tokens, state = listener.decode(frames, span, previous().state, window.last)
    words = assemble(tokens, listener.model.vocabulary, offset)
    if repairing:
        kept = words if len(words) <= 2 or is_credible(words, speech=True) else []
        words = repair(listener, window, kept, Motion(window, frames, offset))
    return Result([word._replace(exclusive=True) for word in words], state)
