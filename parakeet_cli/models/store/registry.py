"""Reading models.toml, and resolving a `--model` value."""

import hashlib
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from parakeet_cli.about import REGISTRY
from parakeet_cli.errors import ModelError

Layout = Literal["transformers", "native", "onnx", "sherpa", "eou", "voice"]  # "native" is what `build` writes


@dataclass(frozen=True)
class File:
    name: str
    size: int | None = None
    sha256: str | None = None
    precision: str | None = None  # the only one that needs this file

    def matches(self, path: Path) -> bool:
        if self.size not in (None, path.stat().st_size):
            return False
        with path.open("rb") as data:
            return not self.sha256 or hashlib.file_digest(data, "sha256").hexdigest() == self.sha256


@dataclass(frozen=True)
class Entry:
    """A model on the hub. One that the registry lacks has only its name and repo."""

    name: str
    repo: str
    revision: str | None = None
    layout: Layout | None = None
    files: tuple[File, ...] = ()
    folder: str = ""
    languages: tuple[str, ...] = ()
    layers: int = 0
    calibrated: bool = False
    licence: str = ""
    about: str = ""
    tested: bool = False


@cache
def _document() -> dict[str, Any]:
    return tomllib.loads(REGISTRY.read_text("utf-8"))


def default_name() -> str:
    return str(_document()["default"])


def speaker_model_entry() -> Entry:
    return entries()[_document()["voices"]]


def entries() -> dict[str, Entry]:
    def entry(name: str, files: list[dict[str, Any]], languages: list[str], **rest: Any) -> Entry:
        return Entry(name, files=tuple(File(**file) for file in files), languages=tuple(languages), **rest)

    return {name: entry(name, **table) for name, table in _document()["models"].items()}


def resolve(model: str) -> Entry | Path:
    """Find a model: as a name in the registry, then as a folder, and then as a repo on the hub."""
    known = entries()
    folder = Path(model).expanduser()
    if model in known:
        return known[model]
    if model and folder.is_dir():
        return folder.resolve()
    if folder.is_file():
        raise ModelError(f"{model} is a file; give `model` the model's folder")
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) and not folder.parent.is_dir():
        listed = (entry for entry in known.values() if entry.repo == model)
        return next(listed, Entry(model, model))
    kind = "model folder" if len(folder.parts) > 1 else "model named"
    raise ModelError(f"no {kind} {model!r}; `parakeet models list` shows the choices")
