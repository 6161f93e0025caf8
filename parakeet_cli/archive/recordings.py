"""Finding the recording of a saved transcript, and cutting clips from it."""

import hashlib
import io
import tempfile
from collections.abc import Sequence
from contextlib import closing
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import soundfile

from parakeet_cli.archive.search import Found
from parakeet_cli.audio.live.pcm import WavWriter
from parakeet_cli.audio.recording import excerpt, open_conversation, open_recording
from parakeet_cli.errors import temporary_files
from parakeet_cli.events import Transcript
from parakeet_cli.formats.read import read_transcripts
from parakeet_cli.options import Selection
from parakeet_cli.outputs.locating import recordings_of
from parakeet_cli.outputs.status import check_writable, refuse_existing
from parakeet_cli.system.atomic import remove_leftovers, replacing
from parakeet_cli.system.identity import sha256_of
from parakeet_cli.system.paths import common_folder, fitted, path_below
from parakeet_cli.units import SAMPLE_RATE, Floats

_ROOM_SECONDS = 0.2  # around a quote, since word times are rough


class SavedRecording:
    """The recording of a transcript that was read from `saved`. Raises if that is missing, or has changed."""

    def __init__(self, saved: Path, transcript: Transcript) -> None:
        self.paths = recordings_of(saved, transcript)
        self._sides = transcript.part.get("sides")
        numbers = (transcript.part.get(key) for key in ("track", "channel"))
        self._track, self._channel = (number if isinstance(number, int) else None for number in numbers)

    def quote(self, start: float, end: float, channel: int | None) -> bytes:
        """Return a stretch as WAV, with the recording's own rate and channels."""
        selection = self._selection(max(start - _ROOM_SECONDS, 0), end + _ROOM_SECONDS, channel)
        samples, rate = excerpt(self._source(), selection, str(self.paths[0]))
        soundfile.write(data := io.BytesIO(), np.clip(samples, -1, 1), rate, "PCM_16", format="WAV")
        return data.getvalue()

    def pieces(self, spans: Sequence[tuple[float, float]], channel: int | None) -> list[Floats]:
        """Return the samples of each span at 16 kHz. One pass is exact in every format, where seeking is not."""
        places = [(round(start * SAMPLE_RATE), round(end * SAMPLE_RATE)) for start, end in spans]
        parts: list[list[Floats]] = [[np.zeros(0, np.float32)] for _ in spans]
        position = 0
        selection = self._selection(0, max(end for _, end in spans), channel)
        with closing(open_recording(self._source(), selection)) as recording:
            for block in recording.mono():
                for own, (first, stop) in zip(parts, places, strict=True):
                    if first < position + len(block) and stop > position:
                        own.append(block[max(first - position, 0) : stop - position].copy())
                position += len(block)
        return list(map(np.concatenate, parts))

    def _source(self) -> Path | BinaryIO:
        if len(self.paths) == 1:
            return self.paths[0]
        self._lined_up.seek(0)
        return self._lined_up

    @cached_property
    def _lined_up(self) -> BinaryIO:
        """Write a conversation's sides as the channels of one WAV, lined up as they were for its transcript."""
        selection = Selection(self._track, channel=self._channel)
        with closing(open_conversation(self.paths, selection, list(map(str, self.paths)))) as sides, temporary_files():
            file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            borrowed = open(file.fileno(), "wb", closefd=False)  # noqa: SIM115
            with closing(WavWriter(borrowed, Path(tempfile.gettempdir()), len(self.paths))) as writer:
                for block in sides.blocks:
                    if isinstance(block, np.ndarray):
                        writer.write(block)
        return cast(BinaryIO, file)

    def _selection(self, start: float, end: float, channel: int | None) -> Selection:
        if len(self.paths) > 1:
            return Selection(None, start, end, channel)
        if self._sides == "tracks":
            return Selection(channel, start, end, self._channel)
        return Selection(self._track, start, end, channel or self._channel)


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
