"""What the pipeline asks of a model, whatever its files look like: the requests, their answers, and the networks.

Work is a generator that yields a request and is sent the answer.
"""

from collections.abc import Callable, Generator, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from parakeet_cli.models.calibration import Calibration, LanguageVectors, OverlapProbe, TurnProbe
from parakeet_cli.models.features import Hops, Stretch
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.units import Floats

T = TypeVar("T")
Arrays = tuple[NDArray[Any], ...]  # state whose meaning only the model knows
MAX_SYMBOLS_PER_FRAME = 10


class Encode(NamedTuple):
    stretch: Stretch
    steering: Floats | None = None  # [steered layers, width]


class Encoded(NamedTuple):
    frames: Floats
    hops: Hops  # where each hop of the features lies in the stretch
    middle: Floats | None = None  # for each frame, the output of the layer that tells the language
    on_device: Any = None  # the same frames, where a back end keeps them for its decoder


class Token(NamedTuple):
    id: int
    frame: int
    duration: int
    confidence: float
    flushed: bool = False


class State(NamedTuple):
    """What the decoder carries from one span to the next."""

    token: int | None = None  # the last one; None before the first
    memory: Arrays | None = None  # the predictor's, before it has seen that token
    prediction: Arrays | None = None  # cached: the predictor runs only after a token
    jump: int = 0  # how far the last duration overshot the span


class Decode(NamedTuple):
    """Greedy decoding of a span of the frames."""

    frames: Floats
    span: range
    state: State = State()
    mask: Floats | None = None  # added to the token scores, to rule some out
    flush: bool = False  # go on at the last frame until a blank
    on_device: Any = None  # as `Encoded` gave it


class Decoded(NamedTuple):
    tokens: list[Token]
    log_probability: float  # of the whole path, with its blanks and durations
    state: State


class NextToken(NamedTuple):
    """Answered with the token scores at one frame, after these tokens."""

    frame: Floats
    tokens: Sequence[int]


class VoiceModel(Hashable, Protocol):
    @property
    def is_batched(self) -> bool:
        """Whether it gains from being given many pieces at once."""

    def embed(self, pieces: Sequence[Floats]) -> Sequence[Floats]:
        """For each piece of speech a vector of unit length, which lies near those of the same speaker."""


class Embed(NamedTuple):
    model: VoiceModel
    samples: Floats


class Call(NamedTuple):
    """Work for a core that no batch can share."""

    work: Callable[[], Any]


Batchable = Encode | Decode | NextToken | Embed
Request = Batchable | Call | Future[Any]  # a future is answered with its result, and occupies no worker meanwhile
Work = Generator[Request, Any, T]


class Batches(Protocol):
    """A back end that answers many requests of one kind at once. It raises MemoryError if they are too many.

    It may be called again before it has answered, and then prepares that batch while the first one runs.
    """

    @property
    def size(self) -> int:
        """How many to begin with."""

    def answer(self, requests: Sequence[Any]) -> Sequence[Any]: ...

    def peak_memory_mb(self) -> float | None:
        """On a GPU."""


def answer_to(request: Request) -> Work[Any]:
    """Work of one request."""
    return (yield request)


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
    turn_probe: TurnProbe | None = None

    def calibrated(self, calibration: Calibration | None) -> "WindowModel":
        if not calibration:
            return self
        return replace(self, overlap_probe=calibration.overlap_probe(), turn_probe=calibration.turn_probe())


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

    @property
    def fingerprint(self) -> str:
        """Changes when its files do."""

    def load(self, runtime: Runtime) -> WindowModel | StepModel: ...
