import json
from pathlib import Path

import numpy as np
import pytest

from parakeet_cli import Model, read_transcripts
from parakeet_cli.speakers.names import name_of_voice, store_path
from tests import scripted
from tests.models.graphs import write_voice
from tests.platforms import as_stored, mode_of
from tests.speakers.test_labels import ANA, BOB, CAT, names


@pytest.fixture(autouse=True)
def transcribed(own_folder, monkeypatch, recording, parakeet):
    monkeypatch.setenv("PARAKEET_SPEAKER_MODEL", str(write_voice(Path("voice.onnx"))))
    recording("in/a.wav", "_ " + ANA + BOB), recording("in/b.wav", "_ " + CAT + BOB + ANA + BOB)
    assert parakeet("transcribe", "in", "--speakers", "-f", "json", "-o", "out/").code == 0
    assert parakeet("voices", "add", "Bob", "out/a.json", "Speaker 2").code == 0


def speakers(path):
    return [segment.speaker for segment in read_transcripts(path)[0].segments]


def test_a_stored_voice_is_named_from_then_on_until_it_is_removed(parakeet, recording):
    assert parakeet("voices", "add", "Cat", recording("cat.wav", CAT * 2)).code == 0
    assert parakeet("voices", "list").out == "Bob  1 sample\nCat  1 sample\n"
    assert names(parakeet("transcribe", "in/b.wav", "--speakers").out) == ["Cat", "Bob", "Speaker 1", "Bob"]
    assert names(parakeet("transcribe", "in/b.wav").out) == []
    assert parakeet("voices", "remove", "Bob").code == 0
    assert "Bob" not in parakeet("transcribe", "in/b.wav", "--speakers").out + store_path().read_text()
    parakeet("voices", "remove", "Bob").refused(1, "voices list")


def test_the_store_is_private_and_versioned_and_programs_do_not_use_it(parakeet):
    assert mode_of(store_path()) == as_stored(0o600)
    transcript = Model(scripted.loaded()).transcribe("in/a.wav", speakers=True, speaker_model="voice.onnx")
    assert {word.speaker for word in transcript.words} == {"Speaker 1", "Speaker 2"}
    store_path().write_text(later := '{"version": 2}')
    parakeet("voices", "add", "Ana", "out/a.json", "Speaker 1").refused(1, "later release")
    assert store_path().read_text() == later


def test_apply_names_saved_speakers_and_keeps_what_a_person_set(command):
    document = json.loads(Path("out/b.json").read_text())
    document["segments"][1]["text"] = "Corrected."
    for word in document["segments"][-1]["words"]:
        word["speaker"] = "Robert"
    Path("out/b.json").write_text(json.dumps(document | {"mine": 1}, indent=2))
    before = read_transcripts("out/b.json")[0]
    assert command("voices", "apply", "out", store=scripted.never_fetched).code == 0
    assert speakers("out/a.json") == ["Speaker 1", "Bob"]
    assert speakers("out/b.json") == ["Speaker 1", "Bob", "Speaker 3", "Robert"]
    assert read_transcripts("out/b.json")[0].text == before.text and '\n  "mine": 1' in Path("out/b.json").read_text()


@pytest.mark.parametrize(("old", "new"), [("Speaker 2", "Robert"), ("Speaker 1", "Bob")])
def test_apply_never_overrules_a_name(command, old, new):
    Path("out/a.json").write_text(named := Path("out/a.json").read_text().replace(old, new))
    assert command("voices", "apply", "out/a.json").code == 0 and Path("out/a.json").read_text() == named


@pytest.mark.parametrize(
    ("arguments", "code", "phrase"),
    [
        (["Ana", "out/a.json"], 2, "'Speaker 1', 'Speaker 2'"),
        (["Speaker 1", "out/a.json", "Ana"], 2, "name first"),
        (["Ana", "out/b.json", "Speaker 2"], 1, "stored voice of Bob"),
        (["Bob", "out/a.json", "Speaker 1"], 1, "not the stored voice"),
        (["Ana", "missing.wav"], 1, "missing.wav"),
    ],
)
def test_a_slip_stores_nothing(command, arguments, code, phrase):
    before = store_path().read_text()
    command("voices", "add", *arguments).refused(code, phrase)
    assert store_path().read_text() == before


def test_a_voice_that_is_nearly_as_like_two_people_keeps_its_number():
    voice, near = np.array([1, 0]), np.array([0.97, 0.243])
    assert name_of_voice(voice, [("Ana", voice), ("Ana", near)]) == "Ana"
    assert name_of_voice(voice, [("Ana", voice), ("Bo", near)]) is None
