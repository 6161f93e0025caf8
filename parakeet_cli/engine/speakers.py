"""The speaker model, which is loaded when it is first needed, and the embeddings of named voices."""

import logging
import os
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from parakeet_cli.errors import ModelError
from parakeet_cli.models.interface import Runtime, SpeakerModel
from parakeet_cli.models.speaker_model import OnnxSpeakerModel
from parakeet_cli.models.store.prepare import is_quantised, prepare_speaker_model, speaker_model_id
from parakeet_cli.options import MAX_VOICES, Clip, Options
from parakeet_cli.speakers.names import Known, Names, embed_clip, read_clip
from parakeet_cli.units import Floats

_log = logging.getLogger(__name__)


class SpeakerModels:
    def __init__(self, threads: int, on_device: Callable[[Path], SpeakerModel] | None = None) -> None:
        self._runtime = Runtime(threads)
        self._on_device = on_device
        self._lock = threading.Lock()
        self._model = lru_cache(maxsize=1)(self._load)
        self._model_id = lru_cache(maxsize=1)(speaker_model_id)
        self._embedding = lru_cache(maxsize=MAX_VOICES)(_embed)

    def open(self, options: Options) -> tuple[SpeakerModel, Names]:
        model, known = self.known(options)
        return model, Names(known)

    def known(self, options: Options) -> tuple[SpeakerModel, Known]:
        """Return the model and the named voices. A clip that is given replaces the stored voice of that name."""
        local = os.fspath(options.speaker_model) if options.speaker_model else None
        with self._lock:
            model = self._model(local)
        given = [(name, self._known(model, name, clip)) for name, clip in options.voices.items()]
        stored = [voice for voice in options.stored_voices if voice.name not in options.voices]
        own = self._model_id(local) if stored else None
        return model, given + [(v.name, np.array(v.vector, np.float32)) for v in stored if v.model == own]

    def _known(self, model: SpeakerModel, name: str, clip: Clip) -> Floats:
        if isinstance(clip, bytes):
            return _embed(model, name, clip)
        return self._embedding(model, name, os.fspath(clip), _modified(clip))

    def _load(self, local: str | None) -> SpeakerModel:
        path = prepare_speaker_model(local)
        if self._on_device and is_quantised(path):
            return self._on_device(prepare_speaker_model(local, verify=True))
        try:
            return OnnxSpeakerModel(path, self._runtime)
        except ModelError:
            return OnnxSpeakerModel(prepare_speaker_model(local, verify=True), self._runtime)


def check_speaker_options(options: Options) -> None:
    """Fetch the speaker model and read the clips, so that a fault is known before any other work."""
    SpeakerModels(threads=1).open(options)
    warn_of_unusable_voices(options)


def warn_of_unusable_voices(options: Options) -> None:
    own = speaker_model_id(options.speaker_model) if options.stored_voices else None
    usable = {voice.name for voice in options.stored_voices if voice.model == own}
    if others := sorted({voice.name for voice in options.stored_voices} - usable):
        _log.warning("the voices of %s were learnt with another speaker model; add them again", ", ".join(others))


def _embed(model: SpeakerModel, name: str, clip: Clip, modified: float = 0) -> Floats:
    """Embed a clip. `modified` is only part of the cache's key, so that a changed file is read again."""
    return embed_clip(model, read_clip(name, clip))


def _modified(path: str | os.PathLike[str]) -> float:
    return os.path.getmtime(path) if os.path.isfile(path) else 0
