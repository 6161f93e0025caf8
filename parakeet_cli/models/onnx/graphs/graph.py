"""Writing one ONNX graph, with its weights going to disk a tensor at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from parakeet_cli.models.onnx.quantise import WeightRange, quantise
from parakeet_cli.units import Floats

_CONTRIB = "com.microsoft"
_CONTRIB_OPS = {"DynamicQuantizeMatMul", "FusedMatMul", "MultiHeadAttention", "QuickGelu"}
_PAGE_BYTES = 4096  # aligned weights can be mapped instead of copied

Operand = str | NDArray[Any] | list[int]  # a value's name, a weight, or a short int64 constant


class Graph:
    """Collects nodes. `limit` is the range of the 8-bit weights, or None for fp32."""

    def __init__(self, data: BinaryIO, limit: WeightRange | None) -> None:
        self._data = data
        self._limit = limit
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: Sequence[int | str], kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def ops(self, kind: str, count: int, *operands: Operand, **attributes: Any) -> list[str]:
        """Add a node with `count` outputs."""
        inputs = [item if isinstance(item, str) else self._constant(item) for item in operands]
        name = f"{kind}_{len(self._nodes)}"
        outputs = [f"{name}_{index}" for index in range(count)]
        self._nodes.append(make_node(kind, inputs, outputs, **attributes))
        return outputs

    def linear(self, x: str, weight: Floats, bias: Floats | None = None) -> str:
        """Multiply x by a weight of [outputs, inputs], in the graph's precision."""
        if self._limit is None:
            product = self.op("MatMul", x, weight.T)
            return product if bias is None else self.op("Add", product, bias)
        integers, scale = quantise(weight.T, self._limit)
        zero_point = np.zeros(len(scale), np.int8)
        rest = [] if bias is None else [bias]
        return self.op("DynamicQuantizeMatMul", x, integers, scale, zero_point, *rest)

    def save(self, path: Path, outputs: Mapping[str, str], **metadata: str) -> None:
        for name, value in outputs.items():
            self._nodes.append(helper.make_node("Identity", [value], [name]))
        declared = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, declared, self._tensors)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        helper.set_model_props(model, metadata)
        path.write_bytes(model.SerializeToString())

    def _constant(self, value: NDArray[Any] | list[int]) -> str:
        name = f"constant_{len(self._tensors)}"
        array = np.array(value, np.int64) if isinstance(value, list) else value
        self._tensors.append(stored_tensor(self._data, name, array))
        return name


def make_node(kind: str, inputs: Sequence[str], outputs: Sequence[str], **attributes: Any) -> onnx.NodeProto:
    domain = _CONTRIB if kind in _CONTRIB_OPS else ""
    return helper.make_node(kind, inputs, outputs, outputs[0], domain=domain, **attributes)


def stored_tensor(data: BinaryIO, name: str, array: NDArray[Any]) -> TensorProto:
    """Make an initializer. A large one is written to `data`, and only its position is kept."""
    if array.nbytes <= 16 * _PAGE_BYTES:
        return numpy_helper.from_array(array, name)
    data.write(bytes(-data.tell() % _PAGE_BYTES))
    tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
    tensor.data_location = TensorProto.EXTERNAL
    place = {"location": Path(data.name).name, "offset": data.tell(), "length": array.nbytes}
    for key, entry in place.items():
        tensor.external_data.add(key=key, value=str(entry))
    data.write(array.tobytes())
    return tensor
