"""What the pipeline asks of a model, whatever its files look like."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from parakeet_cli.models.calibration import LanguageVectors, OverlapProbe
from parakeet_cli.models.requests import Arrays, Batches, VoiceModel
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.units import Floats


class CancelledError(Exception):
    """Raised inside a job whose result nobody wants any more."""


class Cancel:
    """A switch that stops a job from another thread, even in the middle of an encoder call."""

    def __init__(self) -> None:
        self.is_set = False
        self._abort: Callable[[], None] = lambda: None

    def set(self) -> None:
        self.is_set = True
        self._abort()

    def on_set(self, abort: Callable[[], None]) -> None:
        self._abort = abort
        if self.is_set:
            raise CancelledError


class Transducer(Protocol):
    @property
    def blank(self) -> int:
        """The blank's id, which is the last."""

    @property
    def durations(self) -> tuple[int, ...]:
        """The frames that each duration score stands for. Empty for RNN-T."""

    def predict(self, token: int, memory: Arrays | None) -> Arrays:
        """The prediction after `token`. A `memory` of None is the zero state."""

    def joint(self, frame: Floats, prediction: Arrays) -> tuple[Floats, Arrays]:
        """Token scores then duration scores, and the memory to go on from if a token is taken."""


class WindowEncoder(Protocol):
    @property
    def bands(self) -> int: ...

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, Floats | None]:
        """Normalised features [hops, bands] to frames [ceil(hops / 8), width].

        A model with language vectors takes `steering`, and also gives the output of the layer that tells the language.
        """


class StepEncoder(Protocol):
    @property
    def bands(self) -> int: ...

    def step(self, features: Floats, caches: Arrays | None) -> tuple[Floats, Arrays]:
        """One step's features [25, bands] to frames [2, width] and the next step's caches."""


@dataclass(frozen=True)
class WindowModel:
    """A model that encodes a window at once."""

    encoder: WindowEncoder
    transducer: Transducer
    vocabulary: Vocabulary
    vectors: LanguageVectors | None = None
    overlap_probe: OverlapProbe | None = None
    batches: Batches | None = None
    load_voices: Callable[[Path], VoiceModel] | None = None  # the quantised voice model, onto the same device


@dataclass(frozen=True)
class StepModel:
    """A cache-aware model that takes 160 ms at a time and ends utterances itself."""

    encoder: StepEncoder
    transducer: Transducer
    vocabulary: Vocabulary


@dataclass(frozen=True)
class Runtime:
    """How a session runs. It is fixed when the session loads, and changes no result."""

    threads: int = 1
    device: str = "cpu"
    prepack: bool = True  # packing weights at load pays only if they are used several times


class ModelSource(Protocol):
    """Something that a model can be loaded from: usually a folder."""

    @property
    def precision(self) -> str: ...

    @property
    def is_stepped(self) -> bool:
        """Whether it gives a `StepModel`."""

    def load(self, runtime: Runtime) -> WindowModel | StepModel: ...
