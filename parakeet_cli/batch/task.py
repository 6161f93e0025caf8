"""One task: a recording, transcribed into its outputs."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

from parakeet_cli.audio.decode.files import name_of
from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.batch.outputs import Outputs
from parakeet_cli.engine.files import Begun, Ended, Opener, transcribe_recordings
from parakeet_cli.engine.recognizer import Recognizer
from parakeet_cli.errors import OutputError, ParakeetError
from parakeet_cli.events import Gap, Progress
from parakeet_cli.options import Options, Selection
from parakeet_cli.output import saving
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo, Sink


@dataclass(frozen=True)
class Settings:
    """What the tasks of one batch share."""

    options: Options = field(default_factory=Options)
    selection: Selection = field(default_factory=Selection)
    style: Style = field(default_factory=Style)
    overwrite: bool = False
    skip_existing: bool = False
    shares_stdout: bool = False  # several recordings go there, and have to be told apart


@dataclass(frozen=True)
class Task:
    source: Path
    outputs: dict[str, Path | None]  # by format; None is standard output
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True)
class TaskResult:
    source: Path
    gaps: tuple[Gap, ...] = ()
    error: ParakeetError | None = None


OnProgress = Callable[[int, Recording, float], None]  # a task's index, its recording, and the time reached


def run_task(recognizer: Recognizer, task: Task) -> TaskResult:
    """A task whose outputs are files. Running it twice does no harm."""
    (result,) = run_tasks(recognizer, [task])
    return result


def run_tasks(
    recognizer: Recognizer,
    tasks: Sequence[Task],
    stdout: Sink | None = None,
    on_progress: OnProgress = lambda index, recording, time: None,
    opened: Recording | None = None,
) -> Generator[TaskResult, None, None]:
    """Tasks with the same settings, in order. The first one's recording may be `opened` already."""
    settings, positions = tasks[0].settings, count()

    def opener(task: Task) -> Opener:
        if opened and task is tasks[0]:
            return lambda: opened
        return partial(open_recording, task.source, settings.selection)

    outputs: Outputs | None = None
    gaps: list[Gap] = []
    with closing(transcribe_recordings(recognizer, settings.options, map(opener, tasks))) as steps:
        try:
            for index, step in steps:
                task = tasks[index]
                if isinstance(step, Begun):
                    recording, position = step.recording, next(positions) if settings.shares_stdout else None
                    split = settings.selection.split_channels
                    info = RecordingInfo(recognizer.name, name_of(task.source), split, position)
                    outputs = Outputs(task.outputs, stdout, settings.style, info)
                    on_progress(index, recording, recording.start)
                elif isinstance(step, Ended):
                    yield TaskResult(task.source, tuple(gaps), _finish(outputs, step, settings))
                    outputs, gaps = None, []
                elif outputs:
                    outputs.write(step)
                    if isinstance(step, Gap):
                        gaps.append(step)
                    elif isinstance(step, Progress):
                        on_progress(index, recording, step.time)
        finally:
            if outputs:
                outputs.abandon()


def _finish(outputs: Outputs | None, ended: Ended, settings: Settings) -> ParakeetError | None:
    """Save whatever text there is, and say what went wrong."""
    if outputs:
        texts = outputs.close(ended.end)
        try:
            for path, text in texts.items():
                saving.save(path, text, ended.error is None, settings.overwrite, settings.skip_existing)
        except OutputError as error:
            return error
    if ended.error is None or isinstance(ended.error, ParakeetError):
        return ended.error
    raise ended.error
