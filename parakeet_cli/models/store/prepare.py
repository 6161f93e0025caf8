"""Turning a `--model` or `--speaker-model` value into files that can be loaded, downloading and building if need be."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.calibration import Calibration
from parakeet_cli.models.onnx.quantise import WeightRange, exact_ranges
from parakeet_cli.models.store import cache
from parakeet_cli.models.store.folder import ModelFolder
from parakeet_cli.models.store.layouts import check_config, file_names, identify
from parakeet_cli.models.store.registry import Entry, speaker_model_entry

GRAPH_VERSION = 1  # raise it whenever `build` writes something different
_BUILT_SHARE = {"int8": 0.3, "fp32": 1.0}  # of the size of the safetensors
_log = logging.getLogger(__name__)

_SPEAKER_GRAPH_VERSION = 1  # raise it whenever `quantise_voice_model` writes something different
_SPEAKER_GRAPH = "voice.onnx"


def cache_name(model: Entry | Path) -> str:
    if isinstance(model, Entry):
        return model.name
    return f"{model.name}-{hashlib.sha256(bytes(model)).hexdigest()[:8]}"


def is_checkpoint(model: Entry | Path) -> bool:
    """Return True if torch can run this model.

    For a repo outside the registry, that is not known until it is fetched.
    """
    if isinstance(model, Entry):
        return model.layout == "transformers"
    return identify(str(model), file_names(model), "fp32").layout == "transformers"


def prepare_checkpoint(model: Entry | Path, precision: str, verify: bool = False) -> ModelFolder:
    """Prepare a model for torch, which runs the safetensors as they are, in place or from the cache."""
    name = str(model)
    folder = model
    calibration = None
    if isinstance(folder, Entry):
        entry, name = folder, folder.name
        if entry.layout not in (None, "transformers"):
            raise ModelError(f"{name} has no safetensors, which torch needs; give `backend` onnx")
        folder = cache.ensure(name, "torch", str(entry.revision), partial(_from_hub, entry, None), verify)
        calibration = Calibration(name) if entry.calibrated else None
    contents = identify(name, file_names(folder), precision)
    if contents.layout != "transformers":
        raise ModelError(f"{name} has no safetensors, which torch needs; give `backend` onnx")
    check_config(name, folder / "config.json")
    return ModelFolder(folder, contents, calibration, partial(prepare_checkpoint, model, precision, verify=True))


def prepare(model: Entry | Path, precision: str, verify: bool = False) -> ModelFolder:
    """Prepare a model for ONNX Runtime."""
    calibration = None
    if isinstance(model, Path):
        names = file_names(model)
        if "config.json" in names and not any(name.endswith(".onnx") for name in names):
            check_config(str(model), model / "config.json")
        contents = identify(str(model), names, precision)
        if contents.layout == "native":
            raise ModelError(f"{model} is part of a cache; set PARAKEET_HOME to that cache and give the model's name")
        if contents.layout != "transformers":
            return ModelFolder(model, contents)
        folder = _from_checkpoint(model, {name: model / name for name in contents.names}, precision, verify)
    elif model.layout == "voice":
        raise ModelError(f"{model.name} tells voices apart, and cannot transcribe; give `speakers` to use it")
    elif model.calibrated:
        folder, calibration = _specialised(model, precision, verify)
    else:
        precision = "fp32" if model.layout == "eou" else precision
        make = partial(_from_hub, model, precision)
        folder = cache.ensure(model.name, _variant(precision)[0], _recipe(model, precision), make, verify)
    contents = identify(str(folder), file_names(folder), precision)
    return ModelFolder(folder, contents, calibration, partial(prepare, model, precision, verify=True))


def _from_checkpoint(folder: Path, files: dict[str, Path], precision: str, verify: bool) -> Path:
    variant, limit = _variant(precision)
    facts = [(name, path.stat().st_size, path.stat().st_mtime_ns) for name, path in files.items()]

    def make(target: Path, scratch: Path) -> None:
        cache.require_room(int(_BUILT_SHARE[precision] * sum(size for _, size, _ in facts)))
        _build(str(folder), files, target, limit)

    return cache.ensure(cache_name(folder), variant, f"{GRAPH_VERSION} {limit} {facts}", make, verify)


def _specialised(entry: Entry, precision: str, verify: bool) -> tuple[Path, Calibration | None]:
    """Return the calibrated graphs.

    Plain graphs from an earlier release save the download, and serve if all else fails.
    """
    calibration = Calibration(entry.name)
    (variant, limit) = _variant(precision)
    recipe = _recipe(entry, precision)
    plain = cache.folder_of(entry.name) / variant

    def make(target: Path, scratch: Path) -> None:
        from parakeet_cli.models.onnx.graphs.specialise import specialise

        if cache.is_ready(source := plain, recipe, verify=True):
            _log.info("upgrading the cached %s, once", entry.name)
            cache.require_room(sum(path.stat().st_size for path in plain.iterdir()))
        else:
            (source := scratch / "plain").mkdir(parents=True)
            _from_hub(entry, precision, source, scratch / "files")
            shutil.rmtree(scratch / "files", ignore_errors=True)
        specialise(source, target, calibration, limit)

    try:
        folder = cache.ensure(entry.name, f"{variant}-calibrated", f"{recipe} {calibration.fingerprint}", make, verify)
    except ModelError as error:
        if not cache.is_ready(plain, recipe, verify):
            raise
        _log.warning("using the older, slower graphs, which cannot detect a language or keep to one: %s", error)
        return plain, None
    shutil.rmtree(plain, ignore_errors=True)
    return folder, calibration


def _from_hub(entry: Entry, precision: str | None, target: Path, scratch: Path) -> None:
    """Download a model into `target`, and build its graphs if a precision is given."""
    from parakeet_cli.models.store.download import fetch, plan

    layout, listed = plan(entry, precision or "fp32")
    share = _BUILT_SHARE[precision] if precision and layout == "transformers" else 0
    files = fetch(entry, listed, scratch, int(share * sum(file.size or 0 for file in listed)))
    if precision and layout == "transformers":
        _build(entry.name, files, target, _variant(precision)[1])
    else:
        for name, path in files.items():
            (shutil.move if path.is_relative_to(scratch) else shutil.copyfile)(path, target / name)


def _recipe(entry: Entry, precision: str) -> str:
    return f"{GRAPH_VERSION} {_variant(precision)[1]} {entry.revision}"


def _variant(precision: str) -> tuple[str, WeightRange | None]:
    """Return the cache folder's name and the weight range.

    Each range has a folder, so different CPUs can share a cache.
    """
    if precision == "fp32":
        return precision, None
    return f"int8-{exact_ranges()[0]}", exact_ranges()[0]


def _build(name: str, files: dict[str, Path], target: Path, limit: WeightRange | None) -> None:
    from parakeet_cli.models.onnx.graphs import build

    _log.info("building %s for this CPU, once", name)
    build(name, files, target, limit)


def is_quantised(path: Path) -> bool:
    """Return True for the registry's speaker model, which is the only one that is quantised."""
    return path.is_relative_to(cache.folder_of(speaker_model_entry().name))


def speaker_model_id(local: str | os.PathLike[str] | None) -> str:
    """Return a name that is the same for every copy of a speaker model."""
    if is_quantised(path := prepare_speaker_model(local)):
        return speaker_model_entry().name
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def prepare_speaker_model(local: str | os.PathLike[str] | None, verify: bool = False) -> Path:
    """Return the speaker model's file. The registry's model is quantised, and any other is run as it is."""
    entry = speaker_model_entry()
    copy = None if local is None else Path(local).expanduser()
    (file,) = entry.files
    try:
        if copy and not file.matches(copy):
            return copy
    except OSError as error:
        raise ModelError(f"cannot read {copy} ({reason(error)}); give `speaker_model` an ONNX file") from None

    def source(scratch: Path) -> Path:
        from parakeet_cli.models.store.download import fetch

        return copy or fetch(entry, [file], scratch, 0)[file.name]

    return cached_speaker_model(source, verify)


def cached_speaker_model(source: Callable[[Path], Path], verify: bool = False) -> Path:
    """Return the quantised model. If the cache lacks it, `source` gets a scratch folder and returns the original."""

    def make(target: Path, scratch: Path) -> None:
        from parakeet_cli.models.onnx.graphs.speaker_model import quantise_speaker_model

        quantise_speaker_model(source(scratch), target / _SPEAKER_GRAPH)

    entry = speaker_model_entry()
    return cache.ensure(entry.name, "int8", f"{_SPEAKER_GRAPH_VERSION} {entry.revision}", make, verify) / _SPEAKER_GRAPH
