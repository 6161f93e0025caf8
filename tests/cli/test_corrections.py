"""No correction is lost: not to a second run, and not for being made in the wrong field."""

import json
import os
from pathlib import Path

import pytest

from parakeet_cli import Segment, Transcript, Word, read_transcripts, render
from parakeet_cli.formats.write.json_formats import check_of
from tests.scripted import SENTENCES


@pytest.fixture
def saved(parakeet, recording):
    parakeet("transcribe", recording("a.wav", SENTENCES), "-f", "json,jsonl", "-o", "saved/")
    document = json.loads(Path("saved/a.json").read_text())
    for word in document["segments"][0]["words"]:
        word["confidence"] = 0.5
    return document


def read(document):
    Path("a.json").write_text(json.dumps(document))
    return read_transcripts("a.json")[0]


@pytest.mark.parametrize("marker", ["ours", "an earlier release's"])
def test_a_corrected_transcript_of_a_damaged_recording_is_replaced_only_with_overwrite(parakeet, recording, marker):
    Path("cut.wav").write_bytes(recording("whole.wav", SENTENCES * 2).read_bytes()[:180_000])
    assert [parakeet("transcribe", "cut.wav", "-o", "cut.json", "--skip-existing").code for _ in "12"] == [1, 1]
    if marker != "ours":
        Path(".cut.json.incomplete").write_text("")
        os.utime(".cut.json.incomplete", (0, 0))
    Path("cut.json").write_text(corrected := Path("cut.json").read_text().replace("two", "too"))
    assert "has been edited" in parakeet("transcribe", "cut.wav", "-o", "cut.json", "--skip-existing").err
    assert Path("cut.json").read_text() == corrected
    parakeet("transcribe", "cut.wav", "-o", "cut.json", "--overwrite")
    assert Path("cut.json").read_text() != corrected


def test_a_replacement_in_the_texts_is_applied_with_the_times_of_the_words_that_are_left(saved, caplog):
    for record in (saved, saved["segments"][0]):
        record["text"] = record["text"].replace("two three", "23")
    assert [(w.text, w.start, w.end, w.confidence) for w in read(saved).words[:3]] == [
        ("One", 0.16, 0.32, 0.5),
        ("23", 0.4, 1.12, 1),
        ("four", 1.2, 1.52, 0.5),
    ]
    assert not caplog.records


def test_a_text_may_be_trimmed_emptied_or_added(saved):
    saved["segments"][0]["text"], saved["segments"][1]["text"] = "three four", ""
    saved["segments"].append({"text": "The end."})
    assert [(s.text, s.start) for s in read(saved).segments] == [("three four", 0.8), ("The end.", 1.52)]


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_corrected_word_is_no_longer_doubtful(saved, everywhere):
    saved["segments"][0]["words"][1]["word"] = "too"
    saved = json.loads(json.dumps(saved).replace("two", "too")) if everywhere else saved
    assert [(word.text, word.confidence) for word in read(saved).words[:3]] == [
        ("One", 0.5),
        ("too", 1),
        ("three", 0.5),
    ]


def test_a_speaker_may_be_changed_on_the_segment_or_on_every_word(command, saved):
    for segment in saved["segments"]:
        segment["speaker"] = "Ana"
    read(saved)
    named = json.loads(command("render", "a.json", "-f", "json").out)
    named["segments"][0]["speaker"] = "Bob"
    for word in named["segments"][1]["words"]:
        word["speaker"] = "Cy"
    assert [segment.speaker for segment in read(named).segments] == ["Bob", "Cy"]


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda d: d["segments"][1].update(start=3), "a.json, at 0:03.2: the segment's times"),
        (lambda d: d.update(text="Other."), 'the top "text"'),
        (lambda d: [d["segments"][1].update(text="A."), d["segments"][1]["words"].pop()], "at 0:03.2: both"),
    ],
)
def test_a_change_that_cannot_be_applied_gets_a_warning(command, saved, change, warning):
    change(saved)
    read(saved)
    assert warning in command("render", "a.json").err


def test_in_an_earlier_releases_file_the_words_still_win(command, saved):
    for segment in saved["segments"]:
        del segment["check"], segment["crc"]
    moved = json.loads(json.dumps(saved))
    moved["segments"][0]["words"].append(moved["segments"][1]["words"].pop(0))
    assert [segment.text for segment in read(moved).segments] == [
        "One two three four five six. Seven",
        "eight, nine ten.",
    ]
    saved["segments"][0]["words"][1]["word"], saved["segments"][1]["text"] = "too", "Eleven."
    assert read(saved).text == "One too three four five six. Eleven."


@pytest.mark.parametrize(("index", "key", "value"), [(1, "end", 72), (5, "end", 232), (1, "start", 40)])
def test_a_mistyped_time_names_its_word(command, saved, index, key, value):
    (word := saved["segments"][0]["words"][index])[key] = value
    Path("a.json").write_text(json.dumps(saved))
    command("render", "a.json").refused(1, repr(word["word"]))


def test_corrected_json_lines_beside_the_json_are_rendered_too(command, saved):
    Path("saved/a.jsonl").write_text(Path("saved/a.jsonl").read_text().replace("two", "too"))
    assert command("render", "saved", "-o", "out/").code == 0
    assert {path.name: path.read_text().split()[1] for path in Path("out").glob("[!.]*")} == {
        "a.json.txt": "two",
        "a.jsonl.txt": "too",
    }


@pytest.mark.parametrize("first", ["x.wav", "x.flac"])
@pytest.mark.parametrize("given", [["in"], ["in/x.wav"], ["in/x.flac"]])
def test_each_recording_keeps_its_own_output_when_a_namesake_comes(parakeet, recording, first, given):
    texts = {"x.wav": "One six.", "x.flac": "Seven ten."}
    for name, text in texts.items():
        recording(f"in/{name}", text)
        if name == first:
            parakeet("transcribe", f"in/{name}", "-o", "out/")
    parakeet("transcribe", *given, "-o", "out/", "--skip-existing")
    parakeet("transcribe", "in", "-o", "out/", "--skip-existing")
    expected = {"x.txt" if name == first else f"{name}.txt": text + "\n" for name, text in texts.items()}
    assert {path.name: path.read_text() for path in Path("out").glob("x*")} == expected


@pytest.mark.parametrize("has_crc", [True, False])
@pytest.mark.parametrize("side", ["text", "words"])
def test_a_correction_that_keeps_the_same_check_is_not_dropped(command, side, has_crc):
    def alike(old):
        return next(new for n in range(9999) if check_of([new := f"New{n}"]) == check_of([old]))

    words = tuple(Word(text, n, n + 1, 1, speaker="Speaker 1") for n, text in enumerate(["the", "lamp"]))
    document = json.loads(render(Transcript((Segment(words),), (), 2, ""), "json"))
    (segment,) = document["segments"]
    if not has_crc:
        del segment["crc"]
    if side == "text":
        segment |= {"text": f"the {alike('lamp')}", "speaker": alike("Speaker 1")}
    else:
        segment["words"] = [word | {"speaker": alike("Speaker 1")} for word in segment["words"]]
        segment["words"][1]["word"] = alike("lamp")
    Path("b.json").write_text(json.dumps(document))
    assert command("render", "b.json").out == f"{alike('Speaker 1')}: the {alike('lamp')}\n"
