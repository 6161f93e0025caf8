"""How likely given tokens are, summed over every way to lay them on the frames."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parakeet_cli.decode.greedy import run_joint
from parakeet_cli.models.interface import Decoded, State, Token, Transducer
from parakeet_cli.units import Floats


class _Node(NamedTuple):
    """The paths that reach one frame with one count of tokens."""

    total: float = -math.inf
    best: float = -math.inf
    tokens: tuple[Token, ...] = ()  # of the best one


def score(model: Transducer, frames: Floats, tokens: Sequence[int], state: State, beam: float = math.inf) -> Decoded:
    """The forward algorithm, with the tokens timed by the best path. Without a path, there are no tokens.

    A path that is `beam` nats behind another at the same frame is given up, which saves most calls of the joint.
    """
    states = {0: state}
    lattice: defaultdict[int, dict[int, _Node]] = defaultdict(dict, {0: {0: _Node(0.0, 0.0)}})

    def extend(node: _Node, frame: int, count: int, gain: float, *token: Token) -> None:
        column = lattice[min(frame, len(frames))]
        old = column.get(count, _Node())
        best = (node.best + gain, node.tokens + token) if node.best + gain > old.best else old[1:]
        column[count] = _Node(float(np.logaddexp(old.total, node.total + gain)), *best)

    for frame in range(len(frames)):
        column = lattice[frame]
        floor = max((node.total for node in column.values()), default=0.0) - beam
        for count in range(len(tokens) + 1):
            if not (node := column.get(count)) or node.total < floor:
                continue
            step = run_joint(model, frames[frame], states[count])
            states[count] = step.state
            for duration, gain in step.durations.items():
                extend(node, frame + max(duration, 1), count, gain + float(step.scores[model.blank]))
                if count < len(tokens):
                    token, after = step.take(tokens[count], frame)
                    states.setdefault(count + 1, after)
                    gain += float(step.scores[token.id])
                    extend(node, frame + duration, count + 1, gain, token._replace(duration=duration))
        del lattice[frame]
    end = lattice[len(frames)].get(len(tokens), _Node())
    return Decoded(list(end.tokens), end.total, states.get(len(tokens), state))
