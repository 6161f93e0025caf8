"""What a page plays: its recording, or a copy beside it, as `talk.html.mp4` is beside `talk.html`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from parakeet_cli.atomic import fitted, replacing
from parakeet_cli.audio.recording import open_conversation, open_recording
from parakeet_cli.batch.naming import numbered_names
from parakeet_cli.errors import InputError
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.identity import sha256_of
from parakeet_cli.options import Selection
from parakeet_cli.outputs.records import RECORDING, OutputRecord, read_record, records_locked, write_record
from parakeet_cli.outputs.status import Inputs, Status, status_of

_UNPLAYABLE = "browsers cannot play %s, or seek in it exactly"
_log = logging.getLogger(__name__)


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
        status, record = status_of(path, inputs), read_record(path) or OutputRecord({})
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
    lacking = ", without the picture" * (has_picture and copy.picture is None)
    _log.info(f"{_UNPLAYABLE}, so the page plays %s%s", media[0], path, lacking)
    return replace(info, copy=path.name, has_picture=copy.picture is not None)
