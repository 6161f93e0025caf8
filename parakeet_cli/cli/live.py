"""Seeing live speech through: capture, output, meter and signals."""

import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.source import Source
from parakeet_cli.audio.live.wav_writer import WavWriter
from parakeet_cli.cli import console, loading, signals
from parakeet_cli.cli.gaps import span_of, warn_of_marks
from parakeet_cli.cli.meter import Meter
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.loading import Prepared
from parakeet_cli.engine.session import Session
from parakeet_cli.events import EndOfUtterance, Gap, Mark
from parakeet_cli.options import Options
from parakeet_cli.output.formats import open_writer
from parakeet_cli.output.saving import direct_sink
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo
from parakeet_cli.units import Floats

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LivePlan:
    source: Source
    format: str
    output: Path | None
    save_audio: Path | None
    once: bool


def run_plan(plan: LivePlan, prepared: Prepared, options: Options, style: Style) -> None:
    meter = Meter()
    with ExitStack() as stack:
        saved_audio = stack.enter_context(closing(WavWriter(plan.save_audio))) if plan.save_audio else None

        def tap(block: Floats) -> None:
            meter.add_block(block)
            if saved_audio:
                saved_audio.write(block)

        capture = Capture(plan.source.blocks, tap)
        stack.enter_context(signals.finishing_with(capture.stop))
        if not plan.source.can_wait:
            capture.start()  # what is said during the load counts
        engine = loading.load(prepared, live=True)
        session = Session(engine, options, live=True)
        sink = stack.enter_context(direct_sink(plan.output)) if plan.output else console.write
        info = RecordingInfo(engine.name, speakers=options.has_speakers, live=True)
        writers = [open_writer(plan.format, sink, style, replace(info, word_by_word=engine.is_stepped))]
        if plan.output and console.has_status():
            writers.append(open_writer("txt", console.show_text, style, info))
        marks: list[Mark] = []
        stack.callback(lambda: warn_of_marks(marks, plan.source.name))

        @stack.callback
        def close_writers() -> None:
            for writer in writers:
                writer.close(session.position)

        partials = console.has_status() or plan.format == "jsonl"
        for event in stack.enter_context(closing(run_live(session, capture, partials, meter.draw))):
            meter.note(event)
            for writer in writers:
                writer.write(event)
            if isinstance(event, Gap) and event.dropped:
                _log.warning("the CPU cannot keep up: DROPPED the audio at %s", span_of(event))
            elif isinstance(event, Mark):
                marks.append(event)
            elif isinstance(event, EndOfUtterance):
                warn_of_marks(marks, plan.source.name)
                marks.clear()
                if plan.once:
                    break
