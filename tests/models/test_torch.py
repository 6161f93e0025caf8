"""The torch back end against the ONNX one, on a tiny model with random weights. On a GPU too, if there is one."""

import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from parakeet_cli.about import EXAMPLE
from parakeet_cli.batch.sharing import process_count
from parakeet_cli.engine.batcher import ModelRunner, Stats
from parakeet_cli.models.features import EncoderInput, features_of
from parakeet_cli.models.interface import Cancel, DecodeRequest, EncodeRequest, NextTokenRequest, Runtime
from parakeet_cli.models.speaker_model import OnnxSpeakerModel
from parakeet_cli.models.store.prepare import prepare, prepare_checkpoint, prepare_speaker_model
from parakeet_cli.pipeline.tdt import greedy_decode, run_joint, state_after
from tests.models.graphs import write_checkpoint
from tests.places import read, speaker_model_file
from tests.scripted import SENTENCES, hush, speak

torch = pytest.importorskip("torch")
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available(), *["mps"] * torch.backends.mps.is_available()]
SPEECH = speak("One two _0.4 three " + SENTENCES) + 3 * hush(7.2, seed=1)
STRETCHES = [
    EncoderInput(SPEECH),
    EncoderInput(SPEECH[:1280]),
    EncoderInput(SPEECH[:33_333], (4, 0)),
    EncoderInput(SPEECH[777:50_000], (4, 4), 0.82),
    EncoderInput(SPEECH[:90_001], (0, 3), 1.3, skipped=(range(10, 14), range(30, 31))),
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
    for audio, row in zip(STRETCHES, batched.batches.answer(list(map(EncodeRequest, STRETCHES))), strict=True):
        features, hops = features_of(audio, 80)
        assert np.array_equal(row.hops, hops)
        assert error(row.frames, batched.batches.answer([EncodeRequest(audio)])[0].frames) < 1e-4
        assert error(row.frames, onnx.encoder.encode(features, None, Cancel())[0]) < 2e-3


def test_half_precision_is_within_a_hundredth(folder, batched, runtime):
    half, requests = prepare_checkpoint(folder, "fp16").load(runtime), list(map(EncodeRequest, STRETCHES))
    for rough, exact in zip(half.batches.answer(requests), batched.batches.answer(requests), strict=True):
        assert 0 < error(rough.frames, exact.frames) < 0.01


def test_a_row_of_nonsense_spoils_no_other(batched):
    good, _ = batched.batches.answer([EncodeRequest(STRETCHES[2]), EncodeRequest(EncoderInput(SPEECH * np.nan))])
    assert error(good.frames, batched.batches.answer([EncodeRequest(STRETCHES[2])])[0].frames) < 1e-4


def test_lockstep_decoding_is_greedy_decoding(batched):
    random, mask = np.random.default_rng(0), np.float32([-np.inf, 0, -np.inf, 0, 0, 0])
    frames = [random.normal(0, 3, (count, 16)).astype(np.float32) for count in (1, 9, 40, 140, 400)]
    requests = [
        DecodeRequest(rows, range(len(rows)), mask=m, flush=f) for rows in frames for m in (None, mask) for f in (0, 1)
    ]
    for _ in range(2):  # the second time from the states of the first
        answers = batched.batches.answer(requests)
        for request, ours in zip(requests, answers, strict=True):
            theirs = greedy_decode(batched.transducer, request)
            assert [t._replace(confidence=0) for t in ours.tokens] == [t._replace(confidence=0) for t in theirs.tokens]
            assert [t.confidence for t in ours.tokens] == pytest.approx([t.confidence for t in theirs.tokens], abs=1e-3)
            assert ours.log_probability == pytest.approx(theirs.log_probability, rel=1e-3, abs=1e-3)
            assert ours.state.overshoot == theirs.state.overshoot
        requests = [r._replace(state=a.state) for r, a in zip(requests, answers, strict=True)]
    assert any(token.flushed for answer in answers for token in answer.tokens)


def test_the_next_token_is_scored_as_with_onnx(onnx, batched):
    requests = [NextTokenRequest(np.linspace(-1, 1, 16, dtype=np.float32), tokens) for tokens in ([1], [4, 0, 2])]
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


def test_a_gpu_that_the_build_has_no_kernels_for_is_named_or_passed_over(command, folder, recording, monkeypatch):
    def ones(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    line = "transcribe", recording("a.wav"), "--model", folder
    command(*line, "--device", "cuda").refused(3, "no kernel image")
    auto = command(*line, "--device", "auto")
    assert (auto.code, auto.out) == (0, command(*line).out) and "so the CPU is used" in auto.err


@pytest.mark.parametrize(
    ("free_gb", "precision", "count"), [([80], "fp16", 8), ([30], "fp16", 3), ([30], "fp32", 1), ([80, 17], "fp16", 4)]
)
def test_processes_are_counted_by_the_free_memory(monkeypatch, free_gb, precision, count):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(free_gb))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (free_gb[index] * 1e9, 80e9))
    prepared = SimpleNamespace(backend="torch", device="cuda", threads=16, source=SimpleNamespace(precision=precision))
    assert process_count(prepared, [SimpleNamespace(is_all_files=True)] * 100) == count


@pytest.fixture
def convolutions(monkeypatch):
    """The thread and the shape of each batch's first convolution."""
    seen, conv2d = [], torch.nn.functional.conv2d

    def noted(x, *arguments, **settings):
        seen.extend([(threading.get_ident(), x.shape)] * (x.shape[1] == 1))
        return conv2d(x, *arguments, **settings)

    monkeypatch.setattr(torch.nn.functional, "conv2d", noted)
    return seen


def test_batches_from_any_thread_run_on_one_and_in_few_shapes(batched, convolutions):
    batches = [[EncodeRequest(EncoderInput(SPEECH[: 21_000 + 900 * n]))] * (5 + n % 4) for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(batched.batches.answer, batches))
    assert list(map(len, answers)) == list(map(len, batches))
    assert [len(set(column)) for column in zip(*convolutions, strict=True)] == [1, 2]


def test_the_decoder_takes_the_frames_that_stayed_on_the_device(batched):
    (row,) = batched.batches.answer([EncodeRequest(STRETCHES[0])])
    from_host = DecodeRequest(row.frames, range(len(row.frames)))
    from_device = from_host._replace(frames=0 * row.frames, on_device=row.on_device)
    first, second = batched.batches.answer([from_host, from_device])
    assert [token[:3] for token in first.tokens] == [token[:3] for token in second.tokens] != []


def test_a_batch_that_ran_out_of_memory_is_freed_before_its_halves_are_tried(batched, monkeypatch):
    alive, conv2d = [], torch.nn.functional.conv2d

    def in_room_for_six_rows(x, *arguments, **settings):
        if x.shape[1] == 1:
            alive.append(weakref.ref(x))
            if sum(len(held()) for held in alive if held() is not None) > 6:
                raise RuntimeError("CUDA out of memory")
        return conv2d(x, *arguments, **settings)

    monkeypatch.setattr(torch.nn.functional, "conv2d", in_room_for_six_rows)
    backend = ModelRunner(batched, Stats())
    answers = backend.answer([EncodeRequest(STRETCHES[2])] * 8, Cancel())
    assert backend.batch_size == 4 and not any(isinstance(answer, Exception) for answer in answers)


def test_voices_in_a_batch_are_as_alone_and_as_with_onnx(batched):
    path, speech = prepare_speaker_model(speaker_model_file()), read(EXAMPLE)
    pieces = [speech[8000 : 8000 + size] for size in (48_000, 17_001, 9000, 3000, 30_000)]
    ours = batched.load_speaker_model(path)
    for piece, row in zip(pieces, ours.embed(pieces), strict=True):
        assert error(row, ours.embed([piece])[0]) < 2e-3
        assert row @ OnnxSpeakerModel(path, Runtime()).embed([piece])[0] > 0.97


def test_speakers_are_found_on_the_device(command, folder, recording, convolutions):
    line = "transcribe", recording("a.wav", SPEECH), "--model", folder, "--precision", "fp32", "--no-repair"
    line += "--num-speakers", 1, "--speaker-model", speaker_model_file()
    assert command(*line, "--backend", "torch").out == command(*line).out != ""
    assert any(shape[2] == 80 for _, shape in convolutions)  # only the voice model has its bands first


def test_each_process_claims_a_gpu_of_its_own(monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    code = "from parakeet_cli.models.torch.device import claim_gpu; print(claim_gpu(2), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(4)]
    claimed = sorted(int(process.stdout.readline()) for process in processes)
    for process in processes:
        process.communicate(b"\n")
    assert claimed == [0, 0, 1, 1]
