"""What was measured on a registry model's weights, and holds for those alone. `scripts/` makes the files."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.units import Floats, products

DATA = Path(__file__).parent / "data"
_LAST_FRAMES, _WORD_FRAMES = 5, 7


class IdleUnits(NamedTuple):
    """Of one feed-forward block."""

    units: NDArray[np.uint16]
    means: Floats


@dataclass(frozen=True, eq=False)
class LanguageVectors:
    codes: tuple[str, ...]
    telling_layer: int  # the one whose mean tells the language
    center: Floats  # [width], the mean of all languages
    nuisances: Floats  # [directions, width]: how recordings of one language differ, to be shrunk away
    means: Floats  # [languages, width]
    steered_layers: tuple[int, ...]
    steering: Floats  # [languages, steered layers, width]

    def similarities(self, means: Floats) -> Floats:
        """The cosines of whitened means [..., width] with each language's: [..., languages]."""
        centred = means - self.center
        along = products(centred, self.nuisances)
        squares = np.vecdot(centred, centred) - np.vecdot(along, products(along, self._shrinkage))
        return np.asarray(products(centred, self._prototypes) / (np.sqrt(np.maximum(squares, 0))[..., None] + 1e-9))

    @cached_property
    def _prototypes(self) -> Floats:
        """Whitened twice, so that what is compared with them need not be whitened at all."""
        whitened = self._whitened(self.means - self.center)
        return self._whitened(whitened / np.linalg.norm(whitened, axis=1, keepdims=True))

    @cached_property
    def _shrinkage(self) -> Floats:
        """Gives what whitening takes from a squared length, from the parts that lie along the nuisances."""
        return 2 * np.eye(len(self.nuisances), dtype=np.float32) - products(self.nuisances, self.nuisances)

    def _whitened(self, centred: Floats) -> Floats:
        return centred - products(products(centred, self.nuisances), self.nuisances.T)


class OverlapProbe(NamedTuple):
    """A small network on the layer that tells the language."""

    weights: Floats  # [hidden, width]
    bias: Floats
    outputs: Floats
    offset: Floats

    def probabilities(self, middle: Floats) -> Floats:
        """For each frame, that two people speak in it."""
        hidden = np.maximum(products(middle, self.weights) + self.bias, 0)
        return np.asarray((1 + np.tanh(((hidden * self.outputs).sum(axis=1) + self.offset) / 2)) / 2, np.float32)


class TurnProbe(NamedTuple):
    """Logistic regressions on how the frames end, summed."""

    weights: Floats
    bias: Floats

    def evidence(self, frames: Floats, middle: Floats | None) -> float | None:
        """The log odds that a turn is over, from a window that ends with the first quiet frame and its padding."""
        if middle is None or len(frames) <= _LAST_FRAMES:
            return None
        return float(np.vecdot(ending_of(frames, middle), self.weights) + self.bias)


def ending_of(frames: Floats, middle: Floats) -> Floats:
    """The means of the pause and of the last word, in the final frames and then in the middle layer."""
    parts = slice(-_LAST_FRAMES, None), slice(-_LAST_FRAMES - _WORD_FRAMES, -_LAST_FRAMES)
    return np.concatenate([layer[part].mean(axis=0) for layer in (frames, middle) for part in parts])


@dataclass(frozen=True)
class Calibration:
    name: str
    folder: Path = DATA

    def languages(self) -> LanguageVectors:
        with np.load(self.folder / f"{self.name}.languages.npz") as stored:
            floats = {key: stored[key].astype(np.float32) for key in ("center", "nuisances", "means", "steering")}
            return LanguageVectors(
                codes=tuple(stored["codes"].tolist()),
                telling_layer=int(stored["telling_layer"]),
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

    def idle_units(self) -> list[IdleUnits]:
        with np.load(self._idle_path) as stored:
            blocks, units, means = stored["blocks"], stored["units"], stored["means"].astype(np.float32)
            return [IdleUnits(units[blocks == n], means[blocks == n]) for n in range(int(stored["block_count"]))]

    @property
    def fingerprint(self) -> str:
        """Changes when the graphs have to."""
        return f"{zlib.crc32(self._idle_path.read_bytes()):08x}"

    @property
    def _idle_path(self) -> Path:
        return self.folder / f"{self.name}.idle-units.npz"
