"""One task: a recording, transcribed into its outputs. Streams get text as it comes, and files get it whole."""

import logging
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN, name_of
from parakeet_cli.audio.recording import Recording, open_conversation, open_recording
from parakeet_cli.batch import saving, sources
from parakeet_cli.batch.pages import with_playback
from parakeet_cli.engine.journal import Journal, digest_of, expire_journals
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.transcription import Opener, Transcription, transcribe_all
from parakeet_cli.errors import InputError, ModelError, OutputError, ParakeetError, ReaderGoneError
from parakeet_cli.events import Mark
from parakeet_cli.formats.style import WHOLE_FORMATS, Style
from parakeet_cli.formats.write import Events, open_writer, write_events
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.options import Options, Selection
from parakeet_cli.textfile import Sink, encoded
from parakeet_cli.units import whole_clock
from parakeet_cli.version import __version__

_JOURNAL_SECONDS = 20  # a shorter recording is done again in less time than the model takes to load
_log = logging.getLogger(__name__)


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

    @property
    def fingerprint(self) -> str:
        """Of all that shapes the words of a saved transcript."""
        return digest_of(self.options, self.selection, self.style.clean, self.style.digits, self.style.rename)


@dataclass(frozen=True)
class Task:
    source: Path
    outputs: dict[str, Path | None]  # by format; None is standard output
    settings: Settings = field(default_factory=Settings)
    others: tuple[Path, ...] = ()  # read with the source: the other sides of a conversation, or a text to align
    made_from: sources.Sources = field(default_factory=dict)  # as they were when the task was planned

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
    losses: tuple[Mark, ...] = ()  # the probable ones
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

    expire_journals()

    def openers() -> Iterator[Opener]:
        yield (lambda: opened) if opened else partial(open_task, begun[0])
        for task in rest:
            begun.append(task)
            yield partial(open_task, task)

    def journal_for(recording: Recording) -> Journal | None:
        return _journal_of(engine, begun[-1], recording)

    with closing(transcribe_all(engine, settings.options, openers(), journal_for=journal_for)) as transcriptions:
        for index, transcription in enumerate(transcriptions):
            task, recording, error = begun[index], transcription.recording, transcription.error
            if recording:
                transcription.keeps_text, transcription.on_progress = False, partial(on_progress, index)
                transcription.is_awaited = task.is_awaited
                on_progress(index, 0.0, recording.duration)
                info = _info_of(task, recording, engine.name, next(positions) if settings.shares_stdout else None)
                with _resumable(task, transcription, is_first=not index):
                    error = write_outputs(task, transcription, info, stdout)
                if transcription.journal and not isinstance(error, OutputError | ModelError):
                    transcription.journal.delete()
            yield TaskResult(
                task.source,
                transcription.losses.probable(),
                _ours(error),
                notice=recording.notice if recording else None,
            )


def _journal_of(engine: Engine, task: Task, recording: Recording) -> Journal | None:
    """A pipe cannot be read again, and a stepped model carries its state through the whole recording."""
    if not task.made_from or engine.is_stepped or (recording.duration or _JOURNAL_SECONDS) < _JOURNAL_SECONDS:
        return None
    setup, voice_model = engine.setup, sources.sources_at({"": Path(task.settings.options.speaker_model or "")})
    model = engine.name, setup.files, setup.backend, setup.device, setup.precision, voice_model
    paths = [source.path for source in task.made_from.values()]
    return Journal(ascii((__version__, model, paths, task.settings.fingerprint)), task.source)


@contextmanager
def _resumable(task: Task, transcription: Transcription, is_first: bool) -> Iterator[None]:
    journal = transcription.journal
    try:
        yield
    except ReaderGoneError:  # nobody wants the rest
        if journal:
            journal.delete()
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and transcription.recording:
            length = transcription.recording.duration
            place = whole_clock(transcription.reached)
            place += f" of {whole_clock(transcription.recording.start + length)}" if length else ""
            flag = "" if is_first or task.settings.skip_existing or task.is_awaited else " with `skip_existing`"
            advice = f"; the same command{flag} goes on from there" if journal and journal.is_kept else ""
            _log.info("%s: stopped at %s%s", name_of(task.source), place, advice)
        raise


def _info_of(task: Task, recording: Recording, model: str, position: int | None) -> RecordingInfo:
    split, folder = recording.channels != (None,), task.settings.folder
    speakers = bool(task.settings.options.has_speakers or recording.speakers)
    media = None if task.source == STDIN else str(folder / task.source)
    selection = task.settings.selection
    track = recording.track if len(recording.tracks) > 1 else None
    part = {"track": track, "channel": selection.channel, "end": selection.end < math.inf and selection.end}
    part = {name: value for name, value in part.items() if value}
    sides = {"sides": "files" if task.others else "tracks"} if recording.speakers else {}
    name = name_of(task.source)
    return RecordingInfo(model, name, split, speakers, position, media=media, folder=str(folder), part=part | sides)


def write_outputs(
    task: Task, events: Events, info: RecordingInfo, stdout: Sink, verbatim: Mapping[str, bytes] | None = None
) -> ParakeetError | None:
    """Save whatever text there is, and say what went wrong. A format that is given `verbatim` needs no writer."""
    settings, writers = task.settings, []
    texts: dict[Path, list[str | bytes]] = {}
    if "html" in task.outputs:
        page = (name := task.outputs["html"]) and settings.folder / name
        open_sides = partial(open_task, task) if sources.RECORDING in task.made_from and task.others else None
        try:
            info = with_playback(
                info, None if page and saving.is_stream(page) else page, settings.overwrite, open_sides
            )
        except (InputError, OutputError) as error:
            return error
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
                _save_all(task, texts, False)
            raise
    try:
        _save_all(task, texts, events.error is None)
    except OutputError as error:
        return error
    return _ours(events.error)


def _save_all(task: Task, texts: dict[Path, list[str | bytes]], whole: bool) -> None:
    """The JSON comes first, since the others are out of date once it has been corrected."""
    settings, made_from = task.settings, task.made_from
    saved = (relative := task.outputs.get("json")) and settings.folder / relative
    for path in sorted(texts, key=lambda path: path != saved):
        data = b"".join(map(encoded, texts[path]))
        is_stale = settings.skip_existing and sources.changed_roles(path, made_from) and sources.is_untouched(path)
        if saving.save(path, data, whole, settings.overwrite or bool(is_stale), settings.skip_existing):
            sources.note(path, made_from, settings.fingerprint)
            if path == saved and sources.RECORDING in made_from:
                made_from = {**made_from, **sources.sources_at({sources.TRANSCRIPT: path})}


def _ours(error: BaseException | None) -> ParakeetError | None:
    """Any other is a bug, and ends the run."""
    if error is None or isinstance(error, ParakeetError):
        return error
    raise error
