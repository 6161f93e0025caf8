"""From a saved transcript back to the sound of its words."""

import io
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import soundfile

from parakeet_cli.audio.recording import excerpt, open_recording
from parakeet_cli.batch import sources
from parakeet_cli.batch.find import MEDIA
from parakeet_cli.batch.rendering import media_of
from parakeet_cli.errors import InputError
from parakeet_cli.events import Transcript
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE, Floats

_ROOM_SECONDS = 0.2  # around a quote, since word times are rough
_SLACK_SECONDS = 1.0  # by which a header's length may fall short


class SavedRecording:
    """The recording of a transcript that was read from `saved`. Raises if that is missing, or is not what was heard."""

    def __init__(self, saved: Path, transcript: Transcript) -> None:
        self._part, self._path = transcript.part, _path_of(saved, transcript)
        if self._part.get("sides") == "files":
            raise InputError(f"{saved} is of a conversation in several files; use the file of that side itself")
        if sources.changed_roles(saved, sources.sources_at({sources.RECORDING: self._path})):
            raise InputError(f"{self._path} has changed since {saved} was made; transcribe it again")
        with closing(open_recording(self._path, Selection())) as recording:
            length = recording.duration
        if length and max((segment.start for segment in transcript.segments), default=0) > length + _SLACK_SECONDS:
            raise InputError(f"{self._path} is shorter than {saved}, and so not its recording; put the right one there")

    def quote(self, start: float, end: float, channel: int | None) -> bytes:
        """As WAV, with the recording's own rate and channels."""
        selection = self._selection(max(start - _ROOM_SECONDS, 0), end + _ROOM_SECONDS, channel)
        samples, rate = excerpt(self._path, selection)
        soundfile.write(data := io.BytesIO(), np.clip(samples, -1, 1), rate, "PCM_16", format="WAV")
        return data.getvalue()

    def pieces(self, spans: Sequence[tuple[float, float]], channel: int | None) -> list[Floats]:
        """The samples of each, as the models take them. One pass is exact in every format, where seeking is not."""
        places = [(round(start * SAMPLE_RATE), round(end * SAMPLE_RATE)) for start, end in spans]
        parts: list[list[Floats]] = [[np.zeros(0, np.float32)] for _ in spans]
        position = 0
        with closing(
            open_recording(self._path, self._selection(0, max(end for _, end in spans), channel))
        ) as recording:
            for block in recording.mono():
                for own, (first, stop) in zip(parts, places, strict=True):
                    if first < position + len(block) and stop > position:
                        own.append(block[max(first - position, 0) : stop - position].copy())
                position += len(block)
        return list(map(np.concatenate, parts))

    def _selection(self, start: float, end: float, channel: int | None) -> Selection:
        track, only = (value if isinstance(value := self._part.get(key), int) else None for key in ("track", "channel"))
        if self._part.get("sides") == "tracks":
            return Selection(channel, start, end, only)
        return Selection(track, start, end, channel or only)


def _path_of(saved: Path, transcript: Transcript) -> Path:
    """Where the transcript says, or else beside it under its name, as `a.mkv` is for `a.srt` and `a.en.srt`."""
    if (named := media_of(saved, transcript.file)) and os.path.isfile(named):
        return Path(named)
    for stem in (saved.stem, Path(saved.stem).stem):
        for path in sorted(saved.parent.iterdir()):
            if path.stem == stem and path.suffix[1:].lower() in MEDIA:
                return path
    raise InputError(f"cannot find {transcript.file or 'the recording'} for {saved}; put it in the same folder")
