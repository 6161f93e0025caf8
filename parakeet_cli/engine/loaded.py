"""A loaded model with its batcher, and the streams that run on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from parakeet_cli.decode.hotwords import Hotwords
from parakeet_cli.engine.backend import Backend
from parakeet_cli.engine.batcher import Batcher, JobQueue
from parakeet_cli.engine.speakers import Voices
from parakeet_cli.engine.stats import Stats
from parakeet_cli.engine.stepped import SteppedStream
from parakeet_cli.engine.streams import ChannelStream, Tap, WindowedStream
from parakeet_cli.models.interface import StepModel, WindowModel
from parakeet_cli.options import Options
from parakeet_cli.text.languages import language_code
from parakeet_cli.transcript.timeline import Origin
from parakeet_cli.windows.reader import Context


class Setup(NamedTuple):
    precision: str = "int8"
    device: str = "cpu"
    workers: int = 1
    threads_each: int = 1
    backend: str = "onnx"
    threads: int = 1  # in all

    def __str__(self) -> str:
        return f"{self.backend} in {self.precision} on {self.device}, {self.workers} x {self.threads_each} threads"


class Engine:
    def __init__(self, model: WindowModel | StepModel, name: str, setup: Setup, languages: Sequence[str]) -> None:
        self.model, self.name, self.setup, self.languages = model, name, setup, languages
        self.stats = Stats()
        self.batcher = Batcher(Backend(model if isinstance(model, WindowModel) else None, self.stats), setup.workers)
        self.voices = Voices(setup.threads_each, model.load_voices if isinstance(model, WindowModel) else None)
        self._hotwords = lru_cache(maxsize=4)(partial(Hotwords, model.transducer, model.vocabulary))

    @property
    def is_stepped(self) -> bool:
        return isinstance(self.model, StepModel)

    def open(self, options: Options, queue: JobQueue, origin: Origin, live: bool, tap: Tap | None) -> ChannelStream:
        only = self.languages[0] if len(self.languages) == 1 else None
        options = replace(options, language=language_code(options.language, self.languages) or only)
        has_hotwords = options.hotwords and options.hotword_boost
        hotwords = self._hotwords(tuple(options.hotwords), options.hotword_boost) if has_hotwords else None
        if isinstance(self.model, StepModel):
            return SteppedStream(self.model, hotwords, self.stats, origin, live or options.eou, options.language)
        return WindowedStream(Context(self.model, options, hotwords), queue, self.stats, origin, live, tap)

    def gpu_memory_mb(self) -> float | None:
        batches = self.model.batches if isinstance(self.model, WindowModel) else None
        return batches.peak_memory_mb() if batches else None

    def close(self) -> None:
        self.batcher.close()
