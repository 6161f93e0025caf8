"""Loading a model, and what can be asked of it."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import fields, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from parakeet_cli.align.script import align_script
from parakeet_cli.api.inputs import Audio, open_audio
from parakeet_cli.api.segments import OnProgress, Segments
from parakeet_cli.api.stream import Stream
from parakeet_cli.batch.aligning import retimed
from parakeet_cli.engine.aligning import Heard, hearing
from parakeet_cli.engine.files import transcribe_recordings
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.engine.loading import load_engine, prepare_model
from parakeet_cli.engine.session import Session
from parakeet_cli.errors import ParakeetError, UsageError
from parakeet_cli.events import Transcript
from parakeet_cli.options import Backend, Device, ModelChoice, Options, Precision, Selection, Track
from parakeet_cli.output.reading.scripts import read_script, script_of
from parakeet_cli.output.reading.subtitles import is_subtitles, read_subtitles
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

    def transcribe_many(
        self,
        audios: Iterable[Audio],
        options: Options | None = None,
        *,
        rate: int = SAMPLE_RATE,
        progress: Callable[[int, float, float | None], object] | None = None,
        **keywords: Any,
    ) -> Iterator[Transcript | ParakeetError]:
        """A result or an error for each input, in order. They share the workers, and on a GPU the batches."""
        if isinstance(audios, str | bytes | os.PathLike) or not isinstance(audios, Iterable):
            raise UsageError("give a list of recordings, or call transcribe for one")
        engine, (selection, options) = self._open(), _settings(options, keywords)
        steps = transcribe_recordings(engine, options, (partial(open_audio, a, rate, selection) for a in audios))

        def results() -> Iterator[Transcript | ParakeetError]:
            with closing(steps):
                for first in steps:
                    own = Segments(chain([first], steps), engine.name, progress and partial(progress, first[0]))
                    try:
                        yield own.transcript()
                    except ParakeetError as error:
                        yield error

        return results()

    def segments(
        self,
        audio: Audio,
        options: Options | None = None,
        *,
        rate: int = SAMPLE_RATE,
        start: float = 0.0,
        end: float | None = None,
        track: int = Track.AUTO,
        channel: int | None = None,
        split_channels: bool = False,
        progress: OnProgress | None = None,
        **keywords: Any,
    ) -> Segments:
        """The segments as they come. Any field of `Options` may be given as a keyword."""
        keywords |= {"start": start, "end": end, "track": track, "channel": channel, "split_channels": split_channels}
        engine, (selection, options) = self._open(), _settings(options, keywords)
        steps = transcribe_recordings(engine, options, [partial(open_audio, audio, rate, selection)])
        return Segments(steps, engine.name, progress)

    def align(
        self,
        audio: Audio | Transcript,
        text: str | os.PathLike[str],
        options: Options | None = None,
        *,
        rate: int = SAMPLE_RATE,
        lines: bool = False,
        progress: OnProgress | None = None,
        **keywords: Any,
    ) -> Transcript:
        """The text on the audio's clock. A `str` is the text itself, and a `Path` a txt, md, docx or subtitle file."""
        if not isinstance(text, str | os.PathLike):
            raise UsageError(f"the text must be a str or a Path, not {text!r:.40}")
        path = None if isinstance(text, str) else Path(text)
        cues = read_subtitles(path) if path and is_subtitles(path) else None
        script = [] if cues else read_script(path) if path else script_of(str(text))
        selection, options = _settings(options, keywords)
        if isinstance(audio, Transcript):
            listening: AbstractContextManager[Heard] = nullcontext(Heard(audio))
        else:
            listening = hearing(self._open(), options, partial(open_audio, audio, rate, selection), progress, not cues)
        with listening as (heard, forcer, damage):
            name = str(path or "the text")
            transcript = retimed(cues, heard, name)[0] if cues else align_script(script, heard, name, lines, forcer)
        if damage:
            damage.transcript = transcript
            raise damage
        return transcript

    def stream(
        self,
        options: Options | None = None,
        *,
        live: bool = False,
        rate: int = SAMPLE_RATE,
        channels: int = 1,
        **keywords: Any,
    ) -> Stream:
        """Open a stream. A `live` one answers at each pause, with partials and ends of utterances."""
        return Stream(Session(self._open(), _merged(options, keywords), live=live, by_word=True), live, rate, channels)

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


def _settings(options: Options | None, keywords: dict[str, Any]) -> tuple[Selection, Options]:
    names = {field.name for field in fields(Selection)}
    selection = Selection(**{name: value for name, value in keywords.items() if name in names and value is not None})
    return selection, _merged(options, {name: value for name, value in keywords.items() if name not in names})


def _merged(options: Options | None, keywords: dict[str, Any]) -> Options:
    if not isinstance(options, Options | None):
        raise UsageError(f"the second argument must be Options, not {options!r}; give others by name, as in rate=8000")
    known = [field.name for field in fields(Options)]
    if unknown := [name for name in keywords if name not in known]:
        raise UsageError(f"there is no option {unknown[0]!r}; the options are {', '.join(known)}")
    return replace(options or Options(), **keywords)
