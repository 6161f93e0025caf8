"""Finding the recordings or transcripts in a list of files and folders."""

import logging
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from parakeet_cli.errors import InputError, reason
from parakeet_cli.formats.style import JSON, MEDIA, SUBTITLES
from parakeet_cli.system.paths import is_hidden, is_stream

_COMPANIONS = "ass csv docx html jpeg jpg json jsonl md nfo pdf png pptx rttm srt textgrid tsv ttml txt vtt".split()  # noqa: SIM905
# Where a NAS, Windows or macOS keeps deleted files, snapshots and previews.
_SYSTEM_FOLDERS = {
    *("#recycle", "#snapshot", "@eadir", "@recycle", "@recently-snapshot", "@sharebin", "~snapshot", "lost+found"),
    *("$recycle.bin", "recycler", "system volume information", "__macosx", "network trash folder", "temporary items"),
}
_log = logging.getLogger(__name__)


def find_transcripts(paths: Sequence[Path]) -> list[Path]:
    """List saved transcripts. A folder's subtitles count only if it has no JSON, from which they may have been made."""
    found: list[Path] = []
    for path in paths:
        found += (files_in(path, JSON) or files_in(path, SUBTITLES)) if os.path.isdir(path) else [path]
    if not found:
        raise InputError(f"no JSON transcripts or subtitles in {paths[0]}; make them with `transcribe -f json`")
    return list({os.path.abspath(file): file for file in found}.values())


def files_in(folder: Path, extensions: Collection[str]) -> list[Path]:
    """List the files below a folder that have these extensions, without Word's lock files."""
    files = (path for path in _walk(folder) if path.suffix.lower() in extensions)
    return [path for path in files if not is_stream(path) and not path.name.startswith("~$")]


def find(paths: Sequence[Path]) -> list[Path]:
    """List the recordings, each once. A file that is named always counts, and in a folder the extension decides."""
    found: dict[str, Path] = {}
    for path in paths:
        files, unknown = recordings_in(path) if os.path.isdir(path) else ([path], [])
        warn_of_unknown(unknown if files else [])
        for file in files:
            found.setdefault(os.path.abspath(file), file)
    if not found:
        raise InputError(f"no audio or video in {paths[0]}; name a file itself if its extension is unusual")
    return list(found.values())


def warn_of_unknown(files: Sequence[Path]) -> None:
    if files:
        _log.warning("passed over %d file(s) that are not plain audio or video files, such as %s", len(files), files[0])


def recordings_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return a folder's recordings, and also the files that are neither recordings nor their usual companions."""
    files: list[Path] = []
    unknown: list[Path] = []
    for path in _walk(folder):
        is_pages_copy = path.stem.endswith(".html")
        if (extension := path.suffix[1:].lower()) not in _COMPANIONS and not is_pages_copy:
            is_wanted = os.path.isdir(path) or (extension in MEDIA and not is_stream(path))
            (files if is_wanted else unknown).append(path)
    return files, unknown


def _walk(folder: Path) -> list[Path]:
    """List the files that are not hidden. A folder that cannot be read is listed too, so that it fails like a file."""
    files: list[Path] = []
    seen = set()

    def add_unreadable(error: OSError) -> None:
        _log.debug("cannot list %s (%s)", error.filename, reason(error))
        files.append(Path(error.filename))

    for parent, folders, names in os.walk(folder, onerror=add_unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(
            name for name in folders if not is_hidden(Path(parent, name)) and name.lower() not in _SYSTEM_FOLDERS
        )
        files += [path for name in sorted(names) if not is_hidden(path := Path(parent, name))]
    return files
