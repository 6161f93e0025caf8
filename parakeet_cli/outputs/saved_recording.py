"""Reading the audio that a saved transcript was made from."""

import io
import math
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import soundfile

from parakeet_cli.audio.live.pcm import WavWriter
from parakeet_cli.audio.recording import Recording, excerpt, open_conversation, open_recording
from parakeet_cli.errors import temporary_files
from parakeet_cli.events import Transcript
from parakeet_cli.options import Selection
from parakeet_cli.outputs.locating import recordings_of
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

    def open(self, split_channels: bool) -> Recording:
        """Open the whole of the part that was transcribed."""
        selection = self._selection(0, math.inf, None)
        return open_recording(self._source(), replace(selection, split_channels=split_channels))

    def open_channel(self, channel: int | None) -> Recording:
        """Open one side of the part that was transcribed, or the whole if it was not split."""
        return open_recording(self._source(), self._selection(0, math.inf, channel))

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
