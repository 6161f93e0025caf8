"""Forced alignment: whether and when given words were spoken, judged from the encoder's frames."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from parakeet_cli.errors import temporary_files
from parakeet_cli.events import Word
from parakeet_cli.models.interface import Decoded, DecoderState, Token, Transducer, WindowModel
from parakeet_cli.pipeline.chunking import Window
from parakeet_cli.pipeline.encoder import Encoding
from parakeet_cli.pipeline.tdt import run_joint, state_after
from parakeet_cli.text.words import split_punctuation
from parakeet_cli.units import Floats, to_frames, to_seconds

_BEAM = 30.0  # in nats; a word that scores this far below the model's own choice was not spoken
_MAX_FRAMES = 150  # a longer stretch is a different passage, and not a recognition error
CONTEXT_WORDS = 3


class ForcedAligner:
    """Keeps a recording's encoder frames in a temporary file (58 MB an hour), so that nothing is encoded twice."""

    def __init__(self, model: WindowModel) -> None:
        self._model, self._width = model, 0
        self.start = 0.0  # the time of the first frame
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def keep(self, window: Window, encoding: Encoding) -> None:
        inside = np.flatnonzero((encoding.times >= window.center.start) & (encoding.times < window.center.stop))
        if len(inside):
            self._width = encoding.frames.shape[1]
            rows = np.zeros((len(window.center), self._width), np.float16)  # frames that were not encoded stay zero
            rows[encoding.times[inside] - window.center.start] = encoding.frames[inside]
            with temporary_files():
                self._file.seek(window.center.start * rows[0].nbytes)
                self._file.write(rows.tobytes())

    def close(self) -> None:
        self._file.close()

    def force(
        self, texts: Sequence[str], before: Sequence[Word], after: Sequence[Word], end: float
    ) -> list[Word] | None:
        """Time the `texts` between the transcript's words `before` and `after` them.

        Return an empty list if the model rules them out, and None if it cannot judge them.
        """
        first = max(to_frames(before[-1].start - self.start) - 1, 0) if before else None
        stop = to_frames((after[0].end if after else end) - self.start)
        first = max(stop - _MAX_FRAMES, 0) if first is None else first
        stop = stop if after else min(stop, first + _MAX_FRAMES)
        if stop - first > _MAX_FRAMES or not self._width:
            return None
        frames, times = self.frames_between(first, stop)
        said = [
            *(word.text for word in before[-CONTEXT_WORDS:]),
            *map(_in_model_spelling, texts),
            *(word.text for word in after[:1]),
        ]
        spelt = self._model.vocabulary.spell(said)
        lead = min(len(before), CONTEXT_WORDS)
        if (
            not len(frames)
            or not all(spelt)
            or not all(
                letter.isalpha() or letter in "'-"
                for t in said[lead : lead + len(texts)]
                for letter in split_punctuation(t)[1]
            )
        ):
            return None
        known = max(lead - 1, 0)
        state = state_after(self._model.transducer, frames[0], [token for word in spelt[:known] for token in word])
        forced = score(
            self._model.transducer, frames, [token for word in spelt[known:] for token in word], state, _BEAM
        )
        if not forced.tokens:
            return []
        bounds = list(pairwise([0, *accumulate(map(len, spelt[known:]))]))[lead - known :]
        words = []
        for text, (low, high) in zip(texts, bounds, strict=False):
            tokens = [t for t in forced.tokens[low:high] if self._model.vocabulary.is_spoken(t.id)]
            start = times[forced.tokens[low].frame]
            last = times[tokens[-1].frame] + max(tokens[-1].duration, 1)
            likelihood = float(np.prod([token.confidence for token in tokens]) ** (1 / len(tokens)))
            words.append(Word(text, self.start + to_seconds(start), self.start + to_seconds(last), likelihood))
        return words

    def frames_between(self, first: int, stop: int) -> tuple[Floats, list[int]]:
        """Return the frames that were encoded, and where each lies."""
        size = self._width * np.dtype(np.float16).itemsize
        self._file.seek(first * size)
        rows = np.frombuffer(self._file.read(max(stop - first, 0) * size), np.float16).reshape(-1, self._width)
        kept = np.flatnonzero(rows.any(axis=1))
        return rows[kept].astype(np.float32), (first + kept).tolist()


def _in_model_spelling(text: str) -> str:
    """Spell a word as the model would: without quotes, and not all in capitals."""
    _, bare, tail = split_punctuation(text.replace("’", "'"))
    return (bare.lower() if bare.isupper() and bare[1:2].isalpha() else bare) + "".join(
        mark for mark in tail if mark in ",.?!"
    )[:1]


class _Node(NamedTuple):
    """The paths that reach one frame having emitted the same number of tokens."""

    total: float = -math.inf
    best: float = -math.inf
    tokens: tuple[Token, ...] = ()  # on the best path


def score(
    model: Transducer, frames: Floats, tokens: Sequence[int], state: DecoderState, beam: float = math.inf
) -> Decoded:
    """Score the tokens with the forward algorithm, and time them by the best path. If no path fits, return none.

    A path that falls `beam` nats behind another at the same frame is pruned, which saves most calls of the joint.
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
                    token, after = step.emit(tokens[count], frame)
                    states.setdefault(count + 1, after)
                    gain += float(step.scores[token.id])
                    extend(node, frame + duration, count + 1, gain, token._replace(duration=duration))
        del lattice[frame]
    end = lattice[len(frames)].get(len(tokens), _Node())
    return Decoded(list(end.tokens), end.total, states.get(len(tokens), state))
