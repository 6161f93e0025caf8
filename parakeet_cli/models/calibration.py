"""What was measured on a registry model's weights, and holds for those alone. `scripts/` makes the files."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.units import Floats

DATA = Path(__file__).parent / "data"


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
        return np.asarray(np.einsum("...w,lw->...l", self._whitened(means), self._prototypes))

    @cached_property
    def _prototypes(self) -> Floats:
        return self._whitened(self.means)

    def _whitened(self, means: Floats) -> Floats:
        centred = means - self.center
        along = np.einsum("...w,dw->...d", centred, self.nuisances)  # not BLAS, whose threads fight the encoder's
        rest = centred - np.einsum("...d,dw->...w", along, self.nuisances)
        return np.asarray(rest / (np.linalg.norm(rest, axis=-1, keepdims=True) + 1e-9))


class OverlapProbe(NamedTuple):
    """A small network on the layer that tells the language."""

    weights: Floats  # [hidden, width]
    bias: Floats
    outputs: Floats
    offset: Floats

    def probabilities(self, middle: Floats) -> Floats:
        """For each frame, that two people speak in it."""
        hidden = np.maximum(np.einsum("tw,hw->th", middle, self.weights) + self.bias, 0)
        return np.asarray((1 + np.tanh(((hidden * self.outputs).sum(axis=1) + self.offset) / 2)) / 2, np.float32)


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
        if not (path := self.folder / f"{self.name}.overlap.npz").exists():  # it is fitted after the others
            return None
        with np.load(path) as stored:
            return OverlapProbe(**stored)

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
