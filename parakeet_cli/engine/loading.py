"""From a choice of model to a recognizer, in two steps: the one that may download, and the one that loads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from parakeet_cli.cpu import MAX_THREADS, share, usable_cores
from parakeet_cli.engine.recognizer import Recognizer, Setup
from parakeet_cli.engine.speakers import check_voices
from parakeet_cli.models.interface import ModelSource, Runtime
from parakeet_cli.models.runtime import wants_cuda
from parakeet_cli.models.store.prepare import prepare
from parakeet_cli.models.store.registry import Entry, default_name, entries, resolve
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.text.languages import language_code

_WINDOW_SECONDS = 8.5  # the usual length of a centre
_PREPACK_SECONDS = 30  # a shorter job is over before packing the weights has paid

Store = Callable[[Entry | Path, str], ModelSource]  # a model and a precision to what can be loaded


@dataclass(frozen=True)
class Prepared:
    """A model that is ready to load."""

    name: str
    source: ModelSource
    languages: tuple[str, ...]
    cuda: bool
    threads: int


def prepare_model(choice: ModelChoice, options: Options | None = None, store: Store | None = None) -> Prepared:
    """Download and build if need be, after checking that the model can serve `options`.

    `store` takes the place of the cache and the hub, for a model that is not made of files.
    """
    name = choice.model or default_name()
    model = resolve(name)
    languages = (model.languages if isinstance(model, Entry) else ()) or entries()[default_name()].languages
    if options:
        language_code(options.language, languages)
    if options and options.has_speakers:
        check_voices(options)
    cuda = wants_cuda(choice.device)
    source = (store or prepare)(model, "fp32" if cuda else choice.precision)
    return Prepared(name, source, languages, cuda, choice.threads or min(usable_cores(), MAX_THREADS))


def load_recognizer(prepared: Prepared, seconds: float = math.inf, live: bool = False) -> Recognizer:
    """Load for a job of about `seconds` of audio."""
    one_at_a_time = live or prepared.source.is_stepped
    workers, each = share(prepared.threads, 1 if one_at_a_time else seconds / _WINDOW_SECONDS)
    model = prepared.source.load(Runtime(each, prepared.cuda, prepack=live or seconds > _PREPACK_SECONDS))
    setup = Setup(prepared.source.precision, "cuda" if prepared.cuda else "cpu", workers, each)
    return Recognizer(model, prepared.name, setup, prepared.languages)
