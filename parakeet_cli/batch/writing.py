"""Writing a task's outputs. Streams get text as it comes, and files get it whole."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from parakeet_cli.atomic import is_stream
from parakeet_cli.batch.pages import with_playback
from parakeet_cli.batch.saving import save_outputs
from parakeet_cli.batch.task import Task, TaskResult
from parakeet_cli.engine.transcription import Transcription
from parakeet_cli.errors import InputError, OutputError, ParakeetError
from parakeet_cli.formats.write import Events, open_writer, write_events
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.textfile import Sink, direct_sink, encoded


def write_outputs(
    task: Task,
    events: Events,
    info: RecordingInfo,
    stdout: Sink,
    media: Sequence[Path] = (),
    verbatim: Mapping[str, bytes] | None = None,
) -> TaskResult:
    """Save whatever text there is. A page plays the `media`. A format that is given `verbatim` needs no writer."""
    settings, writers = task.settings, []
    parts: dict[str, list[str | bytes]] = {}

    def save(is_whole: bool) -> str | None:
        return save_outputs(task, {kind: b"".join(map(encoded, own)) for kind, own in parts.items()}, is_whole)

    if "html" in task.outputs and media:
        page = (name := task.outputs["html"]) and settings.folder / name
        try:
            info = with_playback(info, media, None if page and is_stream(page) else page, settings.overwrite)
        except (InputError, OutputError) as error:
            return TaskResult(task.source, error=error)
    with ExitStack() as streams:
        for kind, relative in task.outputs.items():
            if not (path := relative and settings.folder / relative):
                sink = stdout
            elif is_stream(path):
                sink = streams.enter_context(direct_sink(path))
            else:
                sink = parts.setdefault(kind, []).append
            if verbatim and kind in verbatim:
                sink(verbatim[kind])
            else:
                folder = str(path.parent) if path else str(settings.folder)
                writers.append(open_writer(kind, sink, settings.style, replace(info, folder=folder)))
        try:
            write_events(events, writers)
        except BaseException as error:
            is_interrupted = not isinstance(error, Exception)
            if is_interrupted and isinstance(events, Transcription) and not task.inputs.are_files:
                events.stop()  # a pipe cannot be read again, so its text so far is kept
                write_events(events, writers)
                save(is_whole=False)
            raise
    try:
        notice = save(events.error is None)
    except OutputError as error:
        return TaskResult(task.source, error=error)
    return TaskResult(task.source, error=users_error(events.error), notices=(notice,))


def users_error(error: BaseException | None) -> ParakeetError | None:
    """Return the error if it is a ParakeetError. Re-raise any other, since that is a bug."""
    if error is None or isinstance(error, ParakeetError):
        return error
    raise error
