"""The torch back end with the real weights, on the CPU."""

from pathlib import Path

import numpy as np
import pytest

import parakeet_cli
from parakeet_cli.about import EXAMPLE
from parakeet_cli.models.features import EncoderInput
from parakeet_cli.models.interface import EncodeRequest
from tests.places import read

pytestmark = pytest.mark.real
pytest.importorskip("torch")


def test_a_batch_of_mixed_lengths_is_each_row_alone_and_gives_the_text_of_onnx(model, command):
    speech = read(EXAMPLE)
    Path("a.txt").write_text(EXAMPLE.with_suffix(".txt").read_text().replace("lighthouse", "Lytehowse"))
    assert command("glossary", "learn", EXAMPLE, "a.txt").code == 0  # "lighthouse" is a word, so only its sound tells
    assert "Lytehowse" in model.transcribe(speech, glossary=True).text
    with parakeet_cli.load(backend="torch") as batched:
        networks, steering = batched._engine.model.batches, batched._engine.model.vectors.steering
        requests = [
            EncodeRequest(EncoderInput(speech[: 6007 * n], (n % 3, n % 2)), steering[n] if n % 2 else None)
            for n in range(1, 9)
        ]
        together = networks.answer(requests)
        for row in (0, 3, 6):
            (alone,) = networks.answer([requests[row]])
            for ours, theirs in ((together[row].frames, alone.frames), (together[row].hidden, alone.hidden)):
                assert np.linalg.norm(ours - theirs) < 1e-4 * np.linalg.norm(theirs)
        ours, theirs = (each.transcribe(speech, center=4, hotwords=["lighthouse"]) for each in (batched, model))
        assert len({each.transcribe(speech, glossary=True).text.replace(",", "") for each in (batched, model)}) == 1
    assert (
        ours.language == "en"
        and [w.text.strip(".,").lower() for w in ours.words] == [w.text.strip(".,").lower() for w in theirs.words] != []
    )
