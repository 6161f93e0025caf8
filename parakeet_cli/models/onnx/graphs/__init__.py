"""Building ONNX graphs from safetensors. This is imported only when a model has to be built."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.checkpoint import Checkpoint
from parakeet_cli.models.onnx.graphs.graph import Graph
from parakeet_cli.models.onnx.graphs.networks import encoder, joint, predictor
from parakeet_cli.models.onnx.quantise import WeightRange
from parakeet_cli.models.vocabulary import Vocabulary


def build(name: str, files: Mapping[str, Path], target: Path, limit: WeightRange | None) -> None:
    """Write the three graphs and the tokenizer into `target`: 8-bit, or fp32 without a `limit`."""
    try:
        Vocabulary.from_tokenizer(files["tokenizer.json"])
    except (ValueError, LookupError, TypeError) as error:
        message = f"cannot read tokenizer.json in {name} ({reason(error)}); save the tokenizer again"
        raise ModelError(message) from error
    try:
        model = Checkpoint(files)
        metadata = {
            "blank": str(model.config["blank_token_id"]),
            "durations": json.dumps(model.config.get("durations", [])),
        }
        for network in (encoder, predictor, joint):
            with (target / f"{network.__name__}.data").open("wb") as data:
                graph = Graph(data, limit)
                graph.save(target / f"{network.__name__}.onnx", network(graph, model), **metadata)
    except KeyError as error:
        message = f"{name} lacks the tensor or setting {error}; save the whole model again"
        raise ModelError(message) from error
    except (SafetensorError, ValueError, TypeError) as error:
        message = f"cannot read the weights in {name} ({reason(error)}); save them again as float32 or float16"
        raise ModelError(message) from error
    shutil.copyfile(files["tokenizer.json"], target / "tokenizer.json")
