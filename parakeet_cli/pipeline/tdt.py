"""Greedy TDT decoding, and the flush after the last chunk.

At each step the joint network gives a token or a blank, and a duration: the number of frames to move on by. An RNN-T
is the same without durations. `models/torch/decoder.py` does this for a whole batch on a GPU.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.interface import (
    MAX_SYMBOLS_PER_FRAME,
    Arrays,
    Decoded,
    DecodeRequest,
    DecoderState,
    Token,
    Transducer,
)
from parakeet_cli.units import Floats


class JointOutput(NamedTuple):
    """The joint network's log-probabilities for one frame and one state."""

    scores: Floats  # of each token, and last of the blank
    durations: dict[int, float]
    memory: Arrays  # the predictor's, to go on from if a token is emitted
    state: DecoderState  # to go on from after a blank

    @property
    def duration(self) -> int:
        """Return the likeliest duration."""
        return max(self.durations, key=self.durations.__getitem__)

    def log_probability(self, token: int) -> float:
        """Return the log-probability of this token together with the likeliest duration."""
        return float(self.scores[token]) + self.durations[self.duration]

    def emit(self, token: int, frame: int) -> tuple[Token, DecoderState]:
        """Return the token with its time and confidence, and the state after it."""
        return Token(token, frame, self.duration, math.exp(self.scores[token])), DecoderState(token, self.memory)


# Given the frames, the present frame and its step, it may return a hotword to emit in place of the best token.
FindHotword = Callable[[Floats, int, JointOutput], Decoded | None]


def greedy_decode(
    model: Transducer,
    request: DecodeRequest,
    find_hotword: FindHotword | None = None,
    eou_tokens: frozenset[int] = frozenset(),
) -> Decoded:
    """Decode a span of frames. One of the `eou_tokens` ends its frame, and resets the predictor."""
    frames, span, state = request.frames, request.span, request.state
    tokens: list[Token] = []
    log_probability = 0.0
    frame = span.start + state.overshoot
    symbols = 0  # emitted at this frame

    while frame < span.stop:
        step = run_joint(model, frames[min(frame, len(frames) - 1)], state)
        best = _best_token(step.scores, request.mask)
        gain = step.log_probability(best)
        if best == model.blank:
            state = step.state
            next_frame = frame + max(step.duration, 1)
        elif best in eou_tokens:
            tokens.append(step.emit(best, frame)[0])
            state = DecoderState()
            next_frame = frame + 1
        elif find_hotword and (hotword := find_hotword(frames, frame, step)):
            tokens += hotword.tokens
            gain, state = hotword.log_probability, hotword.state
            next_frame = tokens[-1].frame + tokens[-1].duration
        else:
            token, state = step.emit(best, frame)
            tokens.append(token)
            next_frame = frame + token.duration
        log_probability += gain

        symbols = symbols + 1 if next_frame == frame else 0
        if symbols == MAX_SYMBOLS_PER_FRAME:  # the model is stuck at this frame
            next_frame, symbols = frame + 1, 0
        frame = next_frame

    decoded = Decoded(tokens, log_probability, state._replace(overshoot=frame - span.stop))
    return flush_last_chunk(model, request, decoded) if request.flush else decoded


def flush_last_chunk(model: Transducer, request: DecodeRequest, decoded: Decoded) -> Decoded:
    """Go on decoding at the last frame until a blank. A duration may have jumped over the last tokens."""
    tokens = list(decoded.tokens)
    log_probability = decoded.log_probability
    state = decoded.state
    last_frame = len(request.frames) - 1
    for _ in range(MAX_SYMBOLS_PER_FRAME):
        step = run_joint(model, request.frames[last_frame], state)
        best = _best_token(step.scores, request.mask)
        if best == model.blank:
            break
        token, state = step.emit(best, last_frame)
        tokens.append(token._replace(duration=1, flushed=True))
        log_probability += step.log_probability(best)
    return Decoded(tokens, log_probability, state._replace(overshoot=0))


def run_joint(model: Transducer, frame: Floats, state: DecoderState) -> JointOutput:
    """Run the joint network on one frame. The predictor runs only if the state has no prediction yet."""
    last_token = model.blank if state.token is None else state.token
    prediction = state.prediction or model.predict(last_token, state.memory)
    scores, memory = model.joint(frame, prediction)
    token_scores = scores[: model.blank + 1]
    duration_scores = scores[model.blank + 1 :]
    durations = {0: 0.0}
    if model.durations:
        durations = dict(zip(model.durations, _log_softmax(duration_scores).tolist(), strict=True))
    return JointOutput(_log_softmax(token_scores), durations, memory, state._replace(prediction=prediction))


def state_after(model: Transducer, frame: Floats, tokens: Iterable[int]) -> DecoderState:
    """Return the state after these tokens. Any frame will do, but some models cannot run the predictor without one."""
    state = DecoderState()
    for token in tokens:
        state = DecoderState(token, run_joint(model, frame, state).memory)
    return state


def _best_token(scores: Floats, mask: Floats | None) -> int:
    """Return the likeliest token. If the mask rules it out, something was still said, so the blank may not win."""
    best = int(scores.argmax())
    if mask is None or not mask[best]:
        return best
    return int((scores + mask)[:-1].argmax())


def _log_softmax(scores: Floats) -> Floats:
    shifted: Floats = scores - scores.max()
    return shifted - np.log(np.exp(shifted).sum())  # type: ignore[no-any-return]
