import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli.align.forcing import score
from parakeet_cli.models.interface import DecodeRequest, DecoderState
from parakeet_cli.pipeline.tdt import greedy_decode


class Random:
    """Its scores are drawn afresh for each frame and each history."""

    blank = 3

    def __init__(self, seed, durations):
        self.seed, self.durations = seed, durations

    def predict(self, token, memory):
        return (*(memory or ()), token)

    def joint(self, frame, prediction):
        scores = np.random.default_rng([self.seed, int(frame[0]), *prediction]).normal(0, 2, 4 + len(self.durations))
        return scores.astype(np.float32), prediction


def paths(model, frames, tokens, frame=0, said=()):
    """The probability of each path, and the frames of its tokens."""
    if frame >= frames:
        yield from [(1.0, ())] * (len(said) == len(tokens))
        return
    odds = np.exp(model.joint([frame], (model.blank, *said))[0].astype(float))
    of_token, of_duration = odds[:4] / odds[:4].sum(), odds[4:] / odds[4:].sum() if model.durations else [1]
    for duration, share in zip(model.durations or [0], of_duration, strict=True):
        for rest, times in paths(model, frames, tokens, frame + max(duration, 1), said):
            yield of_token[model.blank] * share * rest, times
        for token in tokens[len(said) :][:1]:
            for rest, times in paths(model, frames, tokens, frame + duration, (*said, token)):
                yield of_token[token] * share * rest, (frame, *times)


@pytest.mark.parametrize("durations", [(), (0, 1, 2)])
@given(st.integers(0, 99), st.integers(1, 3), st.lists(st.integers(0, 2), max_size=3))
def test_the_score_is_the_sum_over_every_path_and_the_times_are_the_best_ones(durations, seed, count, tokens):
    model = Random(seed, durations)
    every, scored = list(paths(model, count, tokens)), score(model, np.arange(count)[:, None], tokens, DecoderState())
    assert scored.log_probability == pytest.approx(math.log(sum(share for share, _ in every)), abs=1e-4)
    assert tuple(token.frame for token in scored.tokens) == max(every)[1]


@given(st.integers(0, 99))
def test_the_greedy_path_counts_its_blanks_and_durations(seed):
    model = Random(seed, (1, 2))
    decoded = greedy_decode(model, DecodeRequest(np.arange(4)[:, None], range(4)))
    shares = [share for share, _ in paths(model, 4, [token.id for token in decoded.tokens])]
    assert pytest.approx(math.exp(decoded.log_probability), rel=1e-4) in shares
