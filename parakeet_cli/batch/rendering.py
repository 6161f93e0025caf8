"""Tasks that turn saved transcripts into other formats."""

import logging
import os
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from parakeet_cli.audio.decode.reader import STDIN, name_of
from parakeet_cli.batch.task import Task, TaskResult
from parakeet_cli.batch.writing import write_outputs
from parakeet_cli.errors import InputError, ParakeetError
from parakeet_cli.events import Transcript
from parakeet_cli.formats.read import read_transcripts
from parakeet_cli.formats.write import Replay
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.options import Options
from parakeet_cli.outputs.locating import recordings_of
from parakeet_cli.outputs.records import RECORDING, read_record
from parakeet_cli.outputs.status import is_incomplete
from parakeet_cli.system.parallel import usable_cores
from parakeet_cli.system.textfile import Sink
from parakeet_cli.transcript.replacements import Replacements, replaced_in, replacements_for

_log = logging.getLogger(__name__)


class Saved(NamedTuple):
    """One recording's transcript in a file."""

    path: Path
    position: int = 0
    speakers: frozenset[str] = frozenset()
    transcript: Transcript | ParakeetError | None = None  # kept only if the file cannot be read twice
    channels: frozenset[str] = frozenset()


def list_saved(files: Sequence[Path]) -> dict[Path, Saved]:
    """List the transcripts by the name of their outputs. A file with several recordings counts as their folder."""
    listed: dict[Path, Saved] = {}
    texts: dict[Path, int] = {}
    for file in files:
        is_pipe = not os.path.isfile(file)
        try:
            transcripts = read_transcripts(file)
        except ParakeetError as error:
            listed[file] = Saved(file, transcript=error)
            continue
        said = hash(tuple((word.text, word.speaker) for transcript in transcripts for word in transcript.words))
        if file.suffix == ".jsonl" and texts.get(file.with_suffix(".json")) == said:  # the same transcript twice
            continue
        texts[file] = said
        for position, transcript in enumerate(transcripts):
            name = (
                file if len(transcripts) == 1 else file.with_suffix("") / PurePath(transcript.file or "recording").name
            )
            name = name.with_stem(f"{name.stem}.{position + 1}") if name in listed else name
            speakers = frozenset(segment.speaker for segment in transcript.segments if segment.speaker)
            channels = frozenset(str(segment.channel) for segment in transcript.segments if segment.channel)
            listed[name] = Saved(file, position, speakers, transcript if is_pipe else None, channels)
    return listed


def without_pointless(task: Task, saved: Saved, finds_speakers: bool) -> Task:
    """Remove two useless outputs from a task: the file that is being read, and RTTM without speakers."""
    outputs = {
        kind: path
        for kind, path in task.outputs.items()
        if (kind != "rttm" or saved.speakers or finds_speakers)
        and os.path.realpath(path or "") != os.path.realpath(saved.path)
    }
    names = [{kind: path for kind, path in paths.items() if kind in outputs} for paths in task.names if outputs]
    return replace(task, outputs=outputs, names=names)


def render_tasks(
    tasks: Sequence[Task],
    listed: dict[Path, Saved],
    stdout: Sink,
    replacements: Replacements | None,
    speaker_options: Options | None = None,
) -> Generator[TaskResult, None, None]:
    """Write each task's outputs. With `speaker_options`, the speakers are first found in its recording."""
    add_speakers = _speaker_finder(speaker_options) if speaker_options else None
    read = lru_cache(maxsize=1)(lambda path: read_transcripts(path, warn=False))
    have_speakers = bool(add_speakers) or any(saved.speakers for saved in listed.values())
    written = 0
    for task in map(Task.with_identities, tasks):
        saved = listed[task.source]
        settings = task.settings
        try:
            transcript = saved.transcript or read(saved.path)[saved.position]
            if isinstance(transcript, ParakeetError):
                raise transcript
            transcript = add_speakers(saved.path, transcript) if add_speakers else transcript
            has_names = add_speakers or saved.speakers or settings.style.names_channels
            if "rttm" in task.outputs and transcript.segments and not has_names:
                raise InputError(f"{saved.path} has no speakers, which RTTM needs; give `speakers`")
        except ParakeetError as error:
            yield TaskResult(task.source, error=error)
            continue
        transcript = replaced_in(transcript, replacements) if replacements else transcript
        media = task.inputs.paths if task.role == RECORDING else media_of(task, saved.path, transcript)
        info = replace(RecordingInfo.of(transcript), media=str(media[0]) if media else None)
        if settings.shares_stdout:
            info = replace(info, file=info.file or str(saved.path), speakers=have_speakers, position=written)
        written += 1
        yield write_outputs(task, Replay(transcript, damage_of(saved.path)), info, stdout, media)


def _speaker_finder(options: Options) -> Callable[[Path, Transcript], Transcript]:
    from parakeet_cli.engine.diarization import with_speakers
    from parakeet_cli.engine.speakers import SpeakerModels
    from parakeet_cli.outputs.saved_recording import SavedRecording

    models = SpeakerModels(usable_cores())

    def add_speakers(saved: Path, transcript: Transcript) -> Transcript:
        if transcript.part.get("sides"):  # each speaker had a microphone, which tells them apart for certain
            return transcript
        has_channels = any(segment.channel for segment in transcript.segments)
        return with_speakers(transcript, SavedRecording(saved, transcript).open(has_channels), models, options)

    return add_speakers


def render_missing(task: Task, saved: Path, stdout: Sink) -> TaskResult:
    """Make a recording's outputs from its saved JSON. Tidying that the JSON already has is not applied again."""
    settings = task.settings
    record = read_record(saved)
    replacements = replacements_for(settings.options.replacements, settings.options.spoken_punctuation)
    if record and record.options == settings.fingerprint:
        plain = replace(settings.style, clean=False, digits=False, digits_from=None, rename={})
        task, replacements = replace(task, settings=replace(settings, style=plain)), None
    listed = next(iter(list_saved([saved]).values()))
    (result,) = render_tasks([task], {task.source: listed}, stdout, replacements)
    if settings.options.has_speakers and not listed.speakers and not result.error:
        return replace(result, notices=(*result.notices, f"{saved} has no speakers; `render --speakers` adds them"))
    return result


def damage_of(saved: Path) -> InputError | None:
    if not is_incomplete(saved):
        return None
    return InputError(f"{saved} is the text of a damaged recording; transcribe a whole copy for the rest")


def media_of(task: Task, saved: Path, transcript: Transcript) -> list[Path]:
    """Find what the task's page is to play. If that is not here, name a place where it may yet be put."""
    if "html" not in task.outputs:
        return []
    try:
        return recordings_of(saved, transcript)
    except InputError as error:
        if not transcript.file or transcript.file == name_of(STDIN):
            return []
        _log.warning("the page has no recording to play: %s", error)
        places = Path(transcript.file), saved.parent / PurePath(transcript.file).name
        return [place for place in places if not os.path.exists(place)][:1]
