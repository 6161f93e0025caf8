"""The forms in which a program may hand over audio."""

import io
import os
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO, cast

from numpy.typing import ArrayLike

from parakeet_cli.audio.recording import Recording, from_array, open_recording
from parakeet_cli.errors import InputError
from parakeet_cli.options import Selection

Audio = str | os.PathLike[str] | bytes | BinaryIO | ArrayLike | tuple[ArrayLike, int]


def open_audio(audio: Audio, rate: float, selection: Selection) -> Recording:
    if isinstance(audio, str | os.PathLike):
        return open_recording(Path(audio), selection)
    if isinstance(audio, bytes | bytearray | memoryview):
        return open_recording(io.BytesIO(audio), selection)
    if isinstance(audio, io.TextIOBase):
        raise InputError("the file is open as text; open it with mode 'rb'")
    if hasattr(audio, "read"):
        return open_recording(cast(BinaryIO, audio), selection)
    if isinstance(audio, list | tuple) and len(audio) and all(isinstance(side, str | os.PathLike) for side in audio):
        raise InputError("these are several recordings; give them to transcribe_many")
    samples: Any = audio
    if isinstance(audio, tuple) and len(samples) == 2 and hasattr(samples[0], "__len__"):  # from soundfile.read
        samples, rate = samples
    if not isinstance(rate, Real) or not float(rate).is_integer():
        raise InputError(f"the sample rate must be a whole number of Hz, not {rate!r:.40}")
    return from_array(samples, int(rate), selection)
