"""A loaded model, its workers, and the streams that run on them."""

import math
from collections.abc import Sequence
from functools import lru_cache

from parakeet_cli.cpu import MAX_THREADS, share, usable_cores
from parakeet_cli.models.interface import StepModel, WindowModel
from parakeet_cli.models.load import load_folder
from parakeet_cli.models.prepare import prepare
from parakeet_cli.models.registry import Entry, default_name, entries, resolve
from parakeet_cli.models.sessions import Runtime, wants_cuda
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.pipeline.bias import UserBias
from parakeet_cli.pipeline.hotwords import Hotwords
from parakeet_cli.pipeline.language import script_for, script_mask
from parakeet_cli.pipeline.pool import Pool
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.pipeline.stepped import SteppedStream
from parakeet_cli.pipeline.stream import Stream
from parakeet_cli.pipeline.timeline import Place
from parakeet_cli.pipeline.windowed import Engine, WindowedStream

_WINDOW_SECONDS = 8.5  # the usual length of a centre
_PREPACK_SECONDS = 30


class Recognizer:
    def __init__(
        self,
        model: WindowModel | StepModel,
        name: str,
        workers: int = 1,
        languages: Sequence[str] = (),
        setup: str = "",
    ) -> None:
        self.model, self.name, self.setup = model, name, setup
        self.stats = Stats()
        self._languages = languages
        self._pool = Pool(workers)
        self._bias = lru_cache(maxsize=4)(self._make_bias)

    def open(self, options: Options, place: Place = Place(), live: bool = False, partials: bool = False) -> Stream:
        bias = self._bias(options.language, tuple(options.hotwords), options.hotword_boost)
        if isinstance(self.model, StepModel):
            return SteppedStream(self.model, bias, self.stats, place, live or options.eou)
        return WindowedStream(Engine(self.model, bias, self._pool, self.stats), options, place, live, partials)

    def _make_bias(self, language: str | None, phrases: tuple[str, ...], boost: float) -> UserBias:
        vocabulary = self.model.vocabulary
        mask = script_mask(vocabulary, script_for(language, self._languages)) if language else None
        hotwords = Hotwords(self.model.transducer, vocabulary, phrases, boost) if phrases and boost else None
        return UserBias(mask, hotwords)


def load_recognizer(
    choice: ModelChoice, language: str | None = None, seconds: float = math.inf, live: bool = False
) -> Recognizer:
    """Load for a job of about `seconds` of audio. `language` is checked before any download."""
    name = choice.model or default_name()
    source = resolve(name)
    languages = (source.languages if isinstance(source, Entry) else ()) or entries()[default_name()].languages
    if language:
        script_for(language, languages)
    cuda = wants_cuda(choice.device)
    precision = "fp32" if cuda else choice.precision
    folder = prepare(source, precision)
    threads = choice.threads or min(usable_cores(), MAX_THREADS)
    one_at_a_time = live or (folder / "decoder_joint.onnx").exists()
    workers, each = share(threads, 1 if one_at_a_time else seconds / _WINDOW_SECONDS)
    model, precision = load_folder(folder, precision, Runtime(each, cuda, seconds > _PREPACK_SECONDS))
    setup = f"{precision} on {'cuda' if cuda else 'cpu'}, {workers} x {each} threads"
    return Recognizer(model, name, workers, languages, setup)
