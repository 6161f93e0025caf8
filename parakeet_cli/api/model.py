"""Loading a model, and what can be asked of it."""

import math
import os
from dataclasses import fields, replace
from functools import partial
from typing import Any, Self

from parakeet_cli.api.inputs import Audio, open_audio
from parakeet_cli.api.segments import Segments
from parakeet_cli.api.stream import Stream
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.engine.loading import load_engine, prepare_model
from parakeet_cli.engine.session import Session
from parakeet_cli.errors import UsageError
from parakeet_cli.events import Transcript
from parakeet_cli.options import Backend, Device, ModelChoice, Options, Precision, Selection
from parakeet_cli.units import SAMPLE_RATE


class Model:
    """A loaded model, from `load`. Several threads may use one at once."""

    def __init__(self, engine: Engine) -> None:
        self._engine: Engine | None = engine

    def transcribe(
        self, audio: Audio, options: Options | None = None, *, rate: int = SAMPLE_RATE, **keywords: Any
    ) -> Transcript:
        """Transcribe a path, bytes, an open file, or an array sampled at `rate`. See `segments` for keywords."""
        with self.segments(audio, options, rate=rate, **keywords) as segments:
            return segments.transcript()

    def segments(
        self,
        audio: Audio,
        options: Options | None = None,
        *,
        rate: int = SAMPLE_RATE,
        start: float = 0.0,
        end: float | None = None,
        track: int = 1,
        channel: int | None = None,
        split_channels: bool = False,
        **keywords: Any,
    ) -> Segments:
        """The segments as they come. Any field of `Options` may be given as a keyword."""
        selection = Selection(track, start, math.inf if end is None else end, channel, split_channels)
        return Segments(self._open(), _merged(options, keywords), partial(open_audio, audio, rate, selection))

    def stream(self, options: Options | None = None, *, live: bool = False, **keywords: Any) -> Stream:
        """Open a stream. A `live` one answers at each pause, with partials and ends of utterances."""
        return Stream(Session(self._open(), _merged(options, keywords), live=live, by_word=True), partials=live)

    def close(self) -> None:
        """Stop the work in hand, and free the model's threads and memory."""
        engine, self._engine = self._engine, None
        if engine:
            engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> Engine:
        if not self._engine:
            raise UsageError("this model is closed; load it again")
        return self._engine


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    precision: Precision = "int8",
    threads: int | None = None,
    device: Device = "cpu",
    low_latency: bool = False,
    backend: Backend | None = None,
) -> Model:
    """Load a model by name, folder or `owner/repo`, downloading and building it on first use.

    With `low_latency`, all threads work on one window at a time, which suits live or short audio.
    """
    choice = ModelChoice(None if model is None else os.fspath(model), precision, threads, device, backend)
    return Model(load_engine(prepare_model(choice), live=low_latency))


def _merged(options: Options | None, keywords: dict[str, Any]) -> Options:
    if not isinstance(options, Options | None):
        raise UsageError(f"the second argument must be Options, not {options!r}; give others by name, as in rate=8000")
    known = [field.name for field in fields(Options)]
    if unknown := [name for name in keywords if name not in known]:
        raise UsageError(f"there is no option {unknown[0]!r}; the options are {', '.join(known)}")
    return replace(options or Options(), **keywords)
