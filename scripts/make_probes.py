"""Write the graphs that test whether a CPU's 8-bit matmuls overflow.

python scripts/make_probes.py parakeet_cli/models/data
"""

import json
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from parakeet_cli.models.onnx.graphs.graph import make_node
from parakeet_cli.models.onnx.quantise import WeightRange, probe_path, quantise

SIGNS = np.array([[1, 1, 1, 1], [1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0]], np.float32)
WORST = np.tile(np.concatenate([SIGNS, -SIGNS]).T, (16, 4))  # whichever rows a kernel adds first


def probe_graph(weights: np.ndarray) -> bytes:
    """Build y = x times the weights, which are constants as they are in the model."""
    constants = [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(np.ones(weights.shape[1], "f"), "s")]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", len(weights)])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph([make_node("DynamicQuantizeMatMul", "xws", "y")], "probe", [x], [y], constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    helper.set_model_props(model, {"expected": json.dumps((255 * weights.sum(axis=0, dtype=np.int64)).tolist())})
    return model.SerializeToString()


if __name__ == "__main__":
    for limit in (WeightRange.FULL, WeightRange.PAIRED):
        Path(sys.argv[1], probe_path(limit).name).write_bytes(probe_graph(quantise(WORST, limit)[0]))
