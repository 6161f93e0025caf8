"""From `--speaker-model`, or the registry, to a voice model that can be loaded."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.store import cache
from parakeet_cli.models.store.registry import voice_entry

_GRAPH_VERSION = 1  # raise it whenever `quantise_voice_model` writes something different
_GRAPH = "voice.onnx"


def is_quantised(path: Path) -> bool:
    """Whether it is the registry's model, whose graph we know."""
    return path.is_relative_to(cache.folder_of(voice_entry().name))


def voice_model_id(local: str | os.PathLike[str] | None) -> str:
    """The same for every copy of a model."""
    if is_quantised(path := prepare_voice_model(local)):
        return voice_entry().name
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def prepare_voice_model(local: str | os.PathLike[str] | None, verify: bool = False) -> Path:
    """The registry's model is quantised, wherever it came from. Another one is run as it is."""
    entry, copy = voice_entry(), None if local is None else Path(local).expanduser()
    (file,) = entry.files
    try:
        if copy and not file.matches(copy):
            return copy
    except OSError as error:
        raise ModelError(f"cannot read {copy} ({reason(error)}); give `speaker_model` an ONNX file") from None

    def source(scratch: Path) -> Path:
        from parakeet_cli.models.store.download import fetch

        return copy or fetch(entry, [file], scratch, 0)[file.name]

    return cached_voice_model(source, verify)


def cached_voice_model(source: Callable[[Path], Path], verify: bool = False) -> Path:
    """`source` is called if the cache lacks it, with a scratch folder, and gives the unquantised graph."""

    def make(target: Path, scratch: Path) -> None:
        from parakeet_cli.models.onnx.graphs.voice import quantise_voice_model

        quantise_voice_model(source(scratch), target / _GRAPH)

    entry = voice_entry()
    return cache.ensure(entry.name, "int8", f"{_GRAPH_VERSION} {entry.revision}", make, verify) / _GRAPH
