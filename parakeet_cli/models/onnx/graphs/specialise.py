"""Applying a calibration to built graphs: adding language steering, pruning neurons, and lowering the peak memory.

This starts from the graphs and not from the checkpoint, so that a cache can be upgraded without a download.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from parakeet_cli.models.calibration import Calibration, LanguageVectors, PrunedNeurons
from parakeet_cli.models.onnx.graphs.editing import EditedGraph
from parakeet_cli.models.onnx.graphs.graph import make_node
from parakeet_cli.models.onnx.quantise import WeightRange, within_range

_MATMUL = "DynamicQuantizeMatMul"
_INPUT, _WEIGHT, _SCALE, _ZERO_POINT, _BIAS = range(5)  # its operands
_NORMS_PER_LAYER, _ACTIVATIONS_PER_LAYER = 5, 3
_CHANNEL_GROUP = 32  # two blocks of the widest convolution kernel


def specialise(source: Path, target: Path, calibration: Calibration, limit: WeightRange | None) -> None:
    """Write the calibrated graphs into `target`. Those in fp32 are the reference, and are not pruned."""
    graph = EditedGraph(source / "encoder.onnx")
    _add_steering(graph, calibration.languages())
    _subsample_in_groups(graph)
    if limit:
        for activation, pruned in zip(feed_forward_activations(graph), calibration.pruned_neurons(), strict=True):
            _prune(graph, activation, pruned, limit)
        for matmul in graph.of_kind(_MATMUL):
            matmul.input[_ZERO_POINT] = ""  # they are all 0, and the kernel is faster for knowing it
    graph.save(target / "encoder.onnx")
    for path in (path for path in source.iterdir() if path.stem not in ("encoder", "stamp")):
        shutil.copyfile(path, target / path.name)


def layer_outputs(graph: EditedGraph) -> list[onnx.NodeProto]:
    """Return the last norm of each conformer layer."""
    return graph.of_kind("LayerNormalization")[_NORMS_PER_LAYER - 1 :: _NORMS_PER_LAYER]


def feed_forward_activations(graph: EditedGraph) -> list[onnx.NodeProto]:
    """Return the two feed-forward activations of each layer. The one between them is the convolution's."""
    return [node for index, node in enumerate(graph.of_kind("QuickGelu")) if index % _ACTIVATIONS_PER_LAYER != 1]


def output_weights(graph: EditedGraph, activation: onnx.NodeProto) -> NDArray[np.float32]:
    """Return the weights [neurons, width] of the matmul after an activation, as floats."""
    matmul = graph.user_of(activation.output[0])
    return np.asarray(graph.weights[matmul.input[_WEIGHT]]() * graph.weights[matmul.input[_SCALE]](), np.float32)


def _add_steering(graph: EditedGraph, vectors: LanguageVectors) -> None:
    """Add an input whose rows are added to the steered layers, and make the middle layer an output."""
    layers = layer_outputs(graph)
    rows = [f"steering_{layer}" for layer in vectors.steered_layers]
    graph.add_input("steering", vectors.steering.shape[1:])
    graph.nodes.insert(0, make_node("Split", ["steering"], rows))
    middle = layers[vectors.language_layer]
    graph.insert_after(middle, make_node("Identity", middle.output, ["language"]))
    graph.add_output("language")
    for layer, row in zip(vectors.steered_layers, rows, strict=True):
        norm = layers[layer]  # its bias is added last, so the vector costs nothing there
        bias, norm.input[2] = norm.input[2], f"{row}_bias"
        flat = make_node("Reshape", [row, graph.add_weight("flat", np.array([-1]))], [f"{row}_flat"])
        graph.insert_after(graph.nodes[0], flat, make_node("Add", [bias, flat.output[0]], [norm.input[2]]))


def _subsample_in_groups(graph: EditedGraph) -> None:
    """Run the first two convolutions on a few channels at a time, since the value between them is the largest."""
    first, depthwise = graph.of_kind("Conv")[:2]
    chain = [first, graph.user_of(first.output[0]), depthwise]
    channels = len(graph.weights[first.input[1]]())
    nodes, parts = [], []
    for start in range(0, channels, _CHANNEL_GROUP):
        value = first.input[0]
        group = slice(start, min(start + _CHANNEL_GROUP, channels))
        for node in chain:
            weights = [graph.add_weight(f"{name}_{start}", graph.weights[name]()[group]) for name in node.input[1:]]
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            attributes |= {"group": group.stop - start} if node is depthwise else {}
            nodes.append(make_node(node.op_type, [value, *weights], [f"{node.output[0]}_{start}"], **attributes))
            value = nodes[-1].output[0]
        parts.append(value)
    graph.insert_after(depthwise, *nodes, make_node("Concat", parts, depthwise.output, axis=1))
    graph.nodes = [node for node in graph.nodes if node not in chain]


def _prune(graph: EditedGraph, activation: onnx.NodeProto, pruned: PrunedNeurons, limit: WeightRange) -> None:
    """Remove the pruned neurons. Their mean contribution is added to the bias."""
    first = graph.maker_of(activation.input[0])
    second = graph.user_of(activation.output[0])
    bias = np.einsum("u,uw->w", pruned.means, output_weights(graph, activation)[pruned.units])
    if len(second.input) > _BIAS:
        bias += graph.weights[second.input.pop()]()
    second.input.append(graph.add_weight(f"{second.output[0]}_bias", bias))

    def without_columns(array: NDArray[Any]) -> NDArray[Any]:
        return np.delete(array, pruned.units, axis=-1)

    for name in first.input[_WEIGHT:]:
        graph.change_weight(name, without_columns)
    graph.change_weight(second.input[_WEIGHT], lambda rows: within_range(np.delete(rows, pruned.units, axis=0), limit))
