"""Cutting clips from the recordings of saved transcripts."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from parakeet_cli.archive.search import Found
from parakeet_cli.formats.read import read_transcripts
from parakeet_cli.outputs.saved_recording import SavedRecording
from parakeet_cli.outputs.status import check_writable, refuse_existing
from parakeet_cli.system.atomic import remove_leftovers, replacing
from parakeet_cli.system.identity import sha256_of
from parakeet_cli.system.paths import common_folder, fitted, path_below


class Cutter:
    """Writes clips in a copy of the searched tree, named for their times: `week1/monday-12m03.4s-12m09.0s.wav`."""

    def __init__(self, folder: Path, searched: Sequence[Path], overwrite: bool) -> None:
        self._folder, self._overwrite = folder, overwrite
        self._root = common_folder(searched)
        self._recording = lru_cache(maxsize=1)(_recording_of)
        self._clear = cache(remove_leftovers)
        check_writable([folder / "clip.wav"])

    def cut(self, found: Found) -> Path:
        stem = self._folder / path_below(self._root, found.file.with_suffix(""))
        which = (f".{found.recording + 1}" if found.recording else "") + (
            f".channel{found.channel}" if found.channel else ""
        )
        path = stem.with_name(fitted(stem.name, f"{which}-{_time(found.start)}-{_time(found.end)}.wav"))
        recording = self._recording(found.file, found.recording)
        sound = recording.quote(found.start, found.end, found.channel)
        self._clear(path.parent)
        if sha256_of(path) != hashlib.sha256(sound).hexdigest():
            refuse_existing(path, self._overwrite)
            with replacing(path, recording.paths) as file:
                file.write(sound)
        return path


def _recording_of(saved: Path, position: int) -> SavedRecording:
    return SavedRecording(saved, read_transcripts(saved, warn=False)[position])


def _time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes:02}m{tenths / 10:04.1f}s"
