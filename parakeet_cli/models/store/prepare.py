"""From a `--model` value to a folder that can be loaded, downloading and building if need be."""

import hashlib
import logging
import shutil
from pathlib import Path

from parakeet_cli.errors import (
    ModelError,
)
from parakeet_cli.models.folder import ModelFolder
from parakeet_cli.models.quantise import WeightRange, exact_ranges
from parakeet_cli.models.store import cache
from parakeet_cli.models.store.layouts import check_config, file_names, identify
from parakeet_cli.models.store.registry import Entry

GRAPH_VERSION = 1  # raise it whenever `build` writes something different
_BUILT_SHARE = {"int8": 0.3, "fp32": 1.0}  # of the size of the safetensors
_log = logging.getLogger(__name__)


def cache_name(model: Entry | Path) -> str:
    if isinstance(model, Entry):
        return model.name
    return f"{model.name}-{hashlib.sha256(bytes(model)).hexdigest()[:8]}"


def prepare(model: Entry | Path, precision: str) -> ModelFolder:
    if isinstance(model, Entry):
        folder = _from_hub(model, precision)
    else:
        names = file_names(model)
        if "config.json" in names and not any(name.endswith(".onnx") for name in names):
            check_config(str(model), model / "config.json")
        contents = identify(str(model), names, precision)
        if contents.layout == "native":
            raise ModelError(f"{model} is part of a cache; set PARAKEET_HOME to that cache and give the model's name")
        if contents.layout != "transformers":
            return ModelFolder(model, contents)
        folder = _from_checkpoint(model, {name: model / name for name in contents.names}, precision)
    return ModelFolder(folder, identify(str(folder), file_names(folder), precision))


def _from_checkpoint(folder: Path, files: dict[str, Path], precision: str) -> Path:
    variant, limit = _variant(precision)
    facts = [(name, path.stat().st_size, path.stat().st_mtime_ns) for name, path in files.items()]

    def make(target: Path, scratch: Path) -> None:
        cache.require_room(int(_BUILT_SHARE[precision] * sum(size for _, size, _ in facts)))
        _build(str(folder), files, target, limit)

    return cache.ensure(cache_name(folder), variant, f"{GRAPH_VERSION} {limit} {facts}", make)


def _from_hub(entry: Entry, precision: str) -> Path:
    precision = "fp32" if entry.layout == "eou" else precision
    variant, limit = _variant(precision)

    def make(target: Path, scratch: Path) -> None:
        from parakeet_cli.models.store.download import fetch, plan

        layout, listed = plan(entry, precision)
        share = _BUILT_SHARE[precision] if layout == "transformers" else 0
        files = fetch(entry, listed, scratch, int(share * sum(file.size or 0 for file in listed)))
        if layout == "transformers":
            _build(entry.name, files, target, limit)
        else:
            for name, path in files.items():
                (shutil.move if path.is_relative_to(scratch) else shutil.copyfile)(path, target / name)

    return cache.ensure(entry.name, variant, f"{GRAPH_VERSION} {limit} {entry.revision}", make)


def _variant(precision: str) -> tuple[str, WeightRange | None]:
    """Each weight range has its own folder, so that unlike CPUs can share a cache."""
    if precision == "fp32":
        return precision, None
    return f"int8-{exact_ranges()[0]}", exact_ranges()[0]


def _build(name: str, files: dict[str, Path], target: Path, limit: WeightRange | None) -> None:
    from parakeet_cli.models.build import build

    _log.info("building %s for this CPU, once", name)
    build(name, files, target, limit)
