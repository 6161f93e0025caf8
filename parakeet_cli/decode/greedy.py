"""Greedy decoding, for TDT and RNN-T."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.interface import MAX_SYMBOLS_PER_FRAME, Arrays, Decode, Decoded, State, Token, Transducer
from parakeet_cli.units import Floats


class Joint(NamedTuple):
    """The joint's answer for one frame and state, as log-probabilities."""

    scores: Floats
    durations: dict[int, float]
    memory: Arrays
    state: State

    @property
    def duration(self) -> int:
        return max(self.durations, key=self.durations.__getitem__)

    def cost(self, token: int) -> float:
        """Of this token with the likeliest duration."""
        return -float(self.scores[token]) - self.durations[self.duration]

    def take(self, token: int, frame: int) -> tuple[Token, State]:
        return Token(token, frame, self.duration, math.exp(self.scores[token])), State(token, self.memory)


FindPhrase = Callable[[Floats, int, Joint], Decoded | None]  # a path to take in the place of the best token


def run_joint(model: Transducer, frame: Floats, state: State) -> Joint:
    prediction = state.prediction or model.predict(model.blank if state.token is None else state.token, state.memory)
    scores, memory = model.joint(frame, prediction)
    tokens, rest = scores[: model.blank + 1], scores[model.blank + 1 :]
    durations = dict(zip(model.durations, _log_softmax(rest).tolist(), strict=True)) if model.durations else {0: 0.0}
    return Joint(_log_softmax(tokens), durations, memory, state._replace(prediction=prediction))


def state_after(model: Transducer, frame: Floats, tokens: Iterable[int]) -> State:
    """Any frame will do: some models' predictor runs only together with the joint."""
    state = State()
    for token in tokens:
        state = State(token, run_joint(model, frame, state).memory)
    return state


def greedy(
    model: Transducer, request: Decode, find_phrase: FindPhrase | None = None, resets: frozenset[int] = frozenset()
) -> Decoded:
    """A token in `resets` ends its frame and restarts the predictor."""
    frames, span, state, mask, flush, _ = request
    tokens: list[Token] = []
    frame, symbols, total = span.start + state.jump, 0, 0.0
    while frame < span.stop:
        step = run_joint(model, frames[min(frame, len(frames) - 1)], state)
        best = _best(step.scores, mask)
        token, state = step.take(best, frame)
        taken = Decoded([token], -step.cost(best), state)
        if best == model.blank:
            state, after = step.state, frame + max(step.duration, 1)
        elif best in resets:
            tokens.append(token)
            state, after = State(), frame + 1
        else:
            taken = (find_phrase and find_phrase(frames, frame, step)) or taken
            tokens += taken.tokens
            state, after = taken.state, tokens[-1].frame + tokens[-1].duration
        total += taken.log_probability
        symbols = symbols + 1 if after == frame else 0
        frame, symbols = (frame + 1, 0) if symbols == MAX_SYMBOLS_PER_FRAME else (after, symbols)
    for _ in range(MAX_SYMBOLS_PER_FRAME if flush else 0):
        step = run_joint(model, frames[-1], state)
        if (best := _best(step.scores, mask)) == model.blank:
            break
        token, state = step.take(best, len(frames) - 1)
        tokens.append(token._replace(duration=1, flushed=True))
        total -= step.cost(best)
    return Decoded(tokens, total, state._replace(jump=0 if flush else frame - span.stop))


def _best(scores: Floats, mask: Floats | None) -> int:
    best = int(scores.argmax())
    if mask is None or not mask[best]:
        return best
    return int((scores + mask)[:-1].argmax())  # something was said, so the blank must not win for want of a rival


def _log_softmax(scores: Floats) -> Floats:
    shifted: Floats = scores - scores.max()
    return shifted - np.log(np.exp(shifted).sum())  # type: ignore[no-any-return]
