"""Greedy decoding, for TDT and RNN-T."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from parakeet_cli.models.interface import Arrays, Transducer
from parakeet_cli.units import Floats

MAX_SYMBOLS_PER_FRAME = 10
MAX_FLUSH_STEPS = 10
FLUSH_BLANKS = 2


class Token(NamedTuple):
    id: int
    frame: int
    duration: int
    confidence: float
    flushed: bool = False


@dataclass(frozen=True)
class State:
    """What the decoder carries from one span to the next."""

    token: int | None = None  # the last one; None before the first
    memory: Arrays | None = None  # the predictor's, before it has seen that token
    prediction: Arrays | None = None  # cached: the predictor runs only after a token
    jump: int = 0  # how far the last duration overshot the span


class Step(NamedTuple):
    """The joint's answer for one frame and state."""

    scores: Floats
    duration: int
    memory: Arrays
    state: State

    def take(self, token: int, frame: int) -> tuple[Token, State]:
        shares = np.exp(self.scores - self.scores.max())
        confidence = float(shares[token] / shares.sum())
        return Token(token, frame, self.duration, confidence), State(token, self.memory)


class Bias(Protocol):
    def best(self, scores: Floats) -> int:
        """The best token among those allowed."""

    def find_phrase(self, frames: Floats, frame: int, step: Step) -> tuple[list[Token], State] | None:
        """Tokens to take instead of the best one, and the state after them."""


def run_joint(model: Transducer, frame: Floats, state: State) -> Step:
    prediction = state.prediction
    if prediction is None:
        prediction = model.predict(model.blank if state.token is None else state.token, state.memory)
        state = replace(state, prediction=prediction)
    scores, memory = model.joint(frame, prediction)
    size = model.blank + 1
    duration = model.durations[scores[size:].argmax()] if model.durations else 0
    return Step(scores[:size], duration, memory, state)


def greedy(
    model: Transducer,
    frames: Floats,
    span: range,
    state: State,
    bias: Bias,
    resets: frozenset[int] = frozenset(),
) -> tuple[list[Token], State]:
    """Decode `span` of the frames. A token in `resets` ends its frame and restarts the predictor."""
    tokens: list[Token] = []
    frame, symbols = span.start + state.jump, 0
    while frame < span.stop:
        step = run_joint(model, frames[min(frame, len(frames) - 1)], state)
        best = bias.best(step.scores)
        if best == model.blank:
            state, after = step.state, frame + max(step.duration, 1)
        elif best in resets:
            tokens.append(step.take(best, frame)[0])
            state, after = State(), frame + 1
        else:
            token, state = step.take(best, frame)
            taken, state = bias.find_phrase(frames, frame, step) or ([token], state)
            tokens += taken
            after = taken[-1].frame + taken[-1].duration
        symbols = symbols + 1 if after == frame else 0
        frame, symbols = (frame + 1, 0) if symbols == MAX_SYMBOLS_PER_FRAME else (after, symbols)
    return tokens, replace(state, jump=frame - span.stop)


def flush(model: Transducer, frames: Floats, state: State, bias: Bias) -> tuple[list[Token], State]:
    """Take what the last frame still holds, and finalise the state."""
    tokens: list[Token] = []
    blanks = 0
    for _ in range(MAX_FLUSH_STEPS):
        step = run_joint(model, frames[-1], state)
        best = bias.best(step.scores)
        if best == model.blank:
            state, blanks = step.state, blanks + 1
            if blanks == FLUSH_BLANKS:
                break
        else:
            token, state = step.take(best, len(frames) - 1)
            tokens.append(token._replace(duration=1, flushed=True))
            blanks = 0
    return tokens, State(state.token, state.memory)
