"""Seeded random weights for the default model and the speaker model, for timing a machine that lacks the real ones."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from parakeet_cli.models.calibration import Calibration
from parakeet_cli.models.onnx.graphs.graph import Graph
from parakeet_cli.models.store import cache
from parakeet_cli.models.store.prepare import cached_speaker_model
from parakeet_cli.models.store.registry import default_name, entries

LAYERS, WIDTH, HEADS, CHANNELS, BANDS, HIDDEN, BLANK = 24, 1024, 8, 256, 128, 640, 8192
SHARPNESS = 300  # of the joint's scores, so that it is as confident as on clean speech, and little is retried
BARRED = -1e6
random = np.random.default_rng(0)


def fill_cache() -> None:
    """Store them under the names of the real ones. PARAKEET_HOME must be a scratch folder."""
    cache.ensure(default_name(), "torch", str(entries()[default_name()].revision), write_checkpoint)
    cached_speaker_model(write_speaker_model)


def weight(*shape: int) -> np.ndarray:
    """Return a random weight that keeps the variance of its input."""
    return (random.random(shape, np.float32) - 0.5) * np.float32(np.sqrt(12 / np.prod(shape[1:])))


def write_checkpoint(folder: Path, scratch: Path) -> None:
    tensors = {"decoder.embedding.weight": weight(BLANK + 1, HIDDEN) * HIDDEN**0.5}
    biased = {f"encoder.subsampling.layers.{n}": (CHANNELS, 1, 3, 3) for n in (0, 2, 5)}
    biased |= {f"encoder.subsampling.layers.{n}": (CHANNELS, CHANNELS, 1, 1) for n in (3, 6)}
    biased |= {"encoder.subsampling.linear": (WIDTH, CHANNELS * BANDS // 8), "encoder_projector": (HIDDEN, WIDTH)}
    biased |= {"decoder.decoder_projector": (HIDDEN, HIDDEN), "joint.head": (BLANK + 6, HIDDEN)}
    for name, shape in biased.items():
        tensors |= {f"{name}.weight": weight(*shape), f"{name}.bias": np.zeros(shape[0], np.float32)}
    for name in ("ih_l0", "hh_l0", "ih_l1", "hh_l1"):
        tensors[f"decoder.lstm.weight_{name}"] = weight(4 * HIDDEN, HIDDEN)
        tensors[f"decoder.lstm.bias_{name}"] = np.zeros(4 * HIDDEN, np.float32)
    for layer in range(LAYERS):
        tensors |= {f"encoder.layers.{layer}.{name}": tensor for name, tensor in conformer().items()}
    # The middle layer shows English, and one voice.
    vectors = Calibration(default_name()).languages()
    english = vectors.means[vectors.codes.index("en")]
    tensors[f"encoder.layers.{vectors.language_layer}.norm_out.bias"] = english
    tensors[f"encoder.layers.{vectors.language_layer}.norm_out.weight"] = np.full(WIDTH, english.std() / 10)
    # Every step gives a token, and lasts two or three frames: five tokens a second, as in speech.
    tensors["joint.head.weight"] *= SHARPNESS
    tensors["joint.head.bias"][[BLANK, BLANK + 1, BLANK + 2, BLANK + 5]] = BARRED
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    encoder = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "num_mel_bins": BANDS}
    encoder |= {"scale_input": False, "attention_bias": False, "convolution_bias": False}
    config = {"model_type": "parakeet_tdt", "encoder_config": encoder, "blank_token_id": BLANK, "vocab_size": BLANK + 1}
    config |= {"durations": [0, 1, 2, 3, 4], "num_decoder_layers": 2, "decoder_hidden_size": HIDDEN, "pad_token_id": 2}
    (folder / "config.json").write_text(json.dumps(config))
    pieces = [f"▁W{n}" if n % 2 else f"x{n}" + "." * (n % 20 == 0) for n in range(BLANK)]
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": {p: n for n, p in enumerate(pieces)}}}))


def conformer() -> dict[str, np.ndarray]:
    shapes = {f"self_attn.{name}_proj": (WIDTH, WIDTH) for name in ("q", "k", "v", "o", "relative_k")}
    shapes |= {f"feed_forward{n}.linear1": (4 * WIDTH, WIDTH) for n in (1, 2)}
    shapes |= {f"feed_forward{n}.linear2": (WIDTH, 4 * WIDTH) for n in (1, 2)}
    shapes |= {"conv.pointwise_conv1": (2 * WIDTH, WIDTH, 1), "conv.pointwise_conv2": (WIDTH, WIDTH, 1)}
    shapes |= {"conv.depthwise_conv": (WIDTH, 1, 9)}
    tensors = {f"{name}.weight": weight(*shape) / 2 for name, shape in shapes.items()}  # or all frames become alike
    tensors |= {f"self_attn.bias_{name}": weight(HEADS, WIDTH // HEADS) for name in "uv"}
    norms = [f"norm_{name}" for name in ("feed_forward1", "self_att", "conv", "feed_forward2", "out")] + ["conv.norm"]
    ones, zeros = [f"{name}.weight" for name in norms], [f"{name}.bias" for name in norms]
    tensors |= {name: np.ones(WIDTH, np.float32) for name in (*ones, "conv.norm.running_var")}
    return tensors | {name: np.zeros(WIDTH, np.float32) for name in (*zeros, "conv.norm.running_mean")}


def write_speaker_model(scratch: Path) -> Path:
    """Write a ResNet34. Only torch's use of it is timed, so the pooling between its weights is left simple."""

    def conv(x: str, outputs: int, inputs: int, size: int = 3, stride: int = 1) -> str:
        shape = {"pads": [size // 2] * 4, "strides": [stride] * 2}
        return g.op("Conv", x, weight(outputs, inputs, size, size), np.zeros(outputs, np.float32), **shape)

    scratch.mkdir()
    with (scratch / "voice.data").open("wb") as data:
        g, before = Graph(data, None), 32
        image = g.op("Unsqueeze", g.op("Transpose", g.input("feats", [1, "hops", 80]), perm=[0, 2, 1]), [1])
        x = g.op("Relu", conv(image, before, 1))
        for channels in [32] * 3 + [64] * 4 + [128] * 6 + [256] * 3:
            inner = conv(g.op("Relu", conv(x, channels, before, stride=channels // before)), channels, channels)
            skipped = x if channels == before else conv(x, channels, before, 1, 2)
            x, before = g.op("Relu", g.op("Add", inner, skipped)), channels
        mean, zeros = g.op("Flatten", g.op("ReduceMean", x, axes=[-1], keepdims=0)), np.zeros(256, np.float32)
        projected = g.op("Gemm", g.op("Concat", mean, mean, axis=1), weight(256, 5120), zeros, transB=1)
        g.save(scratch / "voice.onnx", {"embs": g.op("Sub", projected, zeros)})
    return scratch / "voice.onnx"
