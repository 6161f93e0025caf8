"""Changing a graph that has been written, with one large weight in memory at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from parakeet_cli.models.onnx.graphs.graph import stored_tensor

Weight = Callable[[], NDArray[Any]]  # read, and changed, only when it is wanted


class EditedGraph:
    def __init__(self, path: Path) -> None:
        self._model = onnx.load(path, load_external_data=False)
        self.nodes: list[onnx.NodeProto] = list(self._model.graph.node)
        self.weights: dict[str, Weight] = {
            t.name: partial(_read, path.parent, t) for t in self._model.graph.initializer
        }

    def of_kind(self, kind: str) -> list[onnx.NodeProto]:
        return [node for node in self.nodes if node.op_type == kind]

    def maker_of(self, value: str) -> onnx.NodeProto:
        return next(node for node in self.nodes if value in node.output)

    def user_of(self, value: str) -> onnx.NodeProto:
        return next(node for node in self.nodes if value in node.input)

    def add_weight(self, name: str, array: NDArray[Any]) -> str:
        self.weights[name] = lambda: array
        return name

    def change_weight(self, name: str, change: Callable[[NDArray[Any]], NDArray[Any]]) -> None:
        before = self.weights[name]
        self.weights[name] = lambda: change(before())

    def add_input(self, name: str, shape: Sequence[int]) -> None:
        self._model.graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def add_output(self, name: str) -> None:
        self._model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def insert_after(self, node: onnx.NodeProto, *new: onnx.NodeProto) -> None:
        place = self.nodes.index(node) + 1
        self.nodes[place:place] = new

    def save(self, path: Path) -> None:
        old, used = self._model.graph, {name for node in self.nodes for name in node.input}
        with path.with_suffix(".data").open("wb") as data:
            tensors = [stored_tensor(data, name, weight()) for name, weight in self.weights.items() if name in used]
        graph = helper.make_graph(self.nodes, old.name, old.input, old.output, tensors)
        model = helper.make_model(graph, opset_imports=self._model.opset_import, ir_version=self._model.ir_version)
        model.metadata_props.extend(self._model.metadata_props)
        path.write_bytes(model.SerializeToString())


def _read(folder: Path, tensor: TensorProto) -> NDArray[Any]:
    if not (place := {entry.key: entry.value for entry in tensor.external_data}):
        return numpy_helper.to_array(tensor)
    kind = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    count = int(np.prod(tensor.dims))
    return np.fromfile(folder / place["location"], kind, count, offset=int(place["offset"])).reshape(tensor.dims)
