"""The streaming EOU model, through ONNX Runtime, on generated graphs."""

import numpy as np
import pytest

from parakeet_cli import EndOfUtterance, Model, Words
from parakeet_cli.engine.loading import load_engine, prepare_model
from parakeet_cli.models.features import log_mel
from parakeet_cli.options import ModelChoice
from tests.models.graphs import write_eou
from tests.scripted import PITCHES, hush, speak, text, tone, transcribe

END, BACKCHANNEL, UNKNOWN = "six.", "Seven", "five"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_eou(tmp_path_factory.mktemp("models") / "eou")


@pytest.fixture
def model(folder):
    return load_engine(prepare_model(ModelChoice(str(folder))))


def marked(model, samples, block=16_000):
    events = [
        event for event in transcribe(model, samples, block, live=True) if isinstance(event, Words | EndOfUtterance)
    ]
    return " ".join(event.text if isinstance(event, Words) else "|" for event in events)


def steps_fed(model, samples, monkeypatch):
    fed, step = [], model.model.encoder.step
    monkeypatch.setattr(model.model.encoder, "step", lambda mel, caches: fed.append(mel) or step(mel, caches))
    transcribe(model, samples, 999)
    return fed


def test_pieces_make_words_and_both_end_tokens_end_utterances(model):
    assert marked(model, speak(f"One three four {END} two {BACKCHANNEL} {END} One")) == "one threeteen | two | one |"


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_the_graphs_fail_if_a_cache_is_not_fed_back(model, monkeypatch, lost):
    step = model.model.encoder.step

    def forgetful(features, caches):
        frames, caches = step(features, caches)
        return frames, tuple(cache * (index != lost) for index, cache in enumerate(caches))

    monkeypatch.setattr(model.model.encoder, "step", forgetful)
    assert marked(model, speak("_ three _")) != "three |"


def test_the_predictor_starts_from_the_blank_that_the_tokenizer_lacks(model):
    assert (model.model.transducer.blank, marked(model, speak("_ two _"))) == (1026, "two |")


def test_the_features_are_on_the_slaney_scale_and_not_normalised(model, monkeypatch):
    features = steps_fed(model, tone(1000, 10), monkeypatch)[2]
    assert features[12].argmax() == 42 and features[12].min() < -15  # the HTK scale peaks in band 44


def test_the_first_and_the_last_moment_are_heard(model):
    assert marked(model, np.concatenate([tone(PITCHES[0], 1), hush(1.6), tone(PITCHES[1], 1)])) == "one two |"


@pytest.mark.parametrize("block", [1, 160, 2559, 2561, 100_000])
def test_any_block_size_gives_the_same_events(model, block):
    samples = speak(f"One {END} two")
    assert transcribe(model, samples, block, live=True) == transcribe(model, samples, 2560, live=True)


def test_each_step_has_9_old_and_16_new_frames_and_none_comes_from_padding(model, monkeypatch):
    samples = speak("One two three")
    whole = np.concatenate([np.full((9, 128), np.log(2.0**-24)), log_mel(samples, 128)])
    for index, features in enumerate(steps_fed(model, samples, monkeypatch)[:7]):
        np.testing.assert_allclose(features, whole[16 * index : 16 * index + 25], atol=1e-4)


def test_the_frame_after_an_end_token_is_decoded(model):
    samples = np.concatenate([tone(PITCHES[0], 2), tone(PITCHES[5], 1), tone(PITCHES[1], 1), hush(1)])
    assert marked(model, samples) == "one | two |"


def test_an_end_token_resets_the_predictor_even_when_no_marker_is_wanted(model):
    assert text(transcribe(model, speak(f"One {END} two"))) == "one two"


def test_token_zero_is_not_the_blank(model):
    assert marked(model, speak(f"One {UNKNOWN} One")) == "one\ufffd one |"


def test_words_arrive_before_the_utterance_ends(model):
    assert text(Model(model).stream(live=True).feed(speak("One two three _2"))) == "one two three"


def test_both_commands_take_the_folder(command, folder, recording):
    path = recording("a.wav", f"One {END} two")
    for arguments in (["transcribe", path], ["stream-mic", "--input", path]):
        assert command(*arguments, "--eou", "--model", folder) == (0, "one [EOU]\ntwo [EOU]\n", "")
