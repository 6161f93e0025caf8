"""The recordings that a list of files and folders stands for."""

import logging
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from parakeet_cli.audio.decode import headerless
from parakeet_cli.errors import InputError, reason
from parakeet_cli.formats.style import SUBTITLE_FORMATS

MEDIA = frozenset(
    """3g2 3ga 3gp aac ac3 aif aifc aiff amr ape asf au avi awb caf dts dv eac3 flac flv gsm m2ts m4a m4b m4v mka
    mkv mov mp2 mp3 mp4 mpeg mpg mpga mts mxf oga ogg ogv opus rf64 rm sph spx ts vob w64 wav wave weba webm wma
    wmv wv""".split()  # noqa: SIM905
).union(headerless.EXTENSIONS)
JSON = (".json", ".jsonl")
SUBTITLES = tuple(SUBTITLE_FORMATS)
_COMPANIONS = "ass csv docx html jpeg jpg json jsonl md nfo pdf png pptx rttm srt textgrid tsv txt vtt".split()  # noqa: SIM905
_log = logging.getLogger(__name__)


def find_transcripts(paths: Sequence[Path]) -> list[Path]:
    """In a folder, subtitles count only if there is no JSON, from which they may have been made."""
    found: list[Path] = []
    for path in paths:
        found += (files_in(path, JSON) or files_in(path, SUBTITLES)) if os.path.isdir(path) else [path]
    if not found:
        raise InputError(f"no JSON transcripts or subtitles in {paths[0]}; make them with `transcribe -f json`")
    return list({os.path.abspath(file): file for file in found}.values())


def files_in(folder: Path, extensions: Collection[str]) -> list[Path]:
    """Word's own lock files begin with ~$."""
    files = (path for path in _walk(folder) if path.suffix.lower() in extensions)
    return [path for path in files if not _is_special(path) and not path.name.startswith("~$")]


def find(paths: Sequence[Path]) -> list[Path]:
    """A file counts whatever its name. In a folder, the extension decides. Nothing is listed twice."""
    found: dict[str, Path] = {}
    for path in paths:
        files, unknown = recordings_in(path) if os.path.isdir(path) else ([path], [])
        if unknown and files:
            _log.warning(
                "passed over %d file(s) that are not plain audio or video files, such as %s", len(unknown), unknown[0]
            )
        for file in files:
            found.setdefault(os.path.abspath(file), file)
    if not found:
        raise InputError(f"no audio or video in {paths[0]}; name a file itself if its extension is unusual")
    return list(found.values())


def recordings_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """And the files that are neither recordings nor what is usually kept beside them."""
    files: list[Path] = []
    unknown: list[Path] = []
    for path in _walk(folder):
        is_pages_copy = path.stem.endswith(".html")
        if (extension := path.suffix[1:].lower()) not in _COMPANIONS and not is_pages_copy:
            is_wanted = os.path.isdir(path) or (extension in MEDIA and not _is_special(path))
            (files if is_wanted else unknown).append(path)
    return files, unknown


def _is_special(path: Path) -> bool:
    """It might never end."""
    return os.path.exists(path) and not os.path.isfile(path)


def _walk(folder: Path) -> list[Path]:
    """The files that are not hidden. A folder that cannot be read is listed too, so that it fails like a file."""
    files: list[Path] = []
    seen = set()

    def note(error: OSError) -> None:
        _log.debug("cannot list %s (%s)", error.filename, reason(error))
        files.append(Path(error.filename))

    for parent, folders, names in os.walk(folder, onerror=note, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return files
