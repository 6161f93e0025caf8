"""What a page plays: its recording, or a copy beside it, as `talk.html.mp4` is beside `talk.html`."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.batch import saving, sources
from parakeet_cli.errors import InputError
from parakeet_cli.formats.write.writer import RecordingInfo
from parakeet_cli.options import Selection

_PLAYED = "played"  # the recording's role in the copy's note
_log = logging.getLogger(__name__)


def with_playback(
    info: RecordingInfo, page: Path | None, overwrite: bool, open_sides: Callable[[], Recording] | None = None
) -> RecordingInfo:
    """The copy is written now, unless an earlier page has one. `open_sides` gives a conversation of several files."""
    from parakeet_cli.audio import playable

    media, track = Path(info.media or "-"), info.part.get("track")
    if not (made_from := sources.sources_at({_PLAYED: media})):
        return info
    selection = Selection(track if isinstance(track, int) else None, split_tracks=info.part.get("sides") == "tracks")
    try:
        has_picture, copy = playable.playback_of(media, selection.track, bool(open_sides or selection.split_tracks))
    except InputError:  # the page says so, and takes another
        return info
    if not copy or not page:
        if copy:
            _log.warning(
                "browsers cannot play %s, or seek in it exactly; give -o FILE.html to get a copy for them", media
            )
        return replace(info, has_picture=has_picture)
    path, options = page.with_name(saving.fitted(page.name, f".{copy.extension}")), str([selection, bool(open_sides)])
    is_ours = sources.has_role(path, _PLAYED) and os.path.isfile(path)
    if not is_ours or sources.changed_roles(path, made_from) or sources.options_of(path) != options:
        saving.refuse_input(path, {saving.identity(media)})
        saving.refuse_existing(path, overwrite or (is_ours and sources.is_untouched(path)))
        with saving.replacing(path) as file:
            copy = playable.write_copy(media, copy, file, open_sides or partial(open_recording, media, selection))
        sources.note(path, made_from, options)
        lacking = ", without the picture" * (has_picture and copy.picture is None)
        _log.info("browsers cannot play %s, or seek in it exactly, so the page plays %s%s", media, path, lacking)
    return replace(info, copy=path.name, has_picture=copy.picture is not None)
