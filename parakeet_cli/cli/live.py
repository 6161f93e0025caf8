"""Running `stream-mic`: capture, output, the level meter and signals."""

import logging
import os
import textwrap
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from parakeet_cli.audio.decode.reader import STDIN
from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.pcm import WavWriter
from parakeet_cli.audio.live.source import Source
from parakeet_cli.batch.naming import format_of
from parakeet_cli.cli import console, signals
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.loading import PreparedModel, load_engine
from parakeet_cli.engine.session import Session
from parakeet_cli.errors import OutputError, UsageError
from parakeet_cli.events import EndOfUtterance, Event, Gap, Partial, Words
from parakeet_cli.formats.style import WHOLE_FORMATS, Style
from parakeet_cli.formats.write import open_writer
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.options import Options
from parakeet_cli.outputs.status import check_writable, inode_of, refuse_existing, refuse_input
from parakeet_cli.system.paths import is_stream
from parakeet_cli.system.textfile import direct_sink, open_in_place
from parakeet_cli.transcript.losses import LossReport, span_of, warn_of_losses
from parakeet_cli.units import Floats

_log = logging.getLogger(__name__)

_WIDTH = 12
_MAX_LINES = 8  # of the open utterance; its beginning scrolls away after that
_MAX_LETTERS = 2000  # more than those lines hold
_RANGE_DB = 60
_REDRAW_SECONDS = 0.08


@dataclass(frozen=True)
class LivePlan:
    source: Source
    format: str
    output: Path | None
    save_audio: Path | None
    overwrite: bool
    once: bool
    is_device: bool


def plan_live(
    format: str | None, output: Path | None, audio: Path | None, inputs: Sequence[Path], overwrite: bool
) -> tuple[str, Path | None]:
    """Return the format and the output of a live session, once it is clear that both files may be written."""
    output = None if output == STDIN else output
    format = format or (format_of(output) if output else "txt")
    if format == "json":
        raise UsageError("a JSON document is not valid until it ends; use --format jsonl")
    if format in WHOLE_FORMATS:
        raise UsageError(f"{format} is not valid until it ends; use --format jsonl, and then `parakeet render`")
    if audio and (audio.suffix.lower() != ".wav" or is_stream(audio)):
        raise UsageError(f"--save-audio writes a WAV file; give a name that ends in .wav, not {audio}")
    paths = [path for path in (output, audio) if path]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise UsageError("--output and --save-audio name one file; give each its own")
    for path in paths:
        refuse_input(path, set(map(inode_of, inputs)))
        refuse_existing(path, overwrite)
    check_writable(paths)
    return format, output


def run_plan(plan: LivePlan, prepared: PreparedModel, options: Options, style: Style) -> None:
    meter, source = Meter(), plan.source
    with ExitStack() as stack:
        saved_audio = None
        if plan.save_audio:
            file = open_in_place(plan.save_audio, plan.overwrite, buffering=0)
            saved_audio = stack.enter_context(closing(WavWriter(file, plan.save_audio, len(source.channels))))

        def tap(block: Floats) -> None:
            nonlocal saved_audio
            meter.add_block(block)
            try:
                if saved_audio:
                    saved_audio.write(block)
            except OutputError as error:
                saved_audio = None
                _log.warning("%s; the transcript goes on, but no more audio is saved", error)

        capture = Capture(source.blocks, tap, stopping=source.stopping)
        stack.enter_context(signals.finishing_with(capture.stop))
        if not source.can_wait:
            capture.start()  # what is said during the load counts
        if plan.is_device:
            capture.wait_for_audio()
            _log.info("listening to %s; Ctrl-C stops", source.name)
        engine = load_engine(prepared, live=True)
        session = Session(engine, options, live=True, channels=source.channels, speakers=source.speakers)
        sink = stack.enter_context(direct_sink(plan.output, plan.overwrite)) if plan.output else console.write
        has_speakers = bool(options.has_speakers or source.speakers)
        info = RecordingInfo(engine.name, labelled=source.channels != (None,), speakers=has_speakers, live=True)
        writers = [open_writer(plan.format, sink, style, replace(info, word_by_word=engine.is_streaming))]
        if plan.output and console.has_status():
            writers.append(open_writer("txt", console.show_text, style, info))
        losses = LossReport()
        stack.callback(lambda: warn_of_losses(losses.probable(), source.name))

        @stack.callback
        def close_writers() -> None:
            for writer in writers:
                writer.close(session.position)

        partials = console.has_status() or plan.format == "jsonl"
        for event in stack.enter_context(closing(run_live(session, capture, partials, meter.draw))):
            meter.show(event)
            for writer in writers:
                writer.write(event)
            if isinstance(event, Gap) and event.reason == "dropped" and not event.channel:
                _log.warning(
                    "DROPPED the audio at %s: the microphone sent nothing, or the CPU cannot keep up", span_of(event)
                )
            elif not isinstance(event, EndOfUtterance):
                losses.add(event)
            else:
                warn_of_losses(losses.probable(), source.name)
                losses = LossReport()
                if plan.once:
                    break


class Meter:
    def __init__(self) -> None:
        self._peak = self._drawn_at = 0.0
        self._words = self._partial = ""
        self._shown: tuple[int, str] | None = None

    def add_block(self, block: Floats) -> None:
        self._peak = max(self._peak, float(np.abs(block).max(initial=0)))

    def show(self, event: Event) -> None:
        if isinstance(event, Partial):
            self._partial = event.text
        elif type(event) is Words:
            self._words, self._partial = f"{self._words[-_MAX_LETTERS:]} {event.text}", ""
        elif isinstance(event, EndOfUtterance):
            self._words = self._partial = ""

    def draw(self) -> None:
        if time.monotonic() - self._drawn_at < _REDRAW_SECONDS or not console.has_status():
            return
        from rich.console import Console
        from rich.text import Text

        level = int(np.clip(round(_WIDTH * (1 + 20 * np.log10(self._peak + 1e-9) / _RANGE_DB)), 0, _WIDTH))
        self._peak = 0.0
        self._drawn_at = time.monotonic()
        width, height = Console(stderr=True).size
        lines = textwrap.wrap(
            f"{self._words} {self._partial}".strip(), max(width - _WIDTH - 4, 1), break_on_hyphens=False
        )
        text = ("\n" + " " * (_WIDTH + 3)).join(lines[-max(min(_MAX_LINES, height - 2), 1) :])
        if self._shown != (level, text):
            self._shown = level, text
            bar = f"[{'#' * level:<{_WIDTH}}] "
            console.show_status(Text.assemble((bar, "green"), (text, "dim"), no_wrap=True))
