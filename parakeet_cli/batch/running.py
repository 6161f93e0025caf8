"""Transcribing tasks on one engine, each with a journal from which it can go on."""

import logging
import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN, name_of
from parakeet_cli.audio.recording import Recording
from parakeet_cli.batch import sources
from parakeet_cli.batch.outputs import users_error, write_outputs
from parakeet_cli.batch.task import Task, TaskResult, open_task
from parakeet_cli.engine.journal import Journal, expire_journals
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.transcription import Opener, Transcription, transcribe_all
from parakeet_cli.errors import ModelError, OutputError, ReaderGoneError
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.textfile import Sink, encoded
from parakeet_cli.units import whole_clock
from parakeet_cli.version import __version__

_JOURNAL_SECONDS = 20  # a shorter recording is done again in less time than the model takes to load
_log = logging.getLogger(__name__)


OnTaskProgress = Callable[[int, float, float | None], object]  # a task's index, and as in `OnProgress`


def run_task(engine: Engine, task: Task, on_progress: OnTaskProgress, position: int = 0) -> TaskResult:
    """Running it twice does no harm. `position` is its place among those that share standard output."""
    parts: list[str | bytes] = []
    (result,) = run_tasks(engine, [task], parts.append, on_progress, first_position=position)
    return replace(result, stdout=b"".join(map(encoded, parts)))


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
                users_error(error),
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
