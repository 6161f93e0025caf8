"""Which outputs each input gets, settled before any work."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN
from parakeet_cli.batch import saving
from parakeet_cli.batch.skipping import unfinished
from parakeet_cli.batch.stems import note_owner, stems_of
from parakeet_cli.batch.task import Settings, Task
from parakeet_cli.errors import UsageError
from parakeet_cli.formats.style import FORMATS, WHOLE_FORMATS


def name_outputs(
    given: Sequence[Path],
    sources: Sequence[Path],
    formats: Sequence[str],
    output: str | None,
    defaults: Mapping[Path, str] | None = None,
) -> list[Task]:
    """Without a format, a source gets its default, or txt."""
    formats = list(dict.fromkeys(formats))
    wanted = {source: formats or [(defaults or {}).get(source, "txt")] for source in sources}
    if output is None or output == "-":
        if len(formats) > 1:
            raise UsageError("standard output takes one format; give -o FOLDER for more")
        if len(sources) > 1 and any(kinds[0] in ("srt", "vtt", "ass", "html", "textgrid") for kinds in wanted.values()):
            raise UsageError("subtitles or pages of several files cannot share stdout; give -o FOLDER")
        if formats == ["docx"]:
            raise UsageError("a Word file is no text for stdout; give -o FILE.docx")
        return [Task(source, dict.fromkeys(kinds)) for source, kinds in wanted.items()]
    path = Path(output)
    named_format = path.suffix[1:].lower() in FORMATS
    is_folder = output.endswith(("/", os.sep)) or os.path.isdir(path)
    if is_folder or not (named_format or os.path.exists(path) or (path.suffix and len(sources) == 1)):
        stems = stems_of(given, sources, path)
        return [Task(s, {kind: _in_folder(path / stems[s], kind) for kind in kinds}) for s, kinds in wanted.items()]
    if len(sources) > 1:
        raise UsageError(f"-o {output} is one file, for {len(sources)} inputs; give a folder")
    if len(formats) > 1:
        return [Task(sources[0], {kind: path.with_suffix(_suffix(kind)) for kind in formats})]
    return [Task(sources[0], {formats[0] if formats else format_of(path): path})]


def _in_folder(stem: Path, format: str) -> Path:
    return stem.with_name(saving.fitted(stem.name, _suffix(format)))


def _suffix(format: str) -> str:
    return ".TextGrid" if format == "textgrid" else f".{format}"


def format_of(path: Path) -> str:
    extension = path.suffix[1:].lower() or "txt"
    if extension not in FORMATS:
        raise UsageError(
            f"{path} ends in none of {', '.join(FORMATS)}; use one of them, give --format, or end a folder with /"
        )
    return extension


def still_to_do(tasks: Sequence[Task], settings: Settings, also_read: Sequence[Path]) -> list[Task]:
    """The tasks without the outputs that are done. Raises if any output must not or cannot be written."""
    if settings.overwrite and settings.skip_existing:
        raise UsageError("give --overwrite or --skip-existing, not both")
    if len(tasks) > 1 and None in tasks[0].outputs.values():
        settings = replace(settings, shares_stdout=True)
    inputs = set(map(saving.identity, [*also_read, *(path for task in tasks for path in (task.source, *task.others))]))
    remaining = []
    for task in tasks:
        task = replace(task, settings=settings)
        for path in filter(None, task.outputs.values()):
            saving.refuse_input(path, inputs)
            if not settings.skip_existing:
                saving.refuse_existing(path, settings.overwrite, "--overwrite, or --skip-existing to resume")
        task = unfinished(task) if settings.skip_existing else task
        remaining += [task] if task.outputs else []
    saving.check_writable(path for task in remaining for path in task.outputs.values() if path)
    for task in remaining:
        note_owner(task.source, [path for path in task.outputs.values() if path])
    return remaining


def plan_live(
    format: str | None, output: Path | None, audio: Path | None, inputs: Sequence[Path], overwrite: bool
) -> tuple[str, Path | None]:
    """The format and the output of a live session, once it is clear that both files may be written."""
    output = None if output == STDIN else output
    format = format or (format_of(output) if output else "txt")
    if format == "json":
        raise UsageError("a JSON document is not valid until it ends; use --format jsonl")
    if format in WHOLE_FORMATS:
        raise UsageError(f"{format} is not valid until it ends; use --format jsonl, and then `parakeet render`")
    if audio and (audio.suffix.lower() != ".wav" or saving.is_stream(audio)):
        raise UsageError(f"--save-audio writes a WAV file; give a name that ends in .wav, not {audio}")
    paths = [path for path in (output, audio) if path]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise UsageError("--output and --save-audio name one file; give each its own")
    for path in paths:
        saving.refuse_input(path, set(map(saving.identity, inputs)))
        saving.refuse_existing(path, overwrite)
    saving.check_writable(paths)
    return format, output
