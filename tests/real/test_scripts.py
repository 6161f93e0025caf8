"""Every file in benchmarks/ and scripts/ is run once, on a tiny input, so that none is left broken by a change."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from safetensors.numpy import load_file, save_file

from parakeet_cli import render
from parakeet_cli.about import EXAMPLE
from parakeet_cli.models.calibration import DATA
from tests.models.graphs import write_checkpoint
from tests.places import ROOT, program, read, speaker_model_file

pytestmark = [pytest.mark.real, pytest.mark.skipif(sys.platform != "linux", reason="they are tools for Linux")]
TEXT = EXAMPLE.with_suffix(".txt").read_text("utf-8").strip()


def run(script, *arguments, **variables):
    line = [sys.executable, ROOT / script, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, encoding="utf-8", env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def manifest(*rows):
    example = {"audio_filepath": str(EXAMPLE), "text": TEXT, "lang": "en"}
    Path("manifest.jsonl").write_text("".join(json.dumps(example | row) + "\n" for row in rows or [{}]))
    return "manifest.jsonl"


@pytest.fixture
def own_cache(monkeypatch):
    monkeypatch.setenv("PARAKEET_HOME", os.path.abspath("cache"))


@pytest.fixture
def with_transformers(monkeypatch):
    """It needs an older tokenizers than we do, so it is installed in a folder of its own."""
    folder = os.environ.get("PARAKEET_TEST_TRANSFORMERS") or pytest.skip("PARAKEET_TEST_TRANSFORMERS is not set")
    monkeypatch.setenv("PYTHONPATH", f"{folder}:{ROOT}")


@pytest.fixture
def saved(model):
    Path("a.json").write_text(render(model.transcribe(EXAMPLE), "json"), "utf-8")
    return "a.json"


def test_no_file_is_left_out():
    source = Path(__file__).read_text("utf-8")
    imported_by_others = {"ceiling.py", "inner_values.py", "random_models.py"}
    files = [path for folder in ("benchmarks", "scripts") for path in (ROOT / folder).glob("*.py")]
    assert {path.name for path in files if f'"{path.parent.name}/{path.name}"' not in source} == imported_by_others


def test_align(model):
    assert "'words': 54, 'aligned': 54" in run("benchmarks/align.py", manifest({}, {}))


def test_breaks():
    assert "0 of 3 breaks" in run("benchmarks/breaks.py", f"en={EXAMPLE.with_suffix('.txt')}")


def test_glossary(model):
    misspelt = {"text": TEXT.replace("lighthouse", "Lytehowse")}
    printed = run("benchmarks/glossary.py", manifest(misspelt, misspelt), "--timed-terms", 0)
    assert "of which 1 were wrong: {" in printed and "'later': 1, 'later, right': 1" in printed


def test_calls(model):
    program("ffmpeg")
    soundfile.write("a.mp3", np.tile(read(EXAMPLE), 4), 16_000)
    Path("a.tsv").write_text("0\t15\tA\n15\t30\tB\n")
    assert run("benchmarks/calls.py", ".", PARAKEET_SPEAKER_MODEL=speaker_model_file()) == "2 speaking, 1 found: 1\n"


def test_compare(model):
    program("ffmpeg")
    soundfile.write("a.wav", read(EXAMPLE, end=3.2), 16_000)
    sentence = manifest({"audio_filepath": "a.wav", "text": TEXT.partition(".")[0]})
    assert run("benchmarks/compare.py", sentence, "a.wav", "--rounds", 1, "--peers").count(" 0.00") == 4


def test_dictate(model, installed):
    program("pulseaudio")
    assert "The lighthouse keeper" in run("benchmarks/dictate.py", EXAMPLE, 2)


def test_drift(model):
    assert run("benchmarks/drift.py", EXAMPLE, 9).count("echoed") == 2


def test_gpu(own_cache):
    pytest.importorskip("torch")
    weights = write_checkpoint(Path("tiny")) / "model.safetensors"
    tensors = load_file(weights)
    tensors["joint.head.bias"][[0, -1]] = 30  # a confident word every two frames
    save_file(tensors, weights)
    speakers = {"PARAKEET_SPEAKER_MODEL": str(speaker_model_file())}
    assert "the encoder alone" in run("benchmarks/gpu.py", "--device", "cpu", "--model", "tiny", **speakers)


def test_host(model):
    assert run("benchmarks/host.py", EXAMPLE).count("times real time") == 3


def test_page(saved):
    program("chromedriver"), program("ffmpeg")
    assert "a frame while scrolling" in run("benchmarks/page.py", saved, 20)


def test_read_speech():
    Path("corpus").mkdir()
    shutil.copy(EXAMPLE, "corpus/1-2-3.flac")
    Path("corpus/1-2.trans.txt").write_text(f"1-2-3 {TEXT}")
    Path("ids.txt").write_text("1-2-3")
    run("benchmarks/read_speech.py", "corpus", "ids.txt", "out", "--turns")
    assert json.loads(Path("out/manifest.jsonl").read_text())["text"] == TEXT


def test_search(saved):
    assert "['lighthouse']: 4 matches" in run("benchmarks/search.py", 0.01, saved)


def test_voices():
    for name in ("1-1.flac", "1-2.flac"):
        shutil.copy(EXAMPLE, name)
    assert "'enrolled, named': 1" in run("benchmarks/voices.py", ".", PARAKEET_SPEAKER_MODEL=speaker_model_file())


def test_export_onnx_and_a_peer_that_reads_it(with_transformers):
    pytest.importorskip("onnx_asr")
    folder = write_checkpoint(Path("tiny"))
    run("scripts/export_onnx.py", "onnx", folder)
    soundfile.write("a.wav", read(EXAMPLE), 16_000)
    assert "w" in run("benchmarks/peer.py", ".", "onnx-asr-int8", 1, "whole", "a.wav")


def test_export_gguf():
    pytest.importorskip("gguf")
    run("scripts/export_gguf.py", "a.gguf", write_checkpoint(Path("tiny")))
    assert Path("a.gguf").read_bytes().startswith(b"GGUF")


def test_find_pruned_neurons(own_cache):
    run("scripts/find_pruned_neurons.py", write_checkpoint(Path("tiny")), "a.npz", manifest())
    assert np.load("a.npz")["block_count"] == 2


def test_fit_languages(own_cache):
    clips = manifest(*({"lang": code, "offset": start} for start, code in enumerate(["en", "en", "de", "de"])))
    run("scripts/fit_languages.py", write_checkpoint(Path("tiny"), layers=18), "a.npz", clips)
    assert set(np.load("a.npz")) == set(np.load(DATA / "tdt-0.6b-v3.languages.npz"))


def test_fit_overlap(model):
    pytest.importorskip("torch")
    run("scripts/fit_overlap.py", "a.npz", manifest(), "--mixtures", 2)
    assert np.load("a.npz")["weights"].shape == np.load(DATA / "tdt-0.6b-v3.overlap.npz")["weights"].shape


def test_fit_turns(model):
    pytest.importorskip("sklearn")
    run("scripts/fit_turns.py", "a.npz", f"one={manifest()}", f"another={manifest()}")
    assert np.load("a.npz")["weights"].shape == np.load(DATA / "tdt-0.6b-v3.turns.npz")["weights"].shape


@pytest.mark.parametrize("language", ["el", "ro", "ru"])
def test_list_lost_letters(language):
    pytest.importorskip("wordfreq")
    shipped = (ROOT / f"parakeet_cli/text/data/{language}.txt").read_text("utf-8")
    assert run("scripts/list_lost_letters.py", language) == shipped


def test_make_probes():
    run("scripts/make_probes.py", ".")
    assert Path("probe-full.onnx").read_bytes() == (DATA / "probe-full.onnx").read_bytes()


def test_make_reference(with_transformers):
    run("scripts/make_reference.py", "a.npz")
    stored = np.load(ROOT / "tests/models/reference.npz")
    np.testing.assert_allclose(np.load("a.npz")["frames"], stored["frames"], atol=1e-4)
