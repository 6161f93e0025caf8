"""Writing a task's outputs. Streams get their text as it comes, and files get it whole."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from parakeet_cli.audio.recording import open_conversation, open_recording
from parakeet_cli.batch.naming import numbered_names
from parakeet_cli.batch.saving import save_outputs
from parakeet_cli.batch.task import Task, TaskResult
from parakeet_cli.engine.transcription import Transcription
from parakeet_cli.errors import InputError, OutputError, ParakeetError
from parakeet_cli.formats.write import Events, open_writer, write_events
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.options import Selection
from parakeet_cli.outputs.records import RECORDING, OutputRecord, read_record, records_locked, write_record
from parakeet_cli.outputs.status import Inputs, Status, status_of
from parakeet_cli.system.atomic import replacing
from parakeet_cli.system.identity import sha256_of
from parakeet_cli.system.paths import fitted, is_stream
from parakeet_cli.system.textfile import Sink, direct_sink, encoded

_UNPLAYABLE = "browsers cannot play %s, or seek in it exactly"
_log = logging.getLogger(__name__)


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
    return TaskResult(task.source, error=expect_user_error(events.error), notices=(notice,))


def expect_user_error(error: BaseException | None) -> ParakeetError | None:
    """Return the error if it is a ParakeetError. Re-raise any other, since that is a bug."""
    if error is None or isinstance(error, ParakeetError):
        return error
    raise error


def with_playback(info: RecordingInfo, media: Sequence[Path], page: Path | None, overwrite: bool) -> RecordingInfo:
    """Write the copy if one is needed, unless an earlier page has it. A conversation has several `media`."""
    from parakeet_cli.audio import playable

    track = info.part.get("track")
    selection = Selection(track if isinstance(track, int) else None, split_tracks=info.part.get("sides") == "tracks")
    inputs = Inputs(RECORDING, media, "" if selection == Selection() else repr(selection)).identified()
    if not inputs.files:
        return info
    try:
        has_picture, copy = playable.playback_of(media[0], selection.track, len(media) > 1 or selection.split_tracks)
    except InputError:  # the page says so, and takes another
        return info
    if not copy or not page:
        if copy:
            _log.warning(f"{_UNPLAYABLE}; give -o FILE.html to get a copy for them", media[0])
        return replace(info, has_picture=has_picture)
    for name in chain([{"html": page}], numbered_names({"html": page})):
        path = page.with_name(fitted(name["html"].name, f".{copy.extension}"))
        status = status_of(path, inputs)
        record = read_record(path) or OutputRecord({})
        if status is Status.CURRENT and record.part == inputs.part:
            return replace(info, copy=path.name, has_picture=copy.picture is not None)
        is_input = path.exists() and any(map(path.samefile, media))
        if status in (Status.MISSING, Status.OUTDATED) or (overwrite and not is_input):
            break
    sides = partial(open_conversation, media, selection, list(map(str, media)))
    open_sound = sides if len(media) > 1 else partial(open_recording, media[0], selection)
    with replacing(path, media) as file:
        copy = playable.write_copy(media[0], copy, file, open_sound)
    with records_locked(path.parent):
        write_record(path, OutputRecord({RECORDING: list(inputs.files)}, sha256_of(path), part=inputs.part))
    lacking = ", without the picture" if has_picture and copy.picture is None else ""
    _log.info(f"{_UNPLAYABLE}, so the page plays %s%s", media[0], path, lacking)
    return replace(info, copy=path.name, has_picture=copy.picture is not None)
