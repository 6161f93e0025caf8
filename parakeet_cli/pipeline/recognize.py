"""A worker's job: one window's samples to its words."""

from collections.abc import Callable
from typing import NamedTuple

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
    words = listener.hear(window.heard, window.pad, window.last)
    if repairing:
        words = repair(listener, window, reconsider(listener, window, words))
    return Result(words)


def recognize_fixed(listener: Listener, window: Window, repairing: bool, previous: Callable[[], Result]) -> Result:
    """The centre only, going on from the previous window's state once that is known."""
    frames, offset = listener.encode(window.heard, trim=False)
    span = range(window.center.start - offset, window.center.stop - offset)
    tokens, state = listener.decode(frames, span, previous().state, window.last)
    words = assemble(tokens, listener.model.vocabulary, offset)
    if repairing:
        words = repair(listener, window, words)
    return Result([word._replace(exclusive=True) for word in words], state)
