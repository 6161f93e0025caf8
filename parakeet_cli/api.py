"""The public Python interface. `docs/api.md` describes it."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from parakeet_cli.audio.convert import Selection
from parakeet_cli.audio.recording import Recording, from_array, open_recording
from parakeet_cli.engine.files import Begun, Ended, run
from parakeet_cli.engine.recognizer import Recognizer, load_recognizer, prepare_model
from parakeet_cli.events import EndOfUtterance, Event, Gap, Segment, Transcript
from parakeet_cli.options import Device, ModelChoice, Options, Precision, require_choice
from parakeet_cli.output.formats import WRITERS, Sentences
from parakeet_cli.output.style import FORMATS, Format, Style
from parakeet_cli.output.writer import RecordingInfo
from parakeet_cli.pipeline.stream import Stream
from parakeet_cli.units import SAMPLE_RATE


class Model:
    """A loaded model, from `load`. Several threads may use one at once."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer

    def transcribe(
        self, audio: str | os.PathLike[str] | NDArray[Any], options: Options | None = None, *, rate: int = SAMPLE_RATE
    ) -> Transcript:
        """Transcribe a file, or an array of [time] or [time, channels] sampled at `rate`."""
        options = options or Options()
        opener: Callable[[], Recording]
        if isinstance(audio, str | os.PathLike):
            opener = partial(open_recording, Path(audio), Selection())
        else:
            opener = partial(from_array, audio, rate)
        sentences, duration = Sentences(eou_silence=options.eou_silence), 0.0
        events: list[Event] = []
        with closing(run(self._recognizer, options, [opener])) as steps:
            for _, step in steps:
                if isinstance(step, Ended):
                    if step.error:
                        raise step.error
                    duration = step.end
                elif not isinstance(step, Begun):
                    events += sentences.push(step)
        events += sentences.finish()
        segments = tuple(event for event in events if isinstance(event, Segment))
        gaps = tuple(event for event in events if isinstance(event, Gap))
        return Transcript(segments, gaps, duration, self._recognizer.name)

    def stream(self, options: Options | None = None, *, live: bool = False) -> Stream:
        """Open a stream. A `live` one answers at each pause, with partials and ends of utterances."""
        return self._recognizer.open(options or Options(), live=live, partials=live)


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    precision: Precision = "int8",
    threads: int | None = None,
    device: Device = "cpu",
    low_latency: bool = False,
) -> Model:
    """Load a model by name, folder or `owner/repo`, downloading and building it on first use.

    With `low_latency`, all threads work on one window at a time, which suits live or short audio.
    """
    choice = ModelChoice(None if model is None else os.fspath(model), precision, threads, device)
    return Model(load_recognizer(prepare_model(choice), live=low_latency))


def render(
    transcript: Transcript,
    format: Format = "txt",
    *,
    max_line_width: int = Style.max_line_width,
    max_lines: int = Style.max_lines,
    max_cue_seconds: float = Style.max_cue_seconds,
) -> str:
    """A transcript as the text of a file in that format."""
    require_choice("the format", format, FORMATS)
    parts: list[str] = []
    labelled = any(segment.channel is not None for segment in transcript.segments)
    style = Style(max_line_width, max_lines, max_cue_seconds)
    writer = WRITERS[format](parts.append, style, RecordingInfo(transcript.model, labelled=labelled))
    timed: list[Segment | Gap] = [*transcript.segments, *transcript.gaps]
    for item in sorted(timed, key=lambda item: item.start):
        writer.write(item)
        if format == "jsonl" and isinstance(item, Segment) and item.eou:
            writer.write(EndOfUtterance(item.end, item.channel))
    writer.close(transcript.duration)
    return "".join(parts)
