"""Applying a calibration to built graphs: language steering in, idle feed-forward units out, and less memory.

It starts from the graphs, not the checkpoint, so that a cache is upgraded without a download.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from parakeet_cli.models.calibration import Calibration, IdleUnits, LanguageVectors
from parakeet_cli.models.onnx.graphs.editing import EditedGraph
from parakeet_cli.models.onnx.graphs.graph import make_node
from parakeet_cli.models.onnx.quantise import WeightRange, within_range

_PRODUCT = "DynamicQuantizeMatMul"
_INPUT, _WEIGHT, _SCALE, _ZERO_POINT, _BIAS = range(5)  # its operands
_NORMS_PER_LAYER, _ACTIVATIONS_PER_LAYER = 5, 3
_CHANNEL_GROUP = 32  # two blocks of the widest convolution kernel


def specialise(source: Path, target: Path, calibration: Calibration, limit: WeightRange | None) -> None:
    """fp32 is the reference, and keeps all its units."""
    graph = EditedGraph(source / "encoder.onnx")
    _add_steering(graph, calibration.languages())
    _subsample_in_groups(graph)
    if limit:
        for activation, idle in zip(feed_forward_activations(graph), calibration.idle_units(), strict=True):
            _drop_units(graph, activation, idle, limit)
        for product in graph.of_kind(_PRODUCT):
            product.input[_ZERO_POINT] = ""  # they are all 0, and the kernel is faster for knowing it
    graph.save(target / "encoder.onnx")
    for path in (path for path in source.iterdir() if path.stem not in ("encoder", "stamp")):
        shutil.copyfile(path, target / path.name)


def layer_outputs(graph: EditedGraph) -> list[onnx.NodeProto]:
    """The last norm of each conformer layer."""
    return graph.of_kind("LayerNormalization")[_NORMS_PER_LAYER - 1 :: _NORMS_PER_LAYER]


def feed_forward_activations(graph: EditedGraph) -> list[onnx.NodeProto]:
    """Two for each layer. The one between them belongs to the convolution."""
    return [node for index, node in enumerate(graph.of_kind("QuickGelu")) if index % _ACTIVATIONS_PER_LAYER != 1]


def output_weights(graph: EditedGraph, activation: onnx.NodeProto) -> NDArray[np.float32]:
    """[units, width] of the product after an activation, as floats."""
    product = graph.user_of(activation.output[0])
    return np.asarray(graph.weights[product.input[_WEIGHT]]() * graph.weights[product.input[_SCALE]](), np.float32)


def _add_steering(graph: EditedGraph, vectors: LanguageVectors) -> None:
    """A new input, whose rows are added to the steered layers, and the telling layer as a new output."""
    layers = layer_outputs(graph)
    rows = [f"steering_{layer}" for layer in vectors.steered_layers]
    graph.add_input("steering", vectors.steering.shape[1:])
    graph.nodes.insert(0, make_node("Split", ["steering"], rows))
    telling = layers[vectors.telling_layer]
    graph.insert_after(telling, make_node("Identity", telling.output, ["language"]))
    graph.add_output("language")
    for layer, row in zip(vectors.steered_layers, rows, strict=True):
        norm = layers[layer]  # its bias is added last, so the vector costs nothing there
        bias, norm.input[2] = norm.input[2], f"{row}_bias"
        flat = make_node("Reshape", [row, graph.add_weight("flat", np.array([-1]))], [f"{row}_flat"])
        graph.insert_after(graph.nodes[0], flat, make_node("Add", [bias, flat.output[0]], [norm.input[2]]))


def _subsample_in_groups(graph: EditedGraph) -> None:
    """The first convolution's output is the largest value. The next is depthwise, so a part at a time will do."""
    first, depthwise = graph.of_kind("Conv")[:2]
    chain, channels = [first, graph.user_of(first.output[0]), depthwise], len(graph.weights[first.input[1]]())
    nodes, parts = [], []
    for start in range(0, channels, _CHANNEL_GROUP):
        value, group = first.input[0], slice(start, min(start + _CHANNEL_GROUP, channels))
        for node in chain:
            weights = [graph.add_weight(f"{name}_{start}", graph.weights[name]()[group]) for name in node.input[1:]]
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            attributes |= {"group": group.stop - start} if node is depthwise else {}
            nodes.append(make_node(node.op_type, [value, *weights], [f"{node.output[0]}_{start}"], **attributes))
            value = nodes[-1].output[0]
        parts.append(value)
    graph.insert_after(depthwise, *nodes, make_node("Concat", parts, depthwise.output, axis=1))
    graph.nodes = [node for node in graph.nodes if node not in chain]


def _drop_units(graph: EditedGraph, activation: onnx.NodeProto, idle: IdleUnits, limit: WeightRange) -> None:
    """What the dropped units gave on average goes into the bias."""
    first, second = graph.maker_of(activation.input[0]), graph.user_of(activation.output[0])
    bias = np.einsum("u,uw->w", idle.means, output_weights(graph, activation)[idle.units])
    if len(second.input) > _BIAS:
        bias += graph.weights[second.input.pop()]()
    second.input.append(graph.add_weight(f"{second.output[0]}_bias", bias))

    def without_columns(array: NDArray[Any]) -> NDArray[Any]:
        return np.delete(array, idle.units, axis=-1)

    for name in first.input[_WEIGHT:]:
        graph.change_weight(name, without_columns)
    graph.change_weight(second.input[_WEIGHT], lambda rows: within_range(np.delete(rows, idle.units, axis=0), limit))
