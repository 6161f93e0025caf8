"""The voice model and the known voices of one engine, loaded when speakers are first asked for."""

import os
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from parakeet_cli.errors import ModelError
from parakeet_cli.models.interface import Runtime, VoiceModel
from parakeet_cli.models.store.voices import is_quantised, prepare_voice_model
from parakeet_cli.models.voice import OnnxVoices
from parakeet_cli.options import MAX_VOICES, Clip, Options
from parakeet_cli.speakers.names import Names, embed_clip, read_clip
from parakeet_cli.units import Floats


class Voices:
    def __init__(self, threads: int, on_device: Callable[[Path], VoiceModel] | None = None) -> None:
        self._runtime, self._on_device = Runtime(threads), on_device
        self._lock = threading.Lock()
        self._model = lru_cache(maxsize=1)(self._load)
        self._embedding = lru_cache(maxsize=MAX_VOICES)(_embed)

    def open(self, options: Options) -> tuple[VoiceModel, Names]:
        with self._lock:
            model = self._model(os.fspath(options.speaker_model) if options.speaker_model else None)
        return model, Names({name: self._known(model, name, clip) for name, clip in options.voices.items()})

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


def _embed(model: VoiceModel, name: str, clip: Clip, modified: float = 0) -> Floats:
    """`modified` only tells the cache when a file has changed."""
    return embed_clip(model, read_clip(name, clip))


def _modified(path: str | os.PathLike[str]) -> float:
    return os.path.getmtime(path) if os.path.isfile(path) else 0
