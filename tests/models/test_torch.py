"""The torch back end against the ONNX one, on a tiny model with random weights. On a GPU too, if there is one."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from parakeet_cli.decode.greedy import greedy, run_joint, state_after
from parakeet_cli.models.interface import Cancel, Runtime
from parakeet_cli.models.requests import Decode, Encode, NextToken
from parakeet_cli.models.store.prepare import prepare, prepare_checkpoint
from parakeet_cli.models.stretch import Stretch, features_of
from tests.models.graphs import write_checkpoint
from tests.scripted import SENTENCES, hush, speak

torch = pytest.importorskip("torch")
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available(), *["mps"] * torch.backends.mps.is_available()]
SPEECH = speak("One two _0.4 three " + SENTENCES) + 3 * hush(7.2, seed=1)
STRETCHES = [
    Stretch(SPEECH),
    Stretch(SPEECH[:1280]),
    Stretch(SPEECH[:33_333], (4, 0)),
    Stretch(SPEECH[777:50_000], (4, 4), 0.82),
    Stretch(SPEECH[:90_001], (0, 3), 1.3, shorten_pauses=True),
]


@pytest.fixture
def folder(tmp_path):
    return write_checkpoint(tmp_path / "tiny")


@pytest.fixture
def onnx(folder):
    return prepare(folder, "fp32").load(Runtime())


@pytest.fixture(params=DEVICES)
def runtime(request):
    return Runtime(device=request.param)


@pytest.fixture
def batched(folder, runtime):
    return prepare_checkpoint(folder, "fp32").load(runtime)


def error(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


def test_each_row_of_a_batch_has_the_frames_that_it_has_alone_and_with_onnx(onnx, batched):
    for stretch, row in zip(STRETCHES, batched.batches.answer(list(map(Encode, STRETCHES))), strict=True):
        features, hops = features_of(stretch, 80)
        assert np.array_equal(row.hops, hops)
        assert error(row.frames, batched.batches.answer([Encode(stretch)])[0].frames) < 1e-4
        assert error(row.frames, onnx.encoder.encode(features, None, Cancel())[0]) < 2e-3


def test_half_precision_is_within_a_hundredth(folder, batched, runtime):
    half, requests = prepare_checkpoint(folder, "fp16").load(runtime), list(map(Encode, STRETCHES))
    for rough, exact in zip(half.batches.answer(requests), batched.batches.answer(requests), strict=True):
        assert 0 < error(rough.frames, exact.frames) < 0.01


def test_a_row_of_nonsense_spoils_no_other(batched):
    good, _ = batched.batches.answer([Encode(STRETCHES[2]), Encode(Stretch(SPEECH * np.nan))])
    assert error(good.frames, batched.batches.answer([Encode(STRETCHES[2])])[0].frames) < 1e-4


def test_lockstep_decoding_is_greedy_decoding(batched):
    random, mask = np.random.default_rng(0), np.float32([-np.inf, 0, -np.inf, 0, 0, 0])
    frames = [random.normal(0, 3, (count, 16)).astype(np.float32) for count in (1, 9, 40, 140, 400)]
    requests = [
        Decode(rows, range(len(rows)), mask=m, flush=f) for rows in frames for m in (None, mask) for f in (0, 1)
    ]
    for _ in range(2):  # the second time from the states of the first
        answers = batched.batches.answer(requests)
        for request, ours in zip(requests, answers, strict=True):
            theirs = greedy(batched.transducer, request)
            assert [t._replace(confidence=0) for t in ours.tokens] == [t._replace(confidence=0) for t in theirs.tokens]
            assert [t.confidence for t in ours.tokens] == pytest.approx([t.confidence for t in theirs.tokens], abs=1e-3)
            assert ours.log_probability == pytest.approx(theirs.log_probability, rel=1e-3, abs=1e-3)
            assert ours.state.jump == theirs.state.jump
        requests = [r._replace(state=a.state) for r, a in zip(requests, answers, strict=True)]
    assert any(token.flushed for answer in answers for token in answer.tokens)


def test_the_next_token_is_scored_as_with_onnx(onnx, batched):
    requests = [NextToken(np.linspace(-1, 1, 16, dtype=np.float32), tokens) for tokens in ([1], [4, 0, 2])]
    for (frame, tokens), scores in zip(requests, batched.batches.answer(requests), strict=True):
        expected = run_joint(onnx.transducer, frame, state_after(onnx.transducer, frame, tokens)).scores
        np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_the_command_gives_the_same_text_with_either_back_end(command, folder, recording):
    line = "transcribe", recording("a.wav", SPEECH), "--model", folder, "--precision", "fp32", "--no-repair"
    assert command(*line, "--backend", "torch").out == command(*line).out != ""


def test_a_missing_gpu_is_named(command, folder, recording, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    line = "transcribe", recording("a.wav"), "--model", folder, "--backend", "torch"
    command(*line, "--device", "cuda").refused(3, "no cuda device")
    assert command(*line, "--device", "auto").code == 0


def test_each_process_claims_a_gpu_of_its_own(monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    code = "from parakeet_cli.models.store.gpus import claim_gpu; print(claim_gpu(2), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(4)]
    claimed = sorted(int(process.stdout.readline()) for process in processes)
    for process in processes:
        process.communicate(b"\n")
    assert claimed == [0, 0, 1, 1]
