"""The tasks of `parakeet align`, each of which aligns a text with a recording or its saved transcript."""

import logging
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from parakeet_cli.align import Transcribed, align, read_text
from parakeet_cli.align.retiming import Retimed
from parakeet_cli.batch.find import files_in, find
from parakeet_cli.batch.rendering import damage_of, media_of
from parakeet_cli.batch.task import Task, TaskResult
from parakeet_cli.batch.writing import write_outputs
from parakeet_cli.errors import InputError, ModelError, ParakeetError, UsageError
from parakeet_cli.events import Transcript
from parakeet_cli.formats.read import read_one_transcript, scripts, subtitles
from parakeet_cli.formats.style import JSON, SUBTITLES
from parakeet_cli.formats.write import Replay
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.system.textfile import Sink
from parakeet_cli.transcript.losses import LossReport

Transcribe = Callable[
    [Task, bool], AbstractContextManager[Transcribed]
]  # the flag asks for the encoder's frames to be kept
_TEXTS = (*scripts.EXTENSIONS, *SUBTITLES)
_NAMED_RUNS = 20
_log = logging.getLogger(__name__)


def pair_up(recordings: Path, texts: Path) -> dict[Path, Path]:
    """Find each recording's text.

    In folders, files with the same name and place are a pair, like `a.mkv` and `a.en.srt`.
    """
    if recordings.suffix.lower() in _TEXTS and not os.path.isdir(recordings):
        raise UsageError(f"{recordings} is a text; give the recording first, and then its text")
    if not os.path.isdir(texts):
        if os.path.isdir(recordings):
            raise UsageError(f"{recordings} is a folder; give a folder of texts too")
        return {recordings: texts}
    root = recordings if os.path.isdir(recordings) else recordings.parent
    try:
        sources = find([recordings])
    except InputError:
        if not (sources := files_in(recordings, JSON[:1])):
            raise
    by_name: dict[Path, list[Path]] = {}
    for text in files_in(texts, _TEXTS):
        name = text.relative_to(texts).with_suffix("")
        for key in {name, name.with_suffix("")}:
            by_name.setdefault(key, []).append(text)
    pairs = {}
    for source in sources:
        name = source.relative_to(root).with_suffix("")
        found = by_name.get(name, [])
        found = [text for text in found if text.stem == name.name] or found
        if len(found) > 1:
            raise UsageError(f"{source} has two texts, {found[0]} and {found[1]}; name the pair, or move one away")
        pairs[source] = found[0] if found else texts / name.parent / f"{name.name}.txt"  # it then fails as missing
    return pairs


def align_tasks(tasks: Sequence[Task], transcribe: Transcribe, stdout: Sink) -> Generator[TaskResult, None, None]:
    """Run the tasks. The text of each is the one path in its `others`."""
    for position, task in enumerate(tasks):
        try:
            yield _align(task, transcribe, stdout, position if task.settings.shares_stdout else None)
        except ModelError:
            raise
        except ParakeetError as error:
            yield TaskResult(task.source, error=error)


def _align(task: Task, transcribe: Transcribe, stdout: Sink, position: int | None) -> TaskResult:
    task = task.with_identities()
    (path,), style = task.others, task.settings.style
    verbatim: dict[str, bytes] = {}
    text = read_text(path)
    is_saved = task.source.suffix.lower() in JSON
    with nullcontext(_saved(task.source)) if is_saved else transcribe(task, text.needs_frames) as transcribed:
        transcript, retimed = align(text, transcribed, style.lines)
    if retimed and isinstance(cues := text.content, subtitles.Subtitles):
        if cues.format in task.outputs and cues.format != "ttml" and not (style.no_names or style.is_on_frames):
            content, encoding = cues.retimed(retimed.times)
            verbatim[cues.format] = content.encode(encoding if task.outputs[cues.format] else "utf-8")
        task = replace(task, settings=replace(task.settings, style=replace(style, lines=True)))
        _report_cues(retimed, cues, path)
    elif isinstance(text.content, list):
        _report_words(transcript, sum(map(len, text.content)), path)
    media = media_of(task, task.source, transcribed.transcript) if is_saved else [task.source]
    info = replace(RecordingInfo.of(transcript), media=str(media[0]) if media else None, position=position)
    info = replace(info, recordings=transcribed.transcript.recordings if is_saved else task.recordings)
    result = write_outputs(task, Replay(transcript, transcribed.damage), info, stdout, media, verbatim)
    return replace(result, losses=LossReport([*transcript.segments, *transcript.gaps]).probable())


def _saved(path: Path) -> Transcribed:
    return Transcribed(read_one_transcript(path), damage=damage_of(path))


def _report_words(transcript: Transcript, count: int, text: Path) -> None:
    words = transcript.words
    missing = [word for word in transcript.words if not word.aligned]
    _log.info("%s: %d of %d words are aligned", text, len(words) - len(missing), len(words))
    if count > len(words):
        _log.warning(
            "%s: the recording has only a part of it, so %d words around that are left out", text, count - len(words)
        )
    if missing:
        unspoken = [segment for segment in transcript.segments if not any(word.aligned for word in segment.words)]
        example = unspoken[0].text[:60] if unspoken else missing[0].text
        cues = f"; {len(unspoken)} whole sentence(s) of them get no cue" if unspoken else ""
        _log.warning("%s: %d word(s) were not spoken, such as %r%s", text, len(missing), example, cues)


def _report_cues(retimed: Retimed, cues: subtitles.Subtitles, text: Path) -> None:
    pairs = enumerate(zip(retimed.times, cues.times, strict=True))
    moves = [new[0] - old[0] for index, (new, old) in pairs if new != old and index not in retimed.unplaced]
    span = " to ".join(dict.fromkeys(f"{move:+.1f} s" for move in (min(moves, default=0), max(moves, default=0))))
    change = f"{len(moves)} moved by {span}" if moves else "the times were right"
    transcribed = retimed.spoken - len(retimed.unmatched) - len(retimed.unplaced)
    _log.info("%s: %d of %d cues match the speech; %s", text, transcribed, retimed.spoken, change)
    if retimed.unmatched and transcribed:
        _log.info(
            "%s: cue(s) %s do not match the speech, and are timed by their neighbours",
            text,
            _numbers(retimed.unmatched),
        )
    if retimed.unplaced:
        _log.warning(
            "%s: cue(s) %s have no place in the recording, and will not be shown", text, _numbers(retimed.unplaced)
        )


def _numbers(indices: Sequence[int]) -> str:
    """Format indices as numbers that count from 1, such as "2, 5-9"."""
    runs = [[index + 1 for _, index in run] for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0])]
    named = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs[:_NAMED_RUNS]]
    return ", ".join(named) + (" and more" if len(runs) > _NAMED_RUNS else "")
