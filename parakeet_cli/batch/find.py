"""The recordings that a list of files and folders stands for."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from parakeet_cli.errors import InputError, reason

MEDIA = frozenset(
    """3g2 3ga 3gp aac ac3 aif aifc aiff amr ape asf au avi awb caf dts dv eac3 flac flv gsm m2ts m4a m4b m4v mka
    mkv mov mp2 mp3 mp4 mpeg mpg mpga mts mxf oga ogg ogv opus rf64 rm sph spx ts vob w64 wav wave weba webm wma
    wmv wv""".split()  # noqa: SIM905
)
_COMPANIONS = frozenset("ass csv docx jpeg jpg json jsonl md nfo pdf png pptx srt tsv txt vtt".split())  # noqa: SIM905
_log = logging.getLogger(__name__)


def find(paths: Sequence[Path]) -> list[Path]:
    """A file counts whatever its name. In a folder, the extension decides. Nothing is listed twice."""
    found: dict[str, Path] = {}
    for path in paths:
        for file in _walk(path) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.abspath(file), file)
    if not found:
        raise InputError(f"no audio or video in {paths[0]}; name a file itself if its extension is unusual")
    return list(found.values())


def _walk(folder: Path) -> list[Path]:
    """A folder that cannot be read is listed as if it were a file, so that it fails like one."""
    files: list[Path] = []
    unknown: list[Path] = []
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
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if (extension := path.suffix[1:].lower()) not in _COMPANIONS:
                is_special = path.is_fifo() or path.is_socket() or path.is_char_device()  # it might never end
                (files if extension in MEDIA and not is_special else unknown).append(path)
    if unknown and files:
        _log.warning(
            "passed over %d file(s) that are not plain audio or video files, such as %s", len(unknown), unknown[0]
        )
    return files
