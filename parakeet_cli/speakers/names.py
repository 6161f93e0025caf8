"""What each speaker is called: a known voice's name, or a number in order of first speech."""

import io
from collections.abc import Hashable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.errors import InputError
from parakeet_cli.models.interface import VoiceModel
from parakeet_cli.options import Clip, Selection
from parakeet_cli.speakers.clusters import unit
from parakeet_cli.speakers.pieces import PIECE_SECONDS
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Floats

_KNOWN = 0.60  # the cosine from which a speaker is a known voice; strangers stay well under it
_CLEAR_LEAD = 0.08  # by which that voice has to be nearer than any other
_MIN_CLIP_SECONDS, _MAX_CLIP_SECONDS = 1.0, 60.0  # more would change nothing
_SOUNDING = 0.03  # of the loud frames' amplitude: the rest of a clip is its pauses


def read_clip(name: str, clip: Clip) -> Floats:
    """The sound of a known voice's clip, without its pauses."""
    source, label = io.BytesIO(clip) if isinstance(clip, bytes) else Path(clip).expanduser(), f"the clip of {name}"
    with closing(open_recording(source, Selection(end=_MAX_CLIP_SECONDS), name=label)) as recording:
        samples = np.concatenate([np.zeros(FRAME_SAMPLES, np.float32), *recording.mono()])
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    loudness = frames.std(axis=1)
    sound = frames[loudness > _SOUNDING * np.percentile(loudness, 95)].ravel()
    if len(sound) < _MIN_CLIP_SECONDS * SAMPLE_RATE:
        raise InputError(f"{label} has under {_MIN_CLIP_SECONDS:g} s of sound; give about 10 s of that voice alone")
    return np.asarray(sound)


def embed_clip(model: VoiceModel, sound: Floats) -> Floats:
    pieces = np.array_split(sound, max(round(len(sound) / SAMPLE_RATE / PIECE_SECONDS), 1))
    return unit(np.mean(model.embed(pieces), axis=0))


Known = Sequence[tuple[str, Floats]]  # names and vectors. A person may have several


def name_of_voice(embedding: Floats, known: Known) -> str | None:
    """None in doubt."""
    scores = sorted(((float((voice * embedding).sum()), name) for name, voice in known), reverse=True)
    if not scores or scores[0][0] < _KNOWN:
        return None
    best, name = scores[0]
    return None if any(other != name and best - score < _CLEAR_LEAD for score, other in scores) else name


class Names:
    def __init__(self, known: Known) -> None:
        self._known = known
        self._numbers: dict[Hashable, str] = {}

    def of(self, speaker: Hashable, embedding: Floats) -> str:
        if known := name_of_voice(embedding, self._known):
            return known
        if speaker not in self._numbers:
            taken = {*(name for name, _ in self._known), *self._numbers.values()}
            free = (name for n in range(1, len(taken) + 2) if (name := f"Speaker {n}") not in taken)
            self._numbers[speaker] = next(free)
        return self._numbers[speaker]
