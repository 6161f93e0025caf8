"""The transducer's two small networks, each for one step."""

from onnx import TensorProto

from parakeet_cli.models.checkpoint import Checkpoint
from parakeet_cli.models.onnx.graphs.graph import Graph


def predictor(g: Graph, model: Checkpoint) -> dict[str, str]:
    """An LSTM over tokens. Its memory has two rows for each layer: hidden, then cell."""
    w, rows = model.below("decoder"), 2 * model.config["num_decoder_layers"]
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
    """Token scores, then duration scores."""
    width = model.config["decoder_hidden_size"]
    both = g.op("Add", g.input("frame", [width]), g.input("prediction", [1, width]))
    return {"scores": g.linear(g.op("Relu", both), *model.layer("joint.head"))}
