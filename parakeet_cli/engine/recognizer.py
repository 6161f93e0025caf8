"""A loaded model, its workers, and the streams that run on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.cpu import MAX_THREADS, share, usable_cores
from parakeet_cli.engine.scheduler import Pool
from parakeet_cli.models.interface import StepModel, WindowModel
from parakeet_cli.models.load import load_folder
from parakeet_cli.models.runtime import Runtime, wants_cuda
from parakeet_cli.models.store.prepare import prepare
from parakeet_cli.models.store.registry import Entry, default_name, entries, resolve
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.pipeline.assembly.timeline import Origin
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.hotwords import Hotwords
from parakeet_cli.pipeline.decoding.scripts import script_for, script_mask
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.pipeline.stepped import SteppedStream
from parakeet_cli.pipeline.stream import Stream
from parakeet_cli.pipeline.windowed import Engine, WindowedStream

_WINDOW_SECONDS = 8.5  # the usual length of a centre
_PREPACK_SECONDS = 30


class Setup(NamedTuple):
    precision: str = "int8"
    device: str = "cpu"
    workers: int = 1
    threads_each: int = 1

    def __str__(self) -> str:
        return f"{self.precision} on {self.device}, {self.workers} x {self.threads_each} threads"


class Recognizer:
    def __init__(self, model: WindowModel | StepModel, name: str, setup: Setup, languages: Sequence[str]) -> None:
        self.model, self.name, self.setup = model, name, setup
        self.stats = Stats()
        self._languages = languages
        self._pool = Pool(setup.workers)
        self._bias = lru_cache(maxsize=4)(self._make_bias)

    def open(self, options: Options, origin: Origin = Origin(), live: bool = False, partials: bool = False) -> Stream:
        bias = self._bias(options.language, tuple(options.hotwords), options.hotword_boost)
        if isinstance(self.model, StepModel):
            return SteppedStream(self.model, bias, self.stats, origin, live or options.eou)
        return WindowedStream(Engine(self.model, bias, self._pool, self.stats), options, origin, live, partials)

    def _make_bias(self, language: str | None, phrases: tuple[str, ...], boost: float) -> UserBias:
        vocabulary = self.model.vocabulary
        mask = script_mask(vocabulary, script_for(language, self._languages)) if language else None
        hotwords = Hotwords(self.model.transducer, vocabulary, phrases, boost) if phrases and boost else None
        return UserBias(mask, hotwords)


@dataclass(frozen=True)
class Prepared:
    """A model that is on disk and ready to load."""

    name: str
    folder: Path
    languages: tuple[str, ...]
    precision: str
    cuda: bool
    threads: int


def prepare_model(choice: ModelChoice, language: str | None = None) -> Prepared:
    """Download and build if need be. `language` is checked first."""
    name = choice.model or default_name()
    source = resolve(name)
    languages = (source.languages if isinstance(source, Entry) else ()) or entries()[default_name()].languages
    if language:
        script_for(language, languages)
    cuda = wants_cuda(choice.device)
    precision = "fp32" if cuda else choice.precision
    threads = choice.threads or min(usable_cores(), MAX_THREADS)
    return Prepared(name, prepare(source, precision), languages, precision, cuda, threads)


def load_recognizer(prepared: Prepared, seconds: float = math.inf, live: bool = False) -> Recognizer:
    """Load for a job of about `seconds` of audio."""
    one_at_a_time = live or (prepared.folder / "decoder_joint.onnx").exists()
    workers, each = share(prepared.threads, 1 if one_at_a_time else seconds / _WINDOW_SECONDS)
    runtime = Runtime(each, prepared.cuda, prepack=live or seconds > _PREPACK_SECONDS)
    model, precision = load_folder(prepared.folder, prepared.precision, runtime)
    setup = Setup(precision, "cuda" if prepared.cuda else "cpu", workers, each)
    return Recognizer(model, prepared.name, setup, prepared.languages)
