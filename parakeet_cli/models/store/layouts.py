"""Telling from its files what kind of model a folder or a repo holds."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.store.registry import Layout

_TRANSDUCERS = ("parakeet_tdt", "parakeet_rnnt")


@dataclass(frozen=True)
class Contents:
    """A model's layout and the files that it needs. ONNX layouts list their graphs, then the vocabulary."""

    layout: Layout
    names: tuple[str, ...]
    precision: str  # as asked for, unless the folder has only the other one


def file_names(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir() if path.is_file()]
    except OSError as error:
        raise ModelError(f"cannot read {folder} ({reason(error)}); check its permissions") from error


def identify(where: str, names: Collection[str], precision: str) -> Contents:
    def has(*prefixes: str) -> bool:
        return any(name.startswith(prefixes) and name.endswith(".onnx") for name in names)

    def exported(layout: Layout, graphs: list[str], vocabulary: str) -> Contents:
        """Take each graph in the precision that was asked for, or in the other if only that one is there."""
        suffixes = (".int8.onnx", ".onnx") if precision == "int8" else (".onnx", ".int8.onnx")
        files = [next((graph + s for s in suffixes if graph + s in names), f"{graph}.onnx") for graph in graphs]
        weights = [
            n for n in names if n in (*(f"{file}.data" for file in files), files[0].replace(".onnx", ".weights"))
        ]
        return Contents(layout, (*files, vocabulary, *sorted(weights)), "int8" if ".int8." in files[0] else "fp32")

    weights = sorted(name for name in names if name.endswith(".safetensors"))
    if has("predictor."):
        found = Contents("native", ("encoder.onnx", "predictor.onnx", "joint.onnx", "tokenizer.json"), precision)
    elif has("joiner.") or "tokens.txt" in names:
        found = exported("sherpa", ["encoder", "decoder", "joiner"], "tokens.txt")
    elif has("encoder-model.", "decoder_joint-model."):
        found = exported("onnx", ["encoder-model", "decoder_joint-model"], "vocab.txt")
    elif has("encoder.", "decoder_joint.") and "vocab.txt" in names:
        found = exported("onnx", ["encoder", "decoder_joint"], "vocab.txt")
    elif has("encoder.", "decoder_joint."):
        found = exported("eou", ["encoder", "decoder_joint"], "tokenizer.json")
    elif weights or "config.json" in names:
        needed = ("config.json", "tokenizer.json", *(weights or ["model.safetensors"]))
        found = Contents("transformers", needed, precision)
    else:
        raise ModelError(f"{where} holds no Parakeet model; expected model.safetensors or encoder-model.onnx")
    if missing := [name for name in found.names if name not in names]:
        raise ModelError(f"{where} lacks {', '.join(missing)}; it must be a whole Parakeet TDT or RNN-T model")
    return found


def check_config(where: str, path: Path) -> None:
    """Refuse a transformers model that we cannot build."""
    try:
        config = json.loads(path.read_bytes())
        kind = config["model_type"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        message = f"config.json of {where} names no model_type ({reason(error)}); save the model again"
        raise ModelError(message) from error
    if kind not in _TRANSDUCERS:
        raise ModelError(f"{where} is a {kind} model; use a Parakeet TDT or RNN-T")
    encoder = config.get("encoder_config", {})
    for table, key, built in (
        (config, "hidden_act", "relu"),
        (encoder, "hidden_act", "silu"),
        (encoder, "subsampling_factor", 8),
    ):
        if table.get(key, built) != built:
            message = f"{where} has {key} = {table[key]}; only models with {built} can be built"
            raise ModelError(message)
