"""Writing a task's outputs. Streams get their text as it comes, and files get it whole."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from parakeet_cli.audio.recording import open_conversation, open_recording
from parakeet_cli.batch.naming import numbered_names
from parakeet_cli.batch.saving import Content, save_outputs
from parakeet_cli.batch.task import Task, TaskResult
from parakeet_cli.engine.transcription import Transcription
from parakeet_cli.errors import InputError, OutputError, ParakeetError
from parakeet_cli.events import Picture
from parakeet_cli.formats.style import SUBTITLE_FORMATS, VIDEO_FORMATS
from parakeet_cli.formats.write import Events, open_writer, write_events
from parakeet_cli.formats.write.subtitles import CueWriter, TrackWriter
from parakeet_cli.formats.write.writer import Editor, RecordingInfo
from parakeet_cli.options import Selection
from parakeet_cli.outputs.records import RECORDING, OutputRecord, read_record, records_locked, write_record
from parakeet_cli.outputs.status import Inputs, Status, status_of
from parakeet_cli.system.atomic import replacing
from parakeet_cli.system.identity import sha256_of
from parakeet_cli.system.paths import fitted, is_stream
from parakeet_cli.system.textfile import Sink, direct_sink, encoded
from parakeet_cli.text.languages import NAMES, language_code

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
    settings, editors = task.settings, dict[str, Editor]()
    parts: dict[str, list[str | bytes]] = {}

    def save(is_whole: bool) -> str | None:
        contents: dict[str, Content] = {kind: b"".join(map(encoded, own)) for kind, own in parts.items()}
        return save_outputs(task, contents | (_videos(task, editors) if is_whole else {}), is_whole)

    try:
        if "html" in task.outputs and media:
            page = (name := task.outputs["html"]) and settings.folder / name
            info = with_playback(info, media, None if page and is_stream(page) else page, settings.overwrite)
        info = replace(
            info, picture=_picture_for(task), language=language_code(settings.options.language, tuple(NAMES))
        )
    except (InputError, OutputError) as error:
        return TaskResult(task.source, error=error)
    with ExitStack() as streams:
        for kind, relative in task.outputs.items():
            if not (path := relative and settings.folder / relative) or kind in VIDEO_FORMATS:
                sink = stdout
            elif is_stream(path):
                sink = streams.enter_context(direct_sink(path))
            else:
                sink = parts.setdefault(kind, []).append
            if verbatim and kind in verbatim:
                sink(verbatim[kind])
            else:
                folder = str(path.parent) if path else str(settings.folder)
                editors[kind] = open_writer(kind, sink, settings.style, replace(info, folder=folder))
        try:
            write_events(events, list(editors.values()))
        except BaseException as error:
            is_interrupted = not isinstance(error, Exception)
            if is_interrupted and isinstance(events, Transcription) and not task.inputs.are_files:
                events.stop()  # a pipe cannot be read again, so its text so far is kept
                write_events(events, list(editors.values()))
                save(is_whole=False)
            raise
    try:
        notice = save(events.error is None)
    except (InputError, OutputError) as error:
        return TaskResult(task.source, error=error)
    notices = notice, *_notices_of_cues(task, editors, info, is_whole=events.error is None)
    return TaskResult(task.source, error=expect_user_error(events.error), notices=notices)


def _picture_for(task: Task) -> Picture | None:
    """Read the video's frame rate and shot changes, if the task's subtitles are timed by them."""
    style = task.settings.style
    has_cues = not task.outputs.keys().isdisjoint([*SUBTITLE_FORMATS.values(), *VIDEO_FORMATS])
    if not (has_cues and style.is_on_frames and task.video):
        return None
    from parakeet_cli.video.picture import picture_of

    return picture_of(task.video, with_shots=bool(style.shot_seconds))


def _videos(task: Task, editors: Mapping[str, Editor]) -> dict[str, Content]:
    videos: dict[str, Content] = {}
    for kind, editor in editors.items():
        if isinstance(editor.writer, TrackWriter) and task.video:
            from parakeet_cli.video.muxing import write_subtitled

            videos[kind] = partial(write_subtitled, task.video, kind, editor.writer.track)
    return videos


def _notices_of_cues(task: Task, editors: Mapping[str, Editor], info: RecordingInfo, is_whole: bool) -> Iterator[str]:
    writers = [editor.writer for editor in editors.values() if isinstance(editor.writer, CueWriter)]
    if not writers:
        return
    if not is_whole and isinstance(writers[0], TrackWriter):
        yield "no video is written of a text that is not whole; write an .srt file, and add it with `render --video`"
        return
    if task.settings.style.is_on_frames and not (info.picture or task.settings.style.fps):
        fix = "`fps`" if task.role == RECORDING else "`video` or `fps`"
        yield f"no frame rate is known, so the cues are not on frames; give {fix}"
    worst = max(writers, key=lambda writer: writer.misfits)
    if worst.misfits:
        yield f"{worst.misfits} of {worst.count} cues could not be made to fit the limits; `render --check` lists them"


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
