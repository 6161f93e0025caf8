"""The voice model and the known voices of one engine, loaded when speakers are first asked for."""

import logging
import os
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from parakeet_cli.errors import ModelError
from parakeet_cli.models.interface import Runtime, VoiceModel
from parakeet_cli.models.store.voices import is_quantised, prepare_voice_model, voice_model_id
from parakeet_cli.models.voice import OnnxVoices
from parakeet_cli.options import MAX_VOICES, Clip, Options
from parakeet_cli.speakers.names import Known, Names, embed_clip, read_clip
from parakeet_cli.units import Floats

_log = logging.getLogger(__name__)


class Voices:
    def __init__(self, threads: int, on_device: Callable[[Path], VoiceModel] | None = None) -> None:
        self._runtime, self._on_device = Runtime(threads), on_device
        self._lock = threading.Lock()
        self._model, self._model_id = lru_cache(maxsize=1)(self._load), lru_cache(maxsize=1)(voice_model_id)
        self._embedding = lru_cache(maxsize=MAX_VOICES)(_embed)

    def open(self, options: Options) -> tuple[VoiceModel, Names]:
        model, known = self.known(options)
        return model, Names(known)

    def known(self, options: Options) -> tuple[VoiceModel, Known]:
        """A clip that is given takes the place of the stored voice of that name."""
        local = os.fspath(options.speaker_model) if options.speaker_model else None
        with self._lock:
            model = self._model(local)
        given = [(name, self._known(model, name, clip)) for name, clip in options.voices.items()]
        stored = [voice for voice in options.stored_voices if voice.name not in options.voices]
        own = self._model_id(local) if stored else None
        return model, given + [(v.name, np.array(v.vector, np.float32)) for v in stored if v.model == own]

    def _known(self, model: VoiceModel, name: str, clip: Clip) -> Floats:
        if isinstance(clip, bytes):
            return _embed(model, name, clip)
        return self._embedding(model, name, os.fspath(clip), _modified(clip))

    def _load(self, local: str | None) -> VoiceModel:
        path = prepare_voice_model(local)
        if self._on_device and is_quantised(path):
            return self._on_device(prepare_voice_model(local, verify=True))
        try:
            return OnnxVoices(path, self._runtime)
        except ModelError:
            return OnnxVoices(prepare_voice_model(local, verify=True), self._runtime)


def check_voices(options: Options) -> None:
    """Fetch the model and try the clips, so that a fault is known before any other work."""
    Voices(threads=1).open(options)
    warn_of_unusable_voices(options)


def warn_of_unusable_voices(options: Options) -> None:
    own = voice_model_id(options.speaker_model) if options.stored_voices else None
    usable = {voice.name for voice in options.stored_voices if voice.model == own}
    if others := sorted({voice.name for voice in options.stored_voices} - usable):
        _log.warning("the voices of %s were learnt with another voice model; add them again", ", ".join(others))


def _embed(model: VoiceModel, name: str, clip: Clip, modified: float = 0) -> Floats:
    """`modified` only tells the cache when a file has changed."""
    return embed_clip(model, read_clip(name, clip))


def _modified(path: str | os.PathLike[str]) -> float:
    return os.path.getmtime(path) if os.path.isfile(path) else 0
