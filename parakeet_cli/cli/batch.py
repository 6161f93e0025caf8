"""Seeing a batch through: its outputs, progress, messages and exit status."""

import logging
import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import count

from parakeet_cli.audio.convert import Selection
from parakeet_cli.audio.decode.files import name_of
from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.batch.plan import Task
from parakeet_cli.cli import console, loading
from parakeet_cli.cli.gaps import warn_of_gaps
from parakeet_cli.cli.outputs import Outputs
from parakeet_cli.engine.files import Begun, Ended, run
from parakeet_cli.engine.recognizer import prepare_model
from parakeet_cli.errors import ExitCode, ParakeetError
from parakeet_cli.events import Event, Gap, Progress
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.output.formats import Sentences
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo
from parakeet_cli.units import clock

_NAMED_FAILURES = 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    choice: ModelChoice
    options: Options
    selection: Selection
    style: Style
    overwrite: bool


def transcribe_all(tasks: Sequence[Task], skipped: int, settings: Settings) -> ExitCode:
    failed = []
    with closing(_failures(tasks, settings)) as failures:
        for task, error in failures:
            _log.error("%s", error)
            failed.append(name_of(task.source))
    _summarise(len(tasks) - len(failed), skipped, failed)
    return ExitCode.INPUT if failed else ExitCode.OK


def _failures(tasks: Sequence[Task], settings: Settings) -> Generator[tuple[Task, ParakeetError], None, None]:
    """Do the work. No model is fetched or loaded until a recording has opened."""
    for first, task in enumerate(tasks):
        try:
            recording = open_recording(task.source, settings.selection)
        except ParakeetError as error:
            yield task, error
        else:
            yield from _transcribe(tasks, first, recording, settings)
            return


def _transcribe(
    tasks: Sequence[Task], first: int, opened: Recording, settings: Settings
) -> Iterator[tuple[Task, ParakeetError]]:
    seconds = (opened.duration or math.inf) if len(tasks) - first == 1 else math.inf
    recognizer = loading.load(prepare_model(settings.choice, settings.options.language), seconds)
    openers: list[Callable[[], Recording]] = [lambda: opened]
    openers += [partial(open_recording, task.source, settings.selection) for task in tasks[first + 1 :]]
    began, positions = time.perf_counter(), count()
    with closing(run(recognizer, settings.options, openers)) as steps, ExitStack() as files:
        for index, step in steps:
            task = tasks[first + index]
            if isinstance(step, Begun):
                position = next(positions) if len(tasks) > 1 and None in task.outputs.values() else None
                info = RecordingInfo(recognizer.name, name_of(task.source), settings.selection.split_channels, position)
                label = f"{first + index + 1}/{len(tasks)} " * (len(tasks) > 1) + task.source.name
                outputs = Outputs(task, settings.style, info, files)
                report = _Report(outputs, step.recording, label, settings.options)
            elif isinstance(step, Ended):
                if step.begun:
                    report.close(step, name_of(task.source), settings.overwrite)
                if step.error:
                    yield task, step.error
            else:
                report.note(step)
    _log.debug("transcribed in %.1f s", time.perf_counter() - began)


class _Report:
    """What the user gets to see of one recording."""

    def __init__(self, outputs: Outputs, recording: Recording, label: str, options: Options) -> None:
        self._outputs, self._recording, self._label = outputs, recording, label
        self._sentences = Sentences(recording.channels, options.eou_silence)
        self._gaps: list[Gap] = []
        self._show_progress(recording.start)

    def note(self, event: Event) -> None:
        self._outputs.write(self._sentences.push(event))
        if isinstance(event, Gap):
            self._gaps.append(event)
        elif isinstance(event, Progress):
            self._show_progress(event.time)

    def close(self, ended: Ended, name: str, overwrite: bool) -> None:
        self._outputs.write(self._sentences.finish())
        self._outputs.close(ended.end, ended.error is None, overwrite)
        warn_of_gaps(self._gaps, name)

    def _show_progress(self, position: float) -> None:
        start, duration = self._recording.start, self._recording.duration
        times = [position] if duration is None else [position, start + duration]
        console.show_bar(self._label, position - start, duration, " / ".join(clock(t)[:-2] for t in times))


def _summarise(done: int, skipped: int, failed: Sequence[str]) -> None:
    summary = f"{done} transcribed" + f", {skipped} already done" * bool(skipped)
    if failed and done + skipped + len(failed) > 1:
        names = ", ".join(failed[:_NAMED_FAILURES]) + " and more" * (len(failed) > _NAMED_FAILURES)
        _log.error("%s, %d failed: %s", summary, len(failed), names)
    elif skipped or done > 1:
        _log.info("%s", summary)
