"""Transcribing tasks on one engine, each with a journal from which it can go on."""

import logging
import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN, name_of
from parakeet_cli.audio.recording import Recording
from parakeet_cli.batch.task import Task, TaskResult, open_task
from parakeet_cli.batch.writing import users_error, write_outputs
from parakeet_cli.engine.journal import Journal, expire_journals
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.transcription import Opener, Transcription, transcribe_all
from parakeet_cli.errors import ReaderGoneError
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.identity import identify
from parakeet_cli.textfile import Sink, encoded
from parakeet_cli.units import whole_clock
from parakeet_cli.version import __version__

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
        begun[0] = begun[0].with_identities()
        yield (lambda: opened) if opened else partial(open_task, begun[0])
        for task in rest:
            begun.append(task.with_identities())
            yield partial(open_task, task)

    def journal_for() -> Journal | None:
        return _journal_of(engine, begun[-1])

    with closing(transcribe_all(engine, settings.options, openers(), journal_for=journal_for)) as transcriptions:
        for index, transcription in enumerate(transcriptions):
            task, recording, journal = begun[index], transcription.recording, transcription.journal
            if not recording:
                yield TaskResult(task.source, error=users_error(transcription.error))
                continue
            transcription.keeps_text, transcription.on_progress = False, partial(on_progress, index)
            transcription.is_awaited = task.is_awaited
            on_progress(index, 0.0, recording.duration)
            info = _info_of(task, recording, engine.name, next(positions) if settings.shares_stdout else None)
            with _resumable(task, transcription, is_first=not index):
                result = write_outputs(task, transcription, info, stdout, task.inputs.paths)
            if journal and result.is_worth_retrying:
                journal.keep()
            elif journal:
                journal.delete()
            yield replace(result, losses=transcription.losses.probable(), notices=(recording.notice, *result.notices))


def _journal_of(engine: Engine, task: Task) -> Journal | None:
    """A pipe cannot be read again, and a stepped model carries its state through the whole recording."""
    if not task.inputs.are_files or engine.is_stepped:
        return None
    setup, speaker_model = engine.setup, task.settings.options.speaker_model
    voice_model = identify(Path(speaker_model)).sha256 if speaker_model else None
    model = engine.name, setup.files, setup.backend, setup.device, setup.precision, voice_model
    paths = list(map(os.path.abspath, task.inputs.paths))
    return Journal(paths, ascii((__version__, model, task.settings.fingerprint)), task.source)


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
        can_resume = journal and journal.keep()
        if not isinstance(error, Exception) and transcription.recording:
            length = transcription.recording.duration
            place = whole_clock(transcription.reached)
            place += f" of {whole_clock(transcription.recording.start + length)}" if length else ""
            flag = "" if is_first or task.settings.skip_existing or task.is_awaited else " with `skip_existing`"
            advice = f"; the same command{flag} goes on from there" if can_resume else ""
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
    info = RecordingInfo(model, name_of(task.source), split, speakers, position, media=media)
    return replace(info, part=part | sides, recordings=task.recordings)
