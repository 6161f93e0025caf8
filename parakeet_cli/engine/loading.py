"""Getting an engine in two steps: `prepare_model` may download and build, and `load_engine` loads."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.engine.batcher import Batcher, ModelRunner, Stats
from parakeet_cli.engine.speakers import SpeakerModels, check_speaker_options
from parakeet_cli.errors import ModelError, UsageError, install_extra
from parakeet_cli.models.interface import ModelSource, Runtime, StreamingModel, WindowModel
from parakeet_cli.models.onnx.session import wants_cuda
from parakeet_cli.models.store.prepare import is_checkpoint, prepare, prepare_checkpoint
from parakeet_cli.models.store.registry import Entry, default_name, entries, resolve
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.pipeline.hotwords import Hotwords
from parakeet_cli.system.parallel import MAX_THREADS, share, usable_cores
from parakeet_cli.text.glossary import Glossary, Term, load_glossary
from parakeet_cli.text.languages import language_code

_WINDOW_SECONDS = 8.5  # the usual length of a centre
_PREPACK_SECONDS = 30  # a shorter job is over before packing the weights has paid
_OR_CPU = "or give `device` cpu"
_log = logging.getLogger(__name__)

Store = Callable[[Entry | Path, str], ModelSource]  # returns what can be loaded, given a model and a precision


class Setup(NamedTuple):
    """How a model was loaded."""

    precision: str = "int8"
    device: str = "cpu"
    workers: int = 1
    threads_each: int = 1
    backend: str = "onnx"
    threads: int = 1  # in all
    files: str = ""  # the fingerprint of the model's

    def __str__(self) -> str:
        return f"{self.backend} in {self.precision} on {self.device}, {self.workers} x {self.threads_each} threads"


class Engine:
    """A loaded model with its batcher. Any number of sessions can share one."""

    def __init__(self, model: WindowModel | StreamingModel, name: str, setup: Setup, languages: Sequence[str]) -> None:
        self.model, self.name, self.setup, self.languages = model, name, setup, languages
        self.stats = Stats()
        self.batcher = Batcher(
            ModelRunner(model if isinstance(model, WindowModel) else None, self.stats), setup.workers
        )
        self.speaker_models = SpeakerModels(
            setup.threads_each, model.load_speaker_model if isinstance(model, WindowModel) else None
        )
        self._hotwords = lru_cache(maxsize=4)(partial(_hotwords_of, model))

    @property
    def is_streaming(self) -> bool:
        return isinstance(self.model, StreamingModel)

    def hotwords_for(self, options: Options) -> Hotwords | None:
        """Return the options' hotwords, and the terms that their glossary has now. The latest few are cached."""
        phrases = tuple(options.hotwords) if options.hotword_boost else ()
        glossary = load_glossary(options.glossary)
        return self._hotwords(phrases, glossary, options.hotword_boost) if phrases or glossary else None

    def language_for(self, options: Options) -> str | None:
        """Return the code of the language to hold the text to, or None if it is to be detected."""
        only_language = self.languages[0] if len(self.languages) == 1 else None
        return language_code(options.language, self.languages) or only_language

    def gpu_memory_mb(self) -> float | None:
        batches = self.model.batches if isinstance(self.model, WindowModel) else None
        return batches.peak_memory_mb() if batches else None

    def close(self) -> None:
        self.batcher.close()


def _hotwords_of(
    model: WindowModel | StreamingModel, phrases: Sequence[str], known: Glossary, boost: float
) -> Hotwords:
    """A hotword is a term of which only the spelling is known."""
    return Hotwords(model, [*known.terms, *map(Term, phrases)], boost)


@dataclass(frozen=True)
class PreparedModel:
    """A model that is ready to load."""

    name: str
    source: ModelSource
    languages: tuple[str, ...]
    device: str
    backend: str
    threads: int


def prepare_model(choice: ModelChoice, options: Options | None = None, store: Store | None = None) -> PreparedModel:
    """Download and build if need be, after checking that the model can serve `options`.

    `store` takes the place of the cache and the hub, for a model that is not made of files.
    """
    name = choice.model or default_name()
    model = resolve(name)
    languages = (model.languages if isinstance(model, Entry) else ()) or entries()[default_name()].languages
    if options:
        language_code(options.language, languages)
    if options and options.has_speakers:
        check_speaker_options(options)
    backend, device = _placement(choice, model)
    precision: str = choice.precision
    if (backend, device) != ("onnx", "cpu"):  # 8 bits are for ONNX Runtime on a CPU
        precision = "fp16" if backend == "torch" and device != "cpu" and precision != "fp32" else "fp32"
    source = (store or (prepare_checkpoint if backend == "torch" else prepare))(model, precision)
    return PreparedModel(name, source, languages, device, backend, choice.threads or min(usable_cores(), MAX_THREADS))


def load_engine(prepared: PreparedModel, seconds: float = math.inf, live: bool = False) -> Engine:
    """Load the model, with its threads arranged for a job of about `seconds` of audio."""
    one_at_a_time = live or prepared.source.is_streaming
    workers, each = share(prepared.threads, 1 if one_at_a_time else seconds / _WINDOW_SECONDS)
    if prepared.backend == "torch":  # two workers each wait for a batch, while the others process the answers
        workers = max(prepared.threads, 3)
        each = prepared.threads if prepared.device == "cpu" else 1
    began = time.perf_counter()
    model = prepared.source.load(Runtime(each, prepared.device, prepack=live or seconds > _PREPACK_SECONDS))
    source = prepared.source
    setup = Setup(
        source.precision, prepared.device, workers, each, prepared.backend, prepared.threads, source.fingerprint
    )
    _log.debug("loaded %s in %.1f s: %s", prepared.name, time.perf_counter() - began, setup)
    return Engine(model, prepared.name, setup, prepared.languages)


def _placement(choice: ModelChoice, model: Entry | Path) -> tuple[str, str]:
    """Choose the back end and the device. A GPU uses torch, if that is installed and can run this model."""
    needs_torch = choice.backend == "torch" or choice.device == "mps"
    if choice.backend == "onnx" and needs_torch:
        raise UsageError("only torch runs on mps; leave out `backend`")
    if needs_torch and not find_spec("torch"):
        raise UsageError(f"torch is not installed; {install_extra('gpu')}")
    prefers_torch = not choice.backend and choice.device != "cpu" and find_spec("torch") and is_checkpoint(model)
    if not needs_torch and not prefers_torch:
        return "onnx", "cuda" if wants_cuda(choice.device) else "cpu"

    from parakeet_cli.models.torch.device import fault_of, is_present, why_absent

    device = "cuda" if choice.device == "auto" else choice.device
    if not is_present(device):
        if not needs_torch and wants_cuda("auto"):
            return "onnx", "cuda"
        if choice.device != "auto":
            raise ModelError(f"torch finds no {device} device; {why_absent(device)}, {_OR_CPU}")
    elif not (fault := fault_of(device)):
        return "torch", device
    elif choice.device == "auto":
        _log.warning("torch cannot run on this GPU (%s), so the CPU is used; check torch's build", fault)
    else:
        raise ModelError(f"torch cannot run on this GPU ({fault}); install a build that knows it, {_OR_CPU}")
    return choice.backend or "onnx", "cpu"
