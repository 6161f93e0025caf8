"""A loaded model with its scheduler, and the streams that run on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from parakeet_cli.engine.scheduler import Scheduler
from parakeet_cli.engine.speakers import Voices
from parakeet_cli.models.interface import StepModel, WindowModel
from parakeet_cli.options import Options
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.hotwords import Hotwords
from parakeet_cli.pipeline.decoding.scripts import script_mask
from parakeet_cli.pipeline.jobs import Submit
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.pipeline.stepped import SteppedStream
from parakeet_cli.pipeline.stream import ChannelStream, Origin
from parakeet_cli.pipeline.window_transcript import WindowTranscriber
from parakeet_cli.pipeline.windowed import WindowedStream
from parakeet_cli.text.languages import language_code, script_of


class Setup(NamedTuple):
    precision: str = "int8"
    device: str = "cpu"
    workers: int = 1
    threads_each: int = 1

    def __str__(self) -> str:
        return f"{self.precision} on {self.device}, {self.workers} x {self.threads_each} threads"


class Recognizer:
    def __init__(self, model: WindowModel | StepModel, name: str, setup: Setup, languages: Sequence[str]) -> None:
        self.model, self.name, self.setup, self.languages = model, name, setup, languages
        self.stats = Stats()
        self.scheduler = Scheduler(setup.workers)
        self.voices = Voices(setup.threads_each)
        self._bias = lru_cache(maxsize=4)(self._make_bias)

    @property
    def is_stepped(self) -> bool:
        return isinstance(self.model, StepModel)

    def open(self, options: Options, submit: Submit, origin: Origin, live: bool) -> ChannelStream:
        only = self.languages[0] if len(self.languages) == 1 else None
        options = replace(options, language=language_code(options.language, self.languages) or only)
        bias = self._bias(options.language, tuple(options.hotwords), options.hotword_boost)
        if isinstance(self.model, StepModel):
            return SteppedStream(self.model, bias, self.stats, origin, live or options.eou, options.language)
        return WindowedStream(WindowTranscriber(self.model, options, bias, self.stats), submit, origin, live)

    def close(self) -> None:
        self.scheduler.close()

    def _make_bias(self, language: str | None, phrases: tuple[str, ...], boost: float) -> UserBias:
        vocabulary = self.model.vocabulary
        mask = script_mask(vocabulary, script_of(language)) if language else None
        hotwords = Hotwords(self.model.transducer, vocabulary, phrases, boost) if phrases and boost else None
        return UserBias(mask, hotwords)
