"""Speakers' names: the voices that the user has stored or given, and numbers for everyone else."""

import io
import json
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.errors import InputError, reason, writing
from parakeet_cli.models.interface import SpeakerModel
from parakeet_cli.options import Clip, Options, Selection, StoredVoice
from parakeet_cli.speakers.clusters import unit
from parakeet_cli.speakers.pieces import PIECE_SECONDS
from parakeet_cli.system.atomic import remove_leftovers, replacing
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Floats

_KNOWN = 0.60  # the cosine from which a speaker is a known voice; strangers stay well under it
_CLEAR_LEAD = 0.08  # by which that voice has to be nearer than any other
_MIN_CLIP_SECONDS, _MAX_CLIP_SECONDS = 1.0, 60.0  # more would change nothing
_SOUNDING = 0.03  # of the loud frames' amplitude: the rest of a clip is its pauses

_VERSION = 1


def read_clip(name: str, clip: Clip) -> Floats:
    """Return the samples of a named voice's clip, without its pauses."""
    source = io.BytesIO(clip) if isinstance(clip, bytes) else Path(clip).expanduser()
    label = f"the clip of {name}"
    with closing(open_recording(source, Selection(end=_MAX_CLIP_SECONDS), name=label)) as recording:
        samples = np.concatenate([np.zeros(FRAME_SAMPLES, np.float32), *recording.mono()])
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    loudness = frames.std(axis=1)
    sound = frames[loudness > _SOUNDING * np.percentile(loudness, 95)].ravel()
    if len(sound) < _MIN_CLIP_SECONDS * SAMPLE_RATE:
        raise InputError(f"{label} has under {_MIN_CLIP_SECONDS:g} s of sound; give about 10 s of that voice alone")
    return np.asarray(sound)


def embed_clip(model: SpeakerModel, sound: Floats) -> Floats:
    pieces = np.array_split(sound, max(round(len(sound) / SAMPLE_RATE / PIECE_SECONDS), 1))
    return unit(np.mean(model.embed(pieces), axis=0))


Known = Sequence[tuple[str, Floats]]  # names with their embeddings; a person may have several


def name_of_voice(embedding: Floats, known: Known) -> str | None:
    """Return the name of the known voice that matches this embedding, or None if there is doubt."""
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


def store_path() -> Path:
    return user_data_path("parakeet") / "voices.json"


def stored_voices() -> list[StoredVoice]:
    path = store_path()
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            raise InputError(f"{path} is from a later release; upgrade parakeet, or move that file away")
        return [StoredVoice(v["name"], v["model"], tuple(map(float, v["vector"]))) for v in stored["voices"]]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"cannot read the voices in {path} ({reason(error)}); restore it, or move it away") from None


def with_stored_voices(options: Options) -> Options:
    return replace(options, stored_voices=tuple(stored_voices())) if options.has_speakers else options


@contextmanager
def changing_voices() -> Iterator[list[StoredVoice]]:
    """Yield the stored voices, and save the list afterwards. Others who would change it wait meanwhile."""
    from filelock import FileLock

    path = store_path()
    with writing(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            yield (voices := stored_voices())
            stored = {"version": _VERSION, "voices": [voice._asdict() for voice in voices]}
            remove_leftovers(path.parent)
            with replacing(path, private=True) as file:
                file.write(json.dumps(stored).encode())
