"""The interface between the pipeline and a model: its networks, the requests to run them, and the answers.

`Work` is a generator that yields a request, and is sent the answer. That lets one scheduler batch the requests of many
windows, while the code for each window reads as a plain sequence of steps.
"""

from collections.abc import Callable, Generator, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from parakeet_cli.models.calibration import Calibration, LanguageVectors, OverlapProbe, TurnProbe
from parakeet_cli.models.features import EncoderInput, Hops
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.units import Floats

T = TypeVar("T")
Arrays = tuple[NDArray[Any], ...]  # state whose meaning only the model knows
MAX_SYMBOLS_PER_FRAME = 10


class EncodeRequest(NamedTuple):
    """Asks for the encoder to be run. It is answered with `Encoded`."""

    audio: EncoderInput
    steering: Floats | None = None  # [steered layers, width]


class Encoded(NamedTuple):
    frames: Floats
    hops: Hops  # where each hop of the features lies in the samples
    hidden: Floats | None = None  # each frame's output of the middle layer, which shows the language
    on_device: Any = None  # the same frames, where a back end keeps them for its decoder


class Token(NamedTuple):
    id: int
    frame: int
    duration: int
    confidence: float
    flushed: bool = False


class DecoderState(NamedTuple):
    """What the decoder carries from one span to the next."""

    token: int | None = None  # the last one; None before the first
    memory: Arrays | None = None  # the predictor's, before it has seen that token
    prediction: Arrays | None = None  # cached: the predictor runs only after a token
    overshoot: int = 0  # the frames by which the last duration went past the span


class DecodeRequest(NamedTuple):
    """Asks for a span of frames to be decoded greedily. It is answered with `Decoded`."""

    frames: Floats
    span: range
    state: DecoderState = DecoderState()
    mask: Floats | None = None  # added to the token scores, to rule some out
    flush: bool = False  # this is the last chunk, so decoding goes on at its last frame until a blank
    on_device: Any = None  # as `Encoded` gave it


class Decoded(NamedTuple):
    tokens: list[Token]
    log_probability: float  # of the whole path, with its blanks and durations
    state: DecoderState


class NextTokenRequest(NamedTuple):
    """Asks for the token scores at one frame, after these tokens."""

    frame: Floats
    tokens: Sequence[int]


class SpeakerModel(Hashable, Protocol):
    @property
    def is_batched(self) -> bool:
        """Return True if the model is faster when it is given many pieces at once."""

    def embed(self, pieces: Sequence[Floats]) -> Sequence[Floats]:
        """Return a speaker embedding of unit length for each piece of speech."""


class EmbedRequest(NamedTuple):
    model: SpeakerModel
    samples: Floats


class CallRequest(NamedTuple):
    """Asks for a function to be called on a worker, for work that cannot be batched."""

    work: Callable[[], Any]


Batchable = EncodeRequest | DecodeRequest | NextTokenRequest | EmbedRequest
Request = (
    Batchable | CallRequest | Future[Any]
)  # a future is answered with its result, and occupies no worker meanwhile
Work = Generator[Request, Any, T]


class Batches(Protocol):
    """A back end that answers many requests of one kind at once. It raises MemoryError if they are too many.

    It may be called again before it has answered, and then prepares that batch while the first one runs.
    """

    @property
    def size(self) -> int:
        """Return the batch size to begin with."""

    def answer(self, requests: Sequence[Any]) -> Sequence[Any]: ...

    def peak_memory_mb(self) -> float | None:
        """Return the peak memory on a GPU, or None on another device."""


def answer_to(request: Request) -> Work[Any]:
    """Return work that makes just this one request."""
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
        """Return the blank's id, which is the last."""

    @property
    def durations(self) -> tuple[int, ...]:
        """Return the frames that each duration score stands for. An RNN-T has none."""

    def predict(self, token: int, memory: Arrays | None) -> Arrays:
        """Run the predictor on a token. A `memory` of None is the zero state."""

    def joint(self, frame: Floats, prediction: Arrays) -> tuple[Floats, Arrays]:
        """Return the token scores and then the duration scores, and the memory to go on from after a token."""


class EncoderNetwork(Protocol):
    @property
    def bands(self) -> int: ...

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, Floats | None]:
        """Encode normalised features [hops, bands] into frames [ceil(hops / 8), width].

        A model with language vectors takes `steering`, and also returns the output of its middle layer.
        """


class StreamingEncoder(Protocol):
    @property
    def bands(self) -> int: ...

    def step(self, features: Floats, caches: Arrays | None) -> tuple[Floats, Arrays]:
        """Encode one step's features [25, bands]. Return two frames, and the caches for the next step."""


@dataclass(frozen=True)
class WindowModel:
    """A model that encodes a window at once."""

    encoder: EncoderNetwork
    transducer: Transducer
    vocabulary: Vocabulary
    vectors: LanguageVectors | None = None
    overlap_probe: OverlapProbe | None = None
    batches: Batches | None = None
    load_speaker_model: Callable[[Path], SpeakerModel] | None = None  # loads the speaker model onto the same device
    turn_probe: TurnProbe | None = None
    calibration_name: str | None = None  # only for such a model is it known how alike the frames of a term must be

    def calibrated(self, calibration: Calibration | None) -> "WindowModel":
        if not calibration:
            return self
        return replace(
            self,
            overlap_probe=calibration.overlap_probe(),
            turn_probe=calibration.turn_probe(),
            calibration_name=calibration.name,
        )


@dataclass(frozen=True)
class StreamingModel:
    """A cache-aware model that takes 160 ms at a time, and emits its own EOU tokens."""

    encoder: StreamingEncoder
    transducer: Transducer
    vocabulary: Vocabulary


@dataclass(frozen=True)
class Runtime:
    """Where and how a model runs. This is fixed when it is loaded, and changes no result."""

    threads: int = 1
    device: str = "cpu"
    prepack: bool = True  # packing weights at load pays only if they are used several times


class ModelSource(Protocol):
    """Something that a model can be loaded from: usually a folder."""

    @property
    def precision(self) -> str: ...

    @property
    def is_streaming(self) -> bool:
        """Return True if it loads a `StreamingModel`."""

    @property
    def fingerprint(self) -> str:
        """Return a value that changes when the model's files do."""

    def load(self, runtime: Runtime) -> WindowModel | StreamingModel: ...
