"""`--model FOLDER`, in each layout."""

import numpy as np
import pytest

from parakeet_cli.engine.loading import load_engine, prepare_model
from parakeet_cli.models.interface import Cancel
from parakeet_cli.options import ModelChoice
from tests.models.graphs import write_checkpoint, write_eou, write_exported


@pytest.mark.parametrize(("durations", "suffix"), [(5, ".onnx"), (0, ".onnx"), (5, ".int8.onnx")])
def test_an_exported_tdt_or_rnnt_transcribes(command, recording, tmp_path, durations, suffix):
    folder = write_exported(tmp_path / "onnx", durations, suffix)
    path = recording("a.wav", "_ One two three One _")
    assert command("transcribe", path, "--model", folder) == (0, "one two three one\n", "")


def test_a_checkpoint_is_built_from_its_own_config_and_int8_follows_fp32(tmp_path):
    folder, features = write_checkpoint(tmp_path / "tuned"), np.random.default_rng(0).normal(size=(99, 80))
    int8, fp32 = (load_engine(prepare_model(ModelChoice(str(folder), p))).model for p in ("int8", "fp32"))
    rough, exact = (model.encoder.encode(features.astype(np.float32), None, Cancel())[0] for model in (int8, fp32))
    assert (exact.shape, int8.transducer.durations, int8.transducer.blank) == ((13, 16), (0, 1, 2), 5)
    assert 0 < np.abs(rough - exact).max() < 0.05 * np.abs(exact).max()


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (write_checkpoint, "tokenizer.json"),
        (write_checkpoint, "config.json"),
        (write_checkpoint, "model.safetensors"),
        (write_eou, "decoder_joint.onnx"),
        (lambda folder: write_exported(folder, 5), "vocab.txt"),
    ],
)
@pytest.mark.parametrize("missing", [True, False])
def test_a_missing_or_damaged_file_gets_one_line(command, recording, tmp_path, write, name, missing):
    path = write(tmp_path / "model") / name
    path.unlink() if missing else path.write_text("damaged")
    command("transcribe", recording("a.wav"), "--model", "model", "-q").refused(
        3, f"lacks {name}" if missing else "model"
    )


def test_another_kind_of_model_is_named(command, recording, tmp_path):
    write_checkpoint(tmp_path / "other", model_type="whisper")
    command("transcribe", recording("a.wav"), "--model", "other").refused(3, "is a whisper model")
    command("transcribe", "a.wav", "--model", ".").refused(3, "holds no Parakeet model")
    command("transcribe", "a.wav", "--model", "v4").refused(3, "no model named 'v4'", "parakeet models list")


def test_a_tdt_whose_encoder_has_the_streaming_models_file_name(command, recording, tmp_path):
    folder = write_exported(tmp_path / "onnx", 5)
    for name in ("encoder", "decoder_joint"):
        (folder / f"{name}-model.onnx").rename(folder / f"{name}.onnx")
    assert command("transcribe", recording("a.wav", "_ One two _"), "--model", folder).out == "one two\n"


def test_hotwords_work_with_a_tokenizer_that_has_no_merges(command, recording, tmp_path):
    flags = "--model", write_eou(tmp_path / "eou"), "--hotword", "one two"
    assert command("transcribe", recording("a.wav", "_ One two _"), *flags) == (0, "one two\n", "")
