"""Statistics and probes that were fitted to one model's weights, and hold only for those.

`scripts/` makes the files.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.units import Floats, dot_products

DATA = Path(__file__).parent / "data"
_LAST_FRAMES, _WORD_FRAMES = 5, 7


class PrunedNeurons(NamedTuple):
    """The neurons of one feed-forward block that almost never fire, and their mean activations."""

    units: NDArray[np.uint16]
    means: Floats


@dataclass(frozen=True, eq=False)
class LanguageVectors:
    """The mean output of a middle layer for each language, and the vectors that steer the encoder to each."""

    codes: tuple[str, ...]
    language_layer: int  # the middle layer, whose mean output shows the language
    center: Floats  # [width], the mean of all languages
    nuisances: Floats  # [directions, width]: how recordings of one language differ, to be shrunk away
    means: Floats  # [languages, width]
    steered_layers: tuple[int, ...]
    steering: Floats  # [languages, steered layers, width]

    def similarities(self, means: Floats) -> Floats:
        """Return the cosine of each whitened mean [..., width] with each language's: [..., languages]."""
        centred = means - self.center
        along = dot_products(centred, self.nuisances)
        squares = np.vecdot(centred, centred) - np.vecdot(along, dot_products(along, self._shrinkage))
        return np.asarray(dot_products(centred, self._prototypes) / (np.sqrt(np.maximum(squares, 0))[..., None] + 1e-9))

    @cached_property
    def _prototypes(self) -> Floats:
        """Return the languages' means whitened twice, so that what is compared with them need not be whitened."""
        whitened = self._whitened(self.means - self.center)
        return self._whitened(whitened / np.linalg.norm(whitened, axis=1, keepdims=True))

    @cached_property
    def _shrinkage(self) -> Floats:
        """Return the matrix that turns nuisance components into what whitening takes from a squared length."""
        return 2 * np.eye(len(self.nuisances), dtype=np.float32) - dot_products(self.nuisances, self.nuisances)

    def _whitened(self, centred: Floats) -> Floats:
        return centred - dot_products(dot_products(centred, self.nuisances), self.nuisances.T)


class OverlapProbe(NamedTuple):
    """A small network on the encoder's middle layer that detects overlapping speech."""

    weights: Floats  # [hidden, width]
    bias: Floats
    outputs: Floats
    offset: Floats

    def probabilities(self, hidden: Floats) -> Floats:
        """Return the probability for each frame that two people speak in it."""
        hidden = np.maximum(dot_products(hidden, self.weights) + self.bias, 0)
        return np.asarray((1 + np.tanh(((hidden * self.outputs).sum(axis=1) + self.offset) / 2)) / 2, np.float32)


class TurnProbe(NamedTuple):
    """A logistic regression on a window's last frames that predicts the end of a turn."""

    weights: Floats
    bias: Floats

    def log_odds(self, frames: Floats, hidden: Floats | None) -> float | None:
        """Return the log odds that the turn is over.

        The window must end with the pause's first frame and its padding.
        """
        if hidden is None or len(frames) <= _LAST_FRAMES:
            return None
        return float(np.vecdot(turn_features(frames, hidden), self.weights) + self.bias)


def turn_features(frames: Floats, hidden: Floats) -> Floats:
    """Return the means over the pause and over the last word, of the last layer and then of the middle one."""
    parts = slice(-_LAST_FRAMES, None), slice(-_LAST_FRAMES - _WORD_FRAMES, -_LAST_FRAMES)
    return np.concatenate([layer[part].mean(axis=0) for layer in (frames, hidden) for part in parts])


@dataclass(frozen=True)
class Calibration:
    name: str
    folder: Path = DATA

    def languages(self) -> LanguageVectors:
        with np.load(self.folder / f"{self.name}.languages.npz") as stored:
            floats = {key: stored[key].astype(np.float32) for key in ("center", "nuisances", "means", "steering")}
            return LanguageVectors(
                codes=tuple(stored["codes"].tolist()),
                language_layer=int(stored["language_layer"]),
                steered_layers=tuple(stored["steered_layers"].tolist()),
                **floats,
            )

    def overlap_probe(self) -> OverlapProbe | None:
        return OverlapProbe(**stored) if (stored := self._probe("overlap")) else None

    def turn_probe(self) -> TurnProbe | None:
        return TurnProbe(**stored) if (stored := self._probe("turns")) else None

    def _probe(self, kind: str) -> dict[str, Floats]:
        if not (path := self.folder / f"{self.name}.{kind}.npz").exists():  # it is fitted with the model running
            return {}
        with np.load(path) as stored:
            return dict(stored)

    def pruned_neurons(self) -> list[PrunedNeurons]:
        with np.load(self._pruning_path) as stored:
            blocks = stored["blocks"]
            units = stored["units"]
            means = stored["means"].astype(np.float32)
            return [PrunedNeurons(units[blocks == n], means[blocks == n]) for n in range(int(stored["block_count"]))]

    @property
    def fingerprint(self) -> str:
        """Return a hash that changes whenever the graphs have to be built again."""
        return f"{zlib.crc32(self._pruning_path.read_bytes()):08x}"

    @property
    def _pruning_path(self) -> Path:
        return self.folder / f"{self.name}.pruned-neurons.npz"
