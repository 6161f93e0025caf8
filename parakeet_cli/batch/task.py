"""One task: a recording, transcribed into its outputs. Streams get text as it comes, and files get it whole."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN, name_of
from parakeet_cli.audio.recording import Recording, open_conversation, open_recording
from parakeet_cli.batch import saving
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.transcription import Opener, transcribe_all
from parakeet_cli.errors import OutputError, ParakeetError
from parakeet_cli.events import Mark
from parakeet_cli.formats.style import WHOLE_FORMATS, Style
from parakeet_cli.formats.write import Events, open_writer, write_events
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.options import Options, Selection
from parakeet_cli.textfile import Sink, encoded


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
    def is_awaited(self) -> bool:
        """Whether any of its text can be read before the end."""
        outputs = self.outputs.items()
        return any(kind not in WHOLE_FORMATS and (not path or saving.is_stream(path)) for kind, path in outputs)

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


OnTaskProgress = Callable[[int, float, float | None], object]  # a task's index, and as in `OnProgress`


def run_task(engine: Engine, task: Task, on_progress: OnTaskProgress, position: int = 0) -> TaskResult:
    """Running it twice does no harm. `position` is its place among those that share standard output."""
    parts: list[str | bytes] = []
    (result,) = run_tasks(engine, [task], parts.append, on_progress, first_position=position)
    return replace(result, stdout=b"".join(map(encoded, parts)))


def open_task(task: Task) -> Recording:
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
    on_progress: OnTaskProgress,
    opened: Recording | None = None,
    first_position: int = 0,
) -> Generator[TaskResult, None, None]:
    """Tasks with the same settings, in order. The first one's recording may be `opened` already."""
    rest = iter(tasks)
    if not (begun := list(islice(rest, 1))):
        return
    settings, positions = begun[0].settings, count(first_position)

    def openers() -> Iterator[Opener]:
        yield (lambda: opened) if opened else partial(open_task, begun[0])
        for task in rest:
            begun.append(task)
            yield partial(open_task, task)

    with closing(transcribe_all(engine, settings.options, openers())) as transcriptions:
        for index, transcription in enumerate(transcriptions):
            task, recording, error = begun[index], transcription.recording, transcription.error
            if recording:
                transcription.keeps_text, transcription.on_progress = False, partial(on_progress, index)
                transcription.is_awaited = task.is_awaited
                on_progress(index, 0.0, recording.duration)
                info = _info_of(task, recording, engine.name, next(positions) if settings.shares_stdout else None)
                error = write_outputs(task, transcription, info, stdout)
            yield TaskResult(
                task.source, transcription.marks, _ours(error), notice=recording.notice if recording else None
            )


def _info_of(task: Task, recording: Recording, model: str, position: int | None) -> RecordingInfo:
    split, folder = recording.channels != (None,), task.settings.folder
    speakers = bool(task.settings.options.has_speakers or recording.speakers)
    media = None if task.source == STDIN else str(folder / task.source)
    return RecordingInfo(model, name_of(task.source), split, speakers, position, media=media, folder=str(folder))


def write_outputs(
    task: Task, events: Events, info: RecordingInfo, stdout: Sink, verbatim: Mapping[str, str] | None = None
) -> ParakeetError | None:
    """Save whatever text there is, and say what went wrong. A format that is given `verbatim` needs no writer."""
    settings, writers = task.settings, []
    texts: dict[Path, list[str | bytes]] = {}
    with ExitStack() as streams:
        for kind, relative in task.outputs.items():
            if not (path := relative and settings.folder / relative):
                sink = stdout
            elif saving.is_stream(path):
                sink = streams.enter_context(saving.direct_sink(path))
            else:
                sink = texts.setdefault(path, []).append
            if verbatim and kind in verbatim:
                sink(verbatim[kind])
            else:
                folder = str(path.parent) if path else info.folder
                writers.append(open_writer(kind, sink, settings.style, replace(info, folder=folder)))
        try:
            write_events(events, writers)
        except BaseException as error:
            if not isinstance(error, Exception) and (task.source == STDIN or saving.is_stream(task.source)):
                for writer in writers:  # it was interrupted, and a pipe cannot be read again
                    writer.close(events.end)
                _save_all(texts, False, settings)
            raise
    try:
        _save_all(texts, events.error is None, settings)
    except OutputError as error:
        return error
    return _ours(events.error)


def _save_all(texts: dict[Path, list[str | bytes]], whole: bool, settings: Settings) -> None:
    for path, parts in texts.items():
        saving.save(path, b"".join(map(encoded, parts)), whole, settings.overwrite, settings.skip_existing)


def _ours(error: BaseException | None) -> ParakeetError | None:
    """Any other is a bug, and ends the run."""
    if error is None or isinstance(error, ParakeetError):
        return error
    raise error
