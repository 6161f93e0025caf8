"""The model's three networks as ONNX graphs: the FastConformer encoder, the predictor and the joint."""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from parakeet_cli.models.checkpoint import EPSILON, Checkpoint, depthwise_with_norm, sinusoids
from parakeet_cli.models.onnx.graphs.graph import Graph
from parakeet_cli.units import MAX_WINDOW_FRAMES, Floats


@dataclass(frozen=True)
class _Positions:
    """The sinusoids, and the names of the slice bounds that every layer shares."""

    table: Floats  # [2 x MAX_WINDOW_FRAMES, width], distances descending
    heads: int
    first: str
    last: str
    time: str
    skew_first: str
    skew_last: str
    skew_shape: str


def encoder(g: Graph, model: Checkpoint) -> dict[str, str]:
    """Build the FastConformer, from normalised features to the frames that the joint takes."""
    config = model.config["encoder_config"]
    weights = model.below("encoder")
    width = config["hidden_size"]
    features = g.input("features", [config["num_mel_bins"], "hops"])
    gain = width**0.5 if config.get("scale_input", True) else 1.0
    x = _subsampling(g, weights.below("subsampling"), features, gain)
    positions = _positions(g, x, width, config["num_attention_heads"])
    for index in range(config["num_hidden_layers"]):
        x = _conformer(g, weights.below(f"layers.{index}"), x, positions)
    weight, bias = model.layer("encoder_projector")
    projected = g.op("Conv", _to_image(g, x), weight[:, :, None, None], bias)
    return {"frames": g.op("Squeeze", _from_image(g, projected), [0])}


def _subsampling(g: Graph, w: Checkpoint, features: str, gain: float) -> str:
    """Apply three stride-2 convolutions and a projection, in fp32. Time is the image's width.

    Both fp32 projections are convolutions, because MatMul rounds differently with and without prepacking.
    """

    def conv(x: str, index: int, depthwise: bool = False) -> str:
        weight, bias = w.layer(f"layers.{index}")
        size = weight.shape[-1]
        shape = {"pads": [size // 2] * 4, "strides": [2 if size > 1 else 1] * 2}
        groups = len(weight) if depthwise else 1
        return g.op("Conv", x, weight.swapaxes(2, 3), bias, group=groups, **shape)

    x = g.op("Relu", conv(g.op("Unsqueeze", features, [0, 1]), 0))
    for index in (2, 5):
        x = g.op("Relu", conv(conv(x, index, depthwise=True), index + 1))
    weight, bias = w.layer("linear")
    kernel = weight.reshape(len(weight), len(w["layers.0.bias"]), -1, 1)
    return _from_image(g, g.op("Conv", x, kernel * gain, bias * gain))


def _conformer(g: Graph, w: Checkpoint, x: str, positions: _Positions) -> str:
    def norm(x: str, name: str) -> str:
        return g.op("LayerNormalization", x, *w.layer(f"norm_{name}"), epsilon=EPSILON)

    x = g.op("Add", x, _feed_forward(g, w.below("feed_forward1"), norm(x, "feed_forward1")))
    x = g.op("Add", x, _attention(g, w.below("self_attn"), norm(x, "self_att"), positions))
    x = g.op("Add", x, _convolution(g, w.below("conv"), norm(x, "conv")))
    x = g.op("Add", x, _feed_forward(g, w.below("feed_forward2"), norm(x, "feed_forward2")))
    return norm(x, "out")


def _feed_forward(g: Graph, w: Checkpoint, x: str) -> str:
    """Build a feed-forward block. Its factor of a half is folded into the second matmul."""
    hidden = _silu(g, g.linear(x, w["linear1.weight"], w.get("linear1.bias")))
    bias = w.get("linear2.bias")
    half = np.float32(0.5)
    return g.linear(hidden, w["linear2.weight"] * half, None if bias is None else bias * half)


def _attention(g: Graph, w: Checkpoint, x: str, positions: _Positions) -> str:
    """Build relative-position attention, as plain attention with the position term as its bias."""
    weights, biases = zip(*(w.layer(f"{name}_proj") for name in "qkv"), strict=True)
    content_bias, position_bias = w["bias_u"], w["bias_v"]  # [heads, head width]
    bias = np.concatenate([biases[0] + content_bias.ravel(), *biases[1:]])
    query, key, value = g.ops("Split", 3, g.linear(x, np.concatenate(weights), bias), axis=2)
    by_head = g.op("Reshape", query, [-1, *content_bias.shape])
    scores = _position_scores(g, w, g.op("Add", by_head, position_bias - content_bias), positions)
    mixed = g.op("MultiHeadAttention", query, key, value, "", "", scores, num_heads=positions.heads)
    return g.linear(mixed, w["o_proj.weight"], w.get("o_proj.bias"))


def _position_scores(g: Graph, w: Checkpoint, query: str, p: _Positions) -> str:
    """Turn queries [time, heads, head width] into position scores [1, heads, time, time]."""
    projected = (p.table @ w["relative_k_proj.weight"].T).reshape(len(p.table), p.heads, -1)
    keys = g.op("Slice", projected * projected.shape[2] ** -0.5, p.first, p.last, [0])
    scores = g.op("FusedMatMul", query, keys, transBatchA=1, transBatchB=1, transB=1)
    # Each row has 2 x time distances. Reading on in rows one shorter moves row i left by i.
    flat = g.op("Slice", g.op("Reshape", scores, [p.heads, -1]), p.skew_first, p.skew_last, [1])
    return g.op("Slice", g.op("Reshape", flat, p.skew_shape), [0], p.time, [3])


def _positions(g: Graph, x: str, width: int, heads: int) -> _Positions:
    time = g.op("Shape", x, start=1, end=2)
    row = g.op("Sub", g.op("Add", time, time), [1])
    skew_first = g.op("Sub", time, [1])
    return _Positions(
        sinusoids(width),
        heads,
        first=g.op("Sub", [MAX_WINDOW_FRAMES], time),
        last=g.op("Add", [MAX_WINDOW_FRAMES], time),
        time=time,
        skew_first=skew_first,
        skew_last=g.op("Add", skew_first, g.op("Mul", time, row)),
        skew_shape=g.op("Concat", [1, heads], time, row, axis=0),
    )


def _convolution(g: Graph, w: Checkpoint, x: str) -> str:
    """Build the convolution block: pointwise, gate, depthwise with the batch norm folded in, and pointwise."""
    both = g.linear(x, w["pointwise_conv1.weight"][:, :, 0], w.get("pointwise_conv1.bias"))
    signal, gate = g.ops("Split", 2, both, axis=2)
    gated = g.op("Mul", signal, g.op("Sigmoid", gate))
    kernel, bias = depthwise_with_norm(w)
    kernel = kernel[:, :, None, :]
    pads = [0, kernel.shape[-1] // 2] * 2
    mixed = _from_image(g, g.op("Conv", _to_image(g, gated), kernel, bias, group=len(bias), pads=pads))
    return g.linear(_silu(g, mixed), w["pointwise_conv2.weight"][:, :, 0], w.get("pointwise_conv2.bias"))


def _silu(g: Graph, x: str) -> str:
    return g.op("QuickGelu", x, alpha=1.0)


def _to_image(g: Graph, x: str) -> str:
    """Reshape [1, time, channels] to [1, channels, 1, time], since only 2-D convolutions have fast kernels."""
    return g.op("Transpose", g.op("Unsqueeze", x, [0]), perm=[0, 3, 1, 2])


def _from_image(g: Graph, x: str) -> str:
    return g.op("Squeeze", g.op("Transpose", x, perm=[0, 2, 3, 1]), [0])


def predictor(g: Graph, model: Checkpoint) -> dict[str, str]:
    """Build one step of the LSTM over tokens. Its memory has two rows for each layer: hidden, and then cell."""
    w = model.below("decoder")
    rows = 2 * model.config["num_decoder_layers"]
    x = g.op("Gather", w["embedding.weight"], g.input("token", [1], TensorProto.INT64))
    memory = g.ops("Split", rows, g.input("memory", [rows, model.config["decoder_hidden_size"]]))
    updated: list[str] = []
    for layer in range(rows // 2):
        x, cell = _lstm(g, w.below("lstm"), layer, x, *memory[2 * layer : 2 * layer + 2])
        updated += [x, cell]
    return {
        "prediction": g.linear(x, *w.layer("decoder_projector")),
        "next_memory": g.op("Concat", *updated, axis=0),
    }


def _lstm(g: Graph, w: Checkpoint, layer: int, x: str, hidden: str, cell: str) -> tuple[str, str]:
    from_input = g.linear(x, w[f"weight_ih_l{layer}"], w[f"bias_ih_l{layer}"])
    from_hidden = g.linear(hidden, w[f"weight_hh_l{layer}"], w[f"bias_hh_l{layer}"])
    admit, keep, fresh, show = g.ops("Split", 4, g.op("Add", from_input, from_hidden), axis=1)
    kept = g.op("Mul", g.op("Sigmoid", keep), cell)
    cell = g.op("Add", kept, g.op("Mul", g.op("Sigmoid", admit), g.op("Tanh", fresh)))
    return g.op("Mul", g.op("Sigmoid", show), g.op("Tanh", cell)), cell


def joint(g: Graph, model: Checkpoint) -> dict[str, str]:
    """Build the joint, which gives the token scores followed by the duration scores."""
    width = model.config["decoder_hidden_size"]
    both = g.op("Add", g.input("frame", [width]), g.input("prediction", [1, width]))
    return {"scores": g.linear(g.op("Relu", both), *model.layer("joint.head"))}
