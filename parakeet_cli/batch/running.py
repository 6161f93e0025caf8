"""Running transcription tasks on one engine. Each has a journal, from which a later run can resume."""

import logging
import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path

from parakeet_cli.about import __version__
from parakeet_cli.audio.decode.reader import STDIN, name_of
from parakeet_cli.audio.recording import Recording
from parakeet_cli.batch.task import Task, TaskResult, open_task
from parakeet_cli.batch.writing import expect_user_error, write_outputs
from parakeet_cli.engine.journal import Journal, expire_journals
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.transcription import Opener, Transcription, transcribe_all
from parakeet_cli.errors import ReaderGoneError
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.system.identity import identify
from parakeet_cli.system.textfile import Sink, encoded
from parakeet_cli.units import whole_clock

_log = logging.getLogger(__name__)


# Gets a task's index, and then the arguments of `OnProgress`.
OnTaskProgress = Callable[[int, float, float | None], object]


def run_task(engine: Engine, task: Task, on_progress: OnTaskProgress, position: int = 0) -> TaskResult:
    """Run one task, which is safe to do twice. `position` is its place among those that share standard output."""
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
    """Run tasks that have the same settings, in order. The first one's recording may already be `opened`."""
    rest = iter(tasks)
    if not (begun := list(islice(rest, 1))):
        return
    settings = begun[0].settings
    positions = count(first_position)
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
            task = begun[index]
            recording = transcription.recording
            journal = transcription.journal
            if not recording:
                yield TaskResult(task.source, error=expect_user_error(transcription.error))
                continue
            transcription.keeps_text = False
            transcription.on_progress = partial(on_progress, index)
            transcription.flushes_on_stall = task.is_awaited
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
    """Return the task's journal.

    A pipe cannot be read again, and a streaming model cannot resume, so they have none.
    """
    if not task.inputs.are_files or engine.is_streaming:
        return None
    setup, speaker_model = engine.setup, task.settings.options.speaker_model
    speaker_model_hash = identify(Path(speaker_model)).sha256 if speaker_model else None
    model = engine.name, setup.files, setup.backend, setup.device, setup.precision, speaker_model_hash
    paths = list(map(os.path.abspath, task.inputs.paths))
    return Journal(paths, ascii((__version__, model, task.settings.fingerprint)), task.source)


@contextmanager
def _resumable(task: Task, transcription: Transcription, is_first: bool) -> Iterator[None]:
    """Keep the journal if the task is interrupted, and say how to resume."""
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
