"""Forcing words through the encoder's frames, to learn whether and when they were spoken."""

import tempfile
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from parakeet_cli.decode.greedy import state_after
from parakeet_cli.decode.score import score
from parakeet_cli.errors import temporary_files
from parakeet_cli.events import Word
from parakeet_cli.models.interface import WindowModel
from parakeet_cli.text.words import parts_of
from parakeet_cli.units import Floats, to_frames, to_seconds
from parakeet_cli.windows.chunkers import Window
from parakeet_cli.windows.reader import Encoding

_BEAM = 30.0  # nats: a word that is further behind what the model heard was not said
_MAX_FRAMES = 150  # a longer stretch is another passage, not a mishearing
CONTEXT_WORDS = 3


class Forcer:
    """Keeps a recording's frames in a temporary file, at 58 MB an hour, so that nothing is encoded twice."""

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
        """The texts as words between two that were heard. None if the model cannot tell; empty if it rules them out."""
        first = max(to_frames(before[-1].start - self.start) - 1, 0) if before else None
        stop = to_frames((after[0].end if after else end) - self.start)
        first = max(stop - _MAX_FRAMES, 0) if first is None else first
        stop = stop if after else min(stop, first + _MAX_FRAMES)
        if stop - first > _MAX_FRAMES or not self._width:
            return None
        frames, times = self._read(first, stop)
        said = [
            *(word.text for word in before[-CONTEXT_WORDS:]),
            *map(_as_heard, texts),
            *(word.text for word in after[:1]),
        ]
        spelt, lead = self._model.vocabulary.spell(said), min(len(before), CONTEXT_WORDS)
        if (
            not len(frames)
            or not all(spelt)
            or not all(
                letter.isalpha() or letter in "'-" for t in said[lead : lead + len(texts)] for letter in parts_of(t)[1]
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
            tokens = [t for t in forced.tokens[low:high] if any(map(str.isalnum, self._model.vocabulary.texts[t.id]))]
            start, last = times[forced.tokens[low].frame], times[tokens[-1].frame] + max(tokens[-1].duration, 1)
            likelihood = float(np.prod([token.confidence for token in tokens]) ** (1 / len(tokens)))
            words.append(Word(text, self.start + to_seconds(start), self.start + to_seconds(last), likelihood))
        return words

    def _read(self, first: int, stop: int) -> tuple[Floats, list[int]]:
        size = self._width * np.dtype(np.float16).itemsize
        self._file.seek(first * size)
        rows = np.frombuffer(self._file.read(max(stop - first, 0) * size), np.float16).reshape(-1, self._width)
        kept = np.flatnonzero(rows.any(axis=1))
        return rows[kept].astype(np.float32), (first + kept).tolist()


def _as_heard(text: str) -> str:
    """As the model would write it: no quotes, and no word in capitals."""
    _, bare, tail = parts_of(text.replace("’", "'"))
    return (bare.lower() if bare.isupper() and bare[1:2].isalpha() else bare) + "".join(
        mark for mark in tail if mark in ",.?!"
    )[:1]
