"""Timed runs of the pipeline over a data set: one run, or one for each value of `--compare`."""

import platform
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from parakeet_cli.align import Text, align, transcribed_with_frames
from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.source import paced
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import Item
from parakeet_cli.bench.scoring import Marker
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.loading import Engine, PreparedModel, Setup, load_engine
from parakeet_cli.engine.session import Session
from parakeet_cli.engine.transcription import transcribe_all
from parakeet_cli.errors import InputError, ModelError, ParakeetError, UsageError
from parakeet_cli.events import EndOfUtterance, Gap, Progress, Segment, Word
from parakeet_cli.options import ModelChoice, Options, require_choice
from parakeet_cli.system.parallel import in_processes
from parakeet_cli.units import to_seconds

_NAMES = ("chunking", "precision", "threads", "repair", "fast", "model", "backend", "device")
_SWITCH = {"on": True, "off": False, "true": True, "false": False, "yes": True, "no": False}


@dataclass
class Outcome:
    """What the pipeline made of one recording."""

    texts: list[str] = field(default_factory=list)
    labelled: list[Word] = field(default_factory=list)  # the words that have a speaker
    seconds: float = 0.0
    gaps: int = 0
    start_errors: list[float | None] = field(default_factory=list)  # of each timed word that `align` finds
    word_starts: list[float] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)

    def add(self, event: object, start: float = 0.0) -> None:
        if isinstance(event, Segment):
            self.texts.append(event.text)
            self.word_starts += [word.start for word in event.words]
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
    prepared: PreparedModel,
    options: Options,
    live: bool,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Measured:
    total = sum(item.seconds for item in items)
    outcomes = [Outcome() for _ in items]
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
        engine.batcher.runner.batch_size,
        engine.gpu_memory_mb(),
    )
    for item, outcome in zip(items, outcomes, strict=True):  # after the timed run
        outcome.start_errors = _start_errors(engine, options, item) if item.words else []
    return measured


def measure_apart(items: Sequence[Item], prepared: PreparedModel, options: Options, live: bool) -> Measured:
    """Measure in a process of its own, so that the peak memory of one run does not hide that of the next."""
    with closing(in_processes(partial(_measured, items, prepared, options, live))) as results:
        result = next(results, ModelError("a run ended without a result; check the free memory"))
    if isinstance(result, ParakeetError):
        raise result
    return result


def _measured(items: Sequence[Item], prepared: PreparedModel, options: Options, live: bool) -> list[Measured]:
    return [measure(items, prepared, options, live)]


def _start_errors(engine: Engine, options: Options, item: Item) -> list[float | None]:
    script = [[Word(text, 0, 0, 1) for text, _ in item.words]]
    with transcribed_with_frames(engine, options, partial(open_recording, item.path, item.selection)) as transcribed:
        try:
            words = align(Text("words", script), transcribed).transcript.words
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
    done = 0.0
    openers = (partial(open_recording, item.path, item.selection) for item in items)
    for item, outcome, transcription in zip(items, outcomes, transcribe_all(engine, options, openers), strict=True):
        for event in transcription:
            outcome.add(event, item.selection.start)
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
            outcome.add(event)
            if isinstance(event, EndOfUtterance):
                outcome.markers.append(Marker(event.time, time.monotonic() - capture.began))
                progress(done + event.time)
        done += outcome.seconds


@dataclass(frozen=True)
class Variant:
    label: str
    choice: ModelChoice
    options: Options


def variants(compare: str | None, choice: ModelChoice, options: Options) -> list[Variant]:
    """Return the settings of each run that `--compare` asks for."""
    if compare is None:
        return [Variant("", choice, options)]
    name, _, listed = compare.partition("=")
    values = [value.strip() for value in listed.split(",")]
    require_choice("the name in --compare", name, _NAMES)
    if len(values) < 2 or not all(values):
        raise UsageError("--compare needs two or more values, as in chunking=pauses,fixed")

    def variant(text: str) -> Variant:
        value: Any = text
        if name in ("repair", "fast"):
            require_choice(name, text.lower(), tuple(_SWITCH))
            value = _SWITCH[text.lower()]
        elif name == "threads":
            if not text.isdecimal():
                raise UsageError(f"threads must be a whole number, not {text!r}")
            value = int(text)
        if hasattr(choice, name):
            return Variant(f"{name}={text}", replace(choice, **{name: value}), options)
        return Variant(f"{name}={text}", choice, replace(options, **{name: value}))

    return [variant(value) for value in values]


def cpu_name() -> str:
    if sys.platform != "linux":
        return platform.processor() or platform.machine()
    facts = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name: str = facts.get("model name", platform.machine())
    if "flags" not in facts:
        return name
    return f"{name} (family {facts.get('cpu family')}, {'with' if 'vnni' in facts['flags'] else 'no'} VNNI)"


def peak_memory_mb() -> float | None:
    """Return this process's peak resident memory, or None on Windows."""
    if sys.platform == "linux":  # getrusage would count the peak of the process that started this one
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
    elif sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    else:
        return None
