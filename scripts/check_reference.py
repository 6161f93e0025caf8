"""Compare our features and fp32 graphs with transformers, on the example recording.

    PYTHONPATH=. python scripts/check_reference.py

Needs the packages in benchmarks/requirements.txt, 3 GB of temporary space and 6 GB of memory.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForTDT, AutoProcessor

from parakeet_cli.models.features import log_mel, normalise
from parakeet_cli.models.interface import Cancel, Runtime
from parakeet_cli.models.onnx.graphs import build
from parakeet_cli.models.onnx.native import load_native
from parakeet_cli.package_data import EXAMPLE

TOLERANCE = 1e-3  # of the largest value


@torch.no_grad()
def main() -> int:
    source = snapshot_download("nvidia/parakeet-tdt-0.6b-v3", allow_patterns=["*.json", "*.safetensors"])
    samples, rate = soundfile.read(EXAMPLE, dtype="float32")
    features = normalise(log_mel(samples, 128))
    their_features = AutoProcessor.from_pretrained(source)(samples, sampling_rate=rate)["input_features"]
    reference = AutoModelForTDT.from_pretrained(source).eval()
    tokens = [reference.config.blank_token_id, 515, 301, 3158]
    theirs = reference(torch.from_numpy(features)[None], decoder_input_ids=torch.tensor([tokens]))

    with tempfile.TemporaryDirectory() as folder:
        build(source, {path.name: path for path in Path(source).iterdir()}, Path(folder), None)
        model = load_native(Path(folder), Runtime(threads=2))
        frames, memory, scores = model.encoder.encode(features, None, Cancel())[0], None, []
        for token in tokens:
            row, memory = model.transducer.joint(frames[20], model.transducer.predict(token, memory))
            scores.append(row)

    pairs = {
        "features": (features, their_features[0, : len(features)]),
        "encoder": (frames, theirs.pooler_output[0]),
        "predictor and joint": (np.stack(scores), theirs.logits[0, 20]),
    }
    errors = {name: np.abs(a - b.numpy()).max() / np.abs(a).max() for name, (a, b) in pairs.items()}
    for name, error in errors.items():
        print(f"{name}: largest difference is {error:.1e} of the largest value")
    return int(max(errors.values()) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
