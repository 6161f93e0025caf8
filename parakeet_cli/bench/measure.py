"""One timed run of the pipeline over a data set."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from parakeet_cli.align import Text, align
from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.source import paced
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import Item
from parakeet_cli.bench.machine import peak_memory_mb
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.loading import Engine, Prepared, Setup, load_engine
from parakeet_cli.engine.session import Session
from parakeet_cli.engine.transcription import hearing, transcribe_all
from parakeet_cli.errors import InputError, ModelError, ParakeetError
from parakeet_cli.events import EndOfUtterance, Gap, Progress, Segment, Word
from parakeet_cli.options import Options
from parakeet_cli.processes import in_processes
from parakeet_cli.units import to_seconds


@dataclass
class Outcome:
    """What one recording gave."""

    texts: list[str] = field(default_factory=list)
    labelled: list[Word] = field(default_factory=list)  # the words that have a speaker
    seconds: float = 0.0
    gaps: int = 0
    start_errors: list[float | None] = field(default_factory=list)  # of each timed word that `align` finds
    markers: list[tuple[float, float]] = field(default_factory=list)  # (decided at, arrived at)

    def note(self, event: object, start: float = 0.0) -> None:
        if isinstance(event, Segment):
            self.texts.append(event.text)
            self.labelled += event.words if event.speaker else ()
        elif isinstance(event, Gap):
            self.gaps += 1
        elif isinstance(event, Progress):
            self.seconds = event.time - start


@dataclass(frozen=True)
class Measured:
    model: str
    setup: Setup
    live: bool
    outcomes: list[Outcome]
    load_seconds: float
    run_seconds: float
    stage_seconds: dict[str, float]
    encoded_seconds: float
    repaired_seconds: float
    peak_memory_mb: float | None
    batch_size: int
    gpu_memory_mb: float | None


def measure(
    items: Sequence[Item],
    prepared: Prepared,
    options: Options,
    live: bool,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Measured:
    total, outcomes = sum(item.seconds for item in items), [Outcome() for _ in items]
    began = time.perf_counter()
    engine = load_engine(prepared, total, live)
    loaded = time.perf_counter()
    (_play if live else _read)(engine, options, items, outcomes, lambda done: progress(done, total))
    stats = engine.stats
    measured = Measured(
        engine.name,
        engine.setup,
        live,
        outcomes,
        loaded - began,
        time.perf_counter() - loaded,
        dict(stats.seconds),
        to_seconds(stats.frames["encoded"]),
        to_seconds(stats.frames["repaired"]),
        peak_memory_mb(),
        engine.batcher.responder.batch_size,
        engine.gpu_memory_mb(),
    )
    for item, outcome in zip(items, outcomes, strict=True):  # after the timed run
        outcome.start_errors = _start_errors(engine, options, item) if item.words else []
    return measured


def measure_apart(items: Sequence[Item], prepared: Prepared, options: Options, live: bool) -> Measured:
    """In a process of its own, or the peak memory of one run would hide that of the next."""
    with closing(in_processes(partial(_measured, items, prepared, options, live))) as results:
        result = next(results, ModelError("a run ended without a result; check the free memory"))
    if isinstance(result, ParakeetError):
        raise result
    return result


def _measured(items: Sequence[Item], prepared: Prepared, options: Options, live: bool) -> list[Measured]:
    return [measure(items, prepared, options, live)]


def _start_errors(engine: Engine, options: Options, item: Item) -> list[float | None]:
    script = [[Word(text, 0, 0, 1) for text, _ in item.words]]
    with hearing(engine, options, partial(open_recording, item.path, item.selection)) as heard:
        try:
            words = align(Text("words", script), heard).transcript.words
        except InputError:
            return [None] * len(item.words)
    return [abs(w.start - start) if w.aligned else None for w, (_, start) in zip(words, item.words, strict=True)]


def _read(
    engine: Engine,
    options: Options,
    items: Sequence[Item],
    outcomes: Sequence[Outcome],
    progress: Callable[[float], None],
) -> None:
    done, openers = 0.0, (partial(open_recording, item.path, item.selection) for item in items)
    for item, outcome, transcription in zip(items, outcomes, transcribe_all(engine, options, openers), strict=True):
        for event in transcription:
            outcome.note(event, item.selection.start)
            if isinstance(event, Progress):
                progress(done + outcome.seconds)
        if transcription.error:
            raise transcription.error
        done += outcome.seconds


def _play(
    engine: Engine,
    options: Options,
    items: Sequence[Item],
    outcomes: Sequence[Outcome],
    progress: Callable[[float], None],
) -> None:
    done = 0.0
    for item, outcome in zip(items, outcomes, strict=True):
        capture = Capture(paced(open_recording(item.path, item.selection, live=True)))
        for event in run_live(Session(engine, options, live=True), capture, partials=True):
            outcome.note(event)
            if isinstance(event, EndOfUtterance):
                outcome.markers.append((event.time, time.monotonic() - capture.began))
                progress(done + event.time)
        done += outcome.seconds
