"""Clips, voices and pages use a transcript's own recording, or none."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.models.graphs import write_voice
from tests.platforms import as_stored, mode_of
from tests.speakers.test_labels import ANA, BOB


@pytest.fixture(autouse=True)
def speaker_model_file(own_folder, monkeypatch):
    monkeypatch.setenv("PARAKEET_SPEAKER_MODEL", str(write_voice(Path("voice.onnx")).absolute()))


def links(page):
    return json.loads(re.search(r'"links":(\[.*?\])', Path(page).read_text("utf-8"))[1])


def clip_text(parakeet, word, path):
    ran = parakeet("search", word, path, "--clips", "quotes", "-f", "jsonl", "--overwrite")
    return parakeet("transcribe", json.loads(ran.out.splitlines()[0])["clip"]).out


@pytest.fixture(params=["json", "jsonl", "json without a hash"])
def tuesday(request, parakeet, recording, monkeypatch):
    """Each day has an `audio.wav`, transcribed from inside its folder. We are in Monday's."""
    name = f"audio.{request.param.split()[0]}"
    recording("tue/audio.wav", "_ " + BOB), recording("mon/audio.wav", "_ " + ANA + "_4" * ("hash" in request.param))
    for day in ("tue", "../mon"):
        monkeypatch.chdir(day)
        assert parakeet("transcribe", "audio.wav", "--speakers", "-o", name).code == 0
        if "hash" in request.param:
            Path(name).write_text(re.sub(r', "recordings": .*]', "", Path(name).read_text()))
    assert parakeet("voices", "add", "Ana", name).code == 0
    return Path("../tue", name)


def test_a_namesake_in_the_working_folder_is_not_taken(parakeet, tuesday):
    assert parakeet("voices", "apply", "../tue").code == 0 and "Ana" not in tuesday.read_text()
    assert clip_text(parakeet, "ten", "../tue") == "Seven eight, nine Seven nine eight, ten.\n"
    assert parakeet("render", tuesday, "-o", "page.html") == (0, "", "")
    assert links("page.html") == ["../tue/audio.wav"]


def test_nor_is_it_taken_when_the_right_one_is_gone(parakeet, tuesday):
    os.remove("../tue/audio.wav")
    assert "another recording" in parakeet("voices", "apply", "../tue").err and "Ana" not in tuesday.read_text()
    assert parakeet("search", "ten", "../tue", "--clips", "quotes").code == 2 and not Path("quotes").exists()
    assert "no recording to play" in parakeet("render", tuesday, "-o", "page.html").err
    assert links("page.html") == ["../tue/audio.wav"]


def test_a_recording_is_found_under_a_new_name_and_through_the_record_of_its_subtitles(parakeet, recording):
    parakeet("transcribe", recording("in/deep/a.wav", "_ " + BOB), "-f", "json,srt", "-o", "out/")
    os.rename("in/deep/a.wav", "in/deep/b.wav")
    assert ["ten." in clip_text(parakeet, "ten", f"out/a.{kind}") for kind in ("json", "srt")] == [True, True]


def test_a_clip_of_a_private_recording_is_private(parakeet, recording):
    parakeet("transcribe", recording("a.wav", "_ " + BOB), "-o", "a.json")
    os.chmod("a.wav", 0o600)
    parakeet("search", "ten", "a.json", "--clips", "quotes")
    assert [mode_of(path) for path in Path("quotes").iterdir()] == [as_stored(0o600)]


def test_clips_voices_and_the_page_work_on_a_conversation(parakeet, recording):
    recording("in/ana.wav", "_ " + ANA + "_4.8"), recording("in/bob.wav", "_5.6 " + BOB)
    parakeet("transcribe", "--conversation", "in/ana.wav", "in/bob.wav", "-f", "json,html", "-o", "direct/")
    shutil.copy("direct/ana.json", "call.json")
    assert clip_text(parakeet, "ten", "call.json") == "Seven eight, nine Seven nine eight, ten.\n"
    assert parakeet("voices", "add", "Bob", "call.json", "bob").code == 0
    assert parakeet("transcribe", "in/bob.wav", "--speakers").out.startswith("Bob: ")
    assert parakeet("render", "call.json", "-o", "call.html").code == 0
    assert links("call.html")[0] == "call.html.mp4"
    assert Path("call.html.mp4").read_bytes() == Path("direct/ana.html.mp4").read_bytes()
