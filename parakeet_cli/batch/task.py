"""One task: a recording, transcribed into its outputs."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path

from parakeet_cli.audio.decode.files import STDIN, name_of
from parakeet_cli.audio.recording import Recording, open_conversation, open_recording
from parakeet_cli.batch.outputs import Outputs
from parakeet_cli.engine.files import Begun, Ended, Opener, transcribe_recordings
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.errors import OutputError, ParakeetError
from parakeet_cli.events import Mark, Progress
from parakeet_cli.options import Options, Selection
from parakeet_cli.output import saving
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo, Sink, encoded


@dataclass(frozen=True)
class Settings:
    """What the tasks of one batch share."""

    options: Options = field(default_factory=Options)
    selection: Selection = field(default_factory=Selection)
    style: Style = field(default_factory=Style)
    overwrite: bool = False
    skip_existing: bool = False
    shares_stdout: bool = False  # several recordings go there, and have to be told apart
    folder: Path = Path()  # where relative paths begin, for a process that runs elsewhere


@dataclass(frozen=True)
class Task:
    source: Path
    outputs: dict[str, Path | None]  # by format; None is standard output
    settings: Settings = field(default_factory=Settings)
    others: tuple[Path, ...] = ()  # read with the source: the other sides of a conversation, or a text to align

    @property
    def is_all_files(self) -> bool:
        """Whether another process can do it."""
        paths = [self.source, *self.others, *self.outputs.values()]
        return all(path and path != STDIN and not saving.is_stream(path) for path in paths)


@dataclass(frozen=True)
class TaskResult:
    source: Path
    marks: tuple[Mark, ...] = ()
    error: ParakeetError | None = None
    stdout: bytes = b""  # from `run_task`, which has none of its own
    notice: str | None = None


OnProgress = Callable[[int, Recording, float], None]  # a task's index, its recording, and the time reached


def run_task(engine: Engine, task: Task, on_progress: OnProgress, position: int = 0) -> TaskResult:
    """Running it twice does no harm. `position` is its place among those that share standard output."""
    parts: list[str | bytes] = []
    (result,) = run_tasks(engine, [task], parts.append, on_progress, first_position=position)
    return replace(result, stdout=b"".join(map(encoded, parts)))


def open_source(task: Task) -> Recording:
    if task.others:
        paths = task.source, *task.others
        return open_conversation(
            [task.settings.folder / p for p in paths], task.settings.selection, list(map(name_of, paths))
        )
    return open_recording(task.settings.folder / task.source, task.settings.selection, name=name_of(task.source))


def run_tasks(
    engine: Engine,
    tasks: Iterable[Task],
    stdout: Sink,
    on_progress: OnProgress,
    opened: Recording | None = None,
    first_position: int = 0,
) -> Generator[TaskResult, None, None]:
    """Tasks with the same settings, in order. The first one's recording may be `opened` already."""
    rest = iter(tasks)
    if not (begun := list(islice(rest, 1))):
        return
    settings, positions = begun[0].settings, count(first_position)

    def openers() -> Iterator[Opener]:
        yield (lambda: opened) if opened else partial(open_source, begun[0])
        for task in rest:
            begun.append(task)
            yield partial(open_source, task)

    outputs: Outputs | None = None
    marks: list[Mark] = []
    with closing(transcribe_recordings(engine, settings.options, openers())) as steps:
        try:
            for index, step in steps:
                task = begun[index]
                if isinstance(step, Begun):
                    recording, position = step.recording, next(positions) if settings.shares_stdout else None
                    outputs = _open_outputs(task, recording, engine.name, position, stdout)
                    on_progress(index, recording, recording.start)
                elif isinstance(step, Ended):
                    notice = recording.notice if outputs else None
                    yield TaskResult(task.source, tuple(marks), finish(outputs, step, settings), notice=notice)
                    outputs, marks = None, []
                elif outputs:
                    outputs.write(step)
                    if isinstance(step, Mark):
                        marks.append(step)
                    elif isinstance(step, Progress):
                        on_progress(index, recording, step.time)
        finally:
            if outputs:
                outputs.abandon()


def _open_outputs(task: Task, recording: Recording, model: str, position: int | None, stdout: Sink) -> Outputs:
    settings, folder = task.settings, task.settings.folder
    split = recording.channels != (None,)
    speakers = bool(settings.options.has_speakers or recording.speakers)
    media = None if task.source == STDIN else str(folder / task.source)
    info = RecordingInfo(model, name_of(task.source), split, speakers, position, media=media, folder=str(folder))
    return Outputs({kind: path and folder / path for kind, path in task.outputs.items()}, stdout, settings.style, info)


def finish(outputs: Outputs | None, ended: Ended, settings: Settings) -> ParakeetError | None:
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
