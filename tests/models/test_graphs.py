"""What the built graphs compute, and how they are run."""

import threading
from pathlib import Path

import numpy as np
import pytest
from onnx import parser

from parakeet_cli.models.interface import Cancel, CancelledError, Runtime
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.models.store.prepare import prepare
from tests.models.graphs import write_checkpoint

REFERENCE = np.load(Path(__file__).parent / "reference.npz")  # from scripts/make_reference.py


def test_the_builder_agrees_with_transformers(tmp_path):
    model = prepare(write_checkpoint(tmp_path / "tiny"), "fp32").load(Runtime())
    frames, memory, scores = model.encoder.encode(REFERENCE["features"].astype(np.float32), None, Cancel())[0], None, []
    for token in REFERENCE["tokens"]:
        row, memory = model.transducer.joint(frames[7], model.transducer.predict(token, memory))
        scores.append(row)
    np.testing.assert_allclose(frames, REFERENCE["frames"], atol=1e-3)
    np.testing.assert_allclose(scores, REFERENCE["scores"], atol=1e-3)


def test_a_graph_stops_in_mid_run_when_its_job_is_cancelled():
    endless = parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 17]> count (int64 steps, float[1] x) => (float[1] y) {
            y = Loop(steps, , x) <body = step (int64 i, bool go, float[1] a) => (bool on, float[1] b) {
                on = Identity(go)
                b = Neg(a)
            }>
        }"""
    )
    session, cancel = OnnxSession(endless.SerializeToString(), Runtime()), Cancel()
    threading.Timer(0.2, cancel.set).start()
    with pytest.raises(CancelledError):
        session.run(["y"], {"steps": np.array(10**7), "x": np.ones(1, np.float32)}, cancel)
