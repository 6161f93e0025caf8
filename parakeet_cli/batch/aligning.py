"""Tasks that put a text on the clock of a recording, or of its saved transcript."""

import logging
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from parakeet_cli.align.clock import Fit, fit_clock
from parakeet_cli.align.script import align_script
from parakeet_cli.batch.find import JSON, files_in, find
from parakeet_cli.batch.outputs import Outputs
from parakeet_cli.batch.rendering import damage_of, media_of
from parakeet_cli.batch.task import Task, TaskResult, finish
from parakeet_cli.engine.aligning import Heard
from parakeet_cli.engine.files import Ended
from parakeet_cli.errors import InputError, ModelError, ParakeetError, UsageError
from parakeet_cli.events import Transcript
from parakeet_cli.output.reading import read_transcripts, scripts, subtitles
from parakeet_cli.output.writer import RecordingInfo, Sink
from parakeet_cli.transcript.segments import events_of

Hear = Callable[[Task, bool], AbstractContextManager[Heard]]  # the flag says whether words will be forced
_TEXTS = (*scripts.EXTENSIONS, *subtitles.EXTENSIONS)
_log = logging.getLogger(__name__)


def pair_up(recordings: Path, texts: Path) -> dict[Path, Path]:
    """Each recording's text. In folders, the same name and place make a pair, as `a.mkv` and `a.en.srt` do."""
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


def align_tasks(tasks: Sequence[Task], hear: Hear, stdout: Sink) -> Generator[TaskResult, None, None]:
    """A task's text is its one other input."""
    for position, task in enumerate(tasks):
        try:
            yield _align(task, hear, stdout, position if task.settings.shares_stdout else None)
        except ModelError:
            raise
        except ParakeetError as error:
            yield TaskResult(task.source, error=error)


def _align(task: Task, hear: Hear, stdout: Sink, position: int | None) -> TaskResult:
    (text,), style, verbatim = task.others, task.settings.style, {}
    cues = subtitles.read_subtitles(text) if subtitles.is_subtitles(text) else None
    script = [] if cues else scripts.read_script(text)
    is_saved = task.source.suffix.lower() in JSON
    with nullcontext(_saved(task.source)) if is_saved else hear(task, not cues) as heard:
        if cues:
            transcript, fit = retimed(cues, heard.transcript, str(text))
            style, verbatim = replace(style, lines=True), {cues.format: cues.retimed(fit.times)}
            _log.info("%s: %s", text, _described(fit, len(cues.cues)))
        else:
            transcript = align_script(script, heard.transcript, str(text), style.lines, heard.forcer)
            _report_words(transcript, text)
    media = media_of(task.source, transcript.file) if is_saved else str(task.source)
    outputs = Outputs(
        task.outputs, stdout, style, replace(RecordingInfo.of(transcript), media=media, position=position), verbatim
    )
    for event in events_of(transcript):
        outputs.write(event)
    error = finish(outputs, Ended(transcript.duration, heard.damage), task.settings)
    return TaskResult(task.source, transcript.gaps, error)


def retimed(cues: subtitles.Subtitles, heard: Transcript, name: str) -> tuple[Transcript, Fit]:
    fit = fit_clock([cue[:3] for cue in cues.cues], heard)
    if not fit.belongs:
        raise InputError(
            f"neither the words nor the pauses of {name} fit, so it does not belong to this recording; check the pair"
        )
    return replace(heard, segments=cues.transcript(fit.times).segments, gaps=(), overlaps=()), fit


def _saved(path: Path) -> Heard:
    transcript, *others = read_transcripts(path)
    if others:
        raise InputError(f"{path} holds several recordings; part them with `parakeet render -f json -o FOLDER`")
    return Heard(transcript, damage=damage_of(path))


def _report_words(transcript: Transcript, text: Path) -> None:
    words, missing = transcript.words, [word for word in transcript.words if not word.aligned]
    _log.info("%s: %d of %d words are aligned", text, len(words) - len(missing), len(words))
    if missing:
        unspoken = [segment for segment in transcript.segments if not any(word.aligned for word in segment.words)]
        example = unspoken[0].text[:60] if unspoken else missing[0].text
        cues = f"; {len(unspoken)} whole sentence(s) of them get no cue" if unspoken else ""
        _log.warning("%s: %d word(s) were not spoken, such as %r%s", text, len(missing), example, cues)


def _described(fit: Fit, count: int) -> str:
    moves = ", then ".join(f"{offset:+.2f} s" for offset in fit.offsets)
    change = f"moved by {moves}" + f", at {fit.ratio:.4f} times their length" * (fit.ratio != 1)
    change = change if any(fit.offsets) or fit.ratio != 1 else "the times were right"
    return f"{fit.matched} of {count} cues have words that were heard; {change}"
