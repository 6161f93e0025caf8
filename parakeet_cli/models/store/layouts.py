"""Telling from its files what kind of model a folder or repo holds, and which of them we need."""

import json
from collections.abc import Collection
from pathlib import Path

from parakeet_cli.errors import ExitCode, ParakeetError, reason
from parakeet_cli.models.store.registry import Layout

EOU_FILES = ["encoder.onnx", "decoder_joint.onnx", "tokenizer.json"]
_TRANSDUCERS = ("parakeet_tdt", "parakeet_rnnt")


def identify(where: str, names: Collection[str], precision: str) -> tuple[Layout, list[str]]:
    """The layout and its files. ONNX ones begin with the encoder, decoder and vocabulary."""
    layout: Layout
    if any(name.startswith(("encoder-model.", "decoder_joint-model.")) for name in names):
        layout, needed = "onnx", [*_graphs(names, precision), "vocab.txt"]
        needed += [name for name in (f"{needed[0]}.data", f"{needed[1]}.data") if name in names]
    elif "encoder.onnx" in names or "decoder_joint.onnx" in names:
        layout, needed = "eou", EOU_FILES
    elif (weights := sorted(n for n in names if n.endswith(".safetensors"))) or "config.json" in names:
        layout, needed = "transformers", ["config.json", "tokenizer.json", *(weights or ["model.safetensors"])]
    else:
        message = f"{where} holds no Parakeet model; expected model.safetensors or encoder-model.onnx"
        raise ParakeetError(message, ExitCode.MODEL)
    if missing := [name for name in needed if name not in names]:
        message = f"{where} lacks {', '.join(missing)}; it must be a whole Parakeet TDT or RNN-T model"
        raise ParakeetError(message, ExitCode.MODEL)
    return layout, needed


def check_config(where: str, path: Path) -> None:
    """Refuse a transformers model that we cannot build."""
    try:
        config = json.loads(path.read_bytes())
        kind = config["model_type"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        message = f"config.json of {where} names no model_type ({reason(error)}); save the model again"
        raise ParakeetError(message, ExitCode.MODEL) from error
    if kind not in _TRANSDUCERS:
        raise ParakeetError(f"{where} is a {kind} model; use a Parakeet TDT or RNN-T", ExitCode.MODEL)
    encoder = config.get("encoder_config", {})
    for table, key, built in (
        (config, "hidden_act", "relu"),
        (encoder, "hidden_act", "silu"),
        (encoder, "subsampling_factor", 8),
    ):
        if table.get(key, built) != built:
            message = f"{where} has {key} = {table[key]}; only models with {built} can be built"
            raise ParakeetError(message, ExitCode.MODEL)


def _graphs(names: Collection[str], precision: str) -> list[str]:
    """Each graph in the precision asked for, or in the other if only that is there."""
    suffixes = (".int8.onnx", ".onnx") if precision == "int8" else (".onnx", ".int8.onnx")
    choices = [[part + suffix for suffix in suffixes] for part in ("encoder-model", "decoder_joint-model")]
    return [next((name for name in pair if name in names), pair[0]) for pair in choices]
