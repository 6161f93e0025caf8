"""Writing a task's outputs. Streams get text as it comes, and files get it whole."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN
from parakeet_cli.batch import saving, sources
from parakeet_cli.batch.pages import with_playback
from parakeet_cli.batch.task import Task, open_task
from parakeet_cli.errors import InputError, OutputError, ParakeetError
from parakeet_cli.formats.write import Events, open_writer, write_events
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.textfile import Sink, encoded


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
    return users_error(events.error)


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


def users_error(error: BaseException | None) -> ParakeetError | None:
    """Any other is a bug, and ends the run."""
    if error is None or isinstance(error, ParakeetError):
        return error
    raise error
