"""Quantising the speaker model to 8 bits, which makes it three times as fast."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import soundfile

from parakeet_cli.about import EXAMPLE
from parakeet_cli.errors import temporary_files
from parakeet_cli.models.onnx.session import quantisation_tools
from parakeet_cli.models.speaker_model import fbank
from parakeet_cli.units import SAMPLE_RATE

_CLIP_SAMPLES = 3 * SAMPLE_RATE
_NOISES = (0, 0.01)  # the ranges of the activations have to hold a noisy room too


def quantise_speaker_model(source: Path, target: Path) -> None:
    """Quantise the convolutions, with ranges measured on the example. Weights get 7 bits, which is safe on any CPU."""
    with temporary_files(), TemporaryDirectory() as folder:  # the library keeps its own files there too
        _quantise(source, quantised := Path(folder, target.name))
        data = quantised.read_bytes()
    target.write_bytes(data)


def _quantise(source: Path, target: Path) -> None:
    tools = quantisation_tools()
    model = onnx.load(source)
    random = np.random.default_rng(0)
    speech, _ = soundfile.read(EXAMPLE, dtype="float32")
    clips = [speech[at : at + _CLIP_SAMPLES] for at in range(0, len(speech) - _CLIP_SAMPLES, _CLIP_SAMPLES)]
    noisy = (clip + random.normal(0, noise, len(clip)).astype(np.float32) for clip in clips for noise in _NOISES)
    feeds = ({"feats": fbank(clip)[None]} for clip in noisy)
    last_relu = max(index for index, node in enumerate(model.graph.node) if node.op_type == "Relu")
    logging.root.addHandler(silent := logging.NullHandler())  # or the library's advice would install one that prints
    try:
        tools.quantize_static(
            model,
            target,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            quant_format=tools.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu"],
            nodes_to_exclude=[node.name for node in model.graph.node[last_relu + 1 :]],
            per_channel=True,
            reduce_range=True,
            activation_type=tools.QuantType.QUInt8,
        )
    finally:
        logging.root.removeHandler(silent)
