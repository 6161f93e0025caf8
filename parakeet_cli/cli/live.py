"""Seeing a live session through: capture, output, meter and signals."""

import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.source import Source
from parakeet_cli.audio.live.wav_writer import WavWriter
from parakeet_cli.cli import console, loading, signals
from parakeet_cli.cli.gaps import span_of, warn_of_gaps
from parakeet_cli.cli.meter import Meter
from parakeet_cli.cli.outputs import direct_sink
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.recognizer import prepare_model
from parakeet_cli.events import EndOfUtterance, Gap, Progress
from parakeet_cli.models.interface import StepModel
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.output.formats import live_writer
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo
from parakeet_cli.units import Floats

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    source: Source
    format: str
    output: Path | None
    save_audio: Path | None
    once: bool


def run_session(session: Session, choice: ModelChoice, options: Options, style: Style) -> None:
    prepared, meter = prepare_model(choice, options.language), Meter()
    with ExitStack() as stack:
        saved_audio = stack.enter_context(closing(WavWriter(session.save_audio))) if session.save_audio else None

        def tap(block: Floats) -> None:
            meter.add_block(block)
            if saved_audio:
                saved_audio.write(block)

        capture = None if session.source.can_wait else Capture(session.source.blocks, tap)  # hears during the load
        recognizer = loading.load(prepared, live=True)
        stream = recognizer.open(options, live=True, partials=console.has_status() or session.format == "jsonl")
        sink, by_word = direct_sink(session.output, stack), isinstance(recognizer.model, StepModel)
        writer = live_writer(session.format, sink, style, RecordingInfo(recognizer.name), by_word)
        capture = capture or Capture(session.source.blocks, tap)
        gaps: list[Gap] = []
        end = 0.0
        stack.callback(lambda: warn_of_gaps(gaps, session.source.name))
        stack.callback(lambda: writer.close(end))
        stack.enter_context(signals.finishing_with(capture.stop))
        for event in stack.enter_context(closing(run_live(stream, capture, meter.draw))):
            writer.write(event)
            meter.note(event)
            if isinstance(event, Progress):
                end = event.time
            elif isinstance(event, Gap) and event.dropped:
                _log.warning("the CPU cannot keep up: DROPPED the audio at %s", span_of(event))
            elif isinstance(event, Gap):
                gaps.append(event)
            elif isinstance(event, EndOfUtterance):
                warn_of_gaps(gaps, session.source.name)
                gaps.clear()
                if session.once:
                    break
