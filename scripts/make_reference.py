"""Store what transformers computes with the tests' tiny checkpoint, for the builder to be checked against.

    PYTHONPATH=. python scripts/make_reference.py tests/models/reference.npz

Needs torch and transformers.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForTDT

from tests.models.graphs import write_checkpoint

TOKENS = [5, 1, 3, 0]  # the blank first

with tempfile.TemporaryDirectory() as folder, torch.no_grad():
    model = AutoModelForTDT.from_pretrained(write_checkpoint(Path(folder, "tiny"))).eval()
    features = np.random.default_rng(1).normal(size=(96, 80)).astype(np.float16)
    outputs = model(torch.from_numpy(features).float()[None], decoder_input_ids=torch.tensor([TOKENS]))
    stored = {
        "features": features,
        "tokens": TOKENS,
        "frames": outputs.pooler_output[0],
        "scores": outputs.logits[0, 7],
    }
    np.savez_compressed(sys.argv[1], **stored)
