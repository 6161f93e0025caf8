import json
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from parakeet_cli import Segment, Transcript, Word, render
from tests.places import ffmpeg
from tests.platforms import as_stored, mode_of, native
from tests.scripted import speak

SPELLINGS = [
    *((said, phrase, True) for said, phrase in [("concentró", "concentro"), ("Höhle", "Hohle"), ("cafe", "CAFÉ")]),
    *((said, phrase, True) for said, phrase in [("sœur", "soeur"), ("δρόμος", "ΔΡΟΜΟΣ"), ("ещё", "еще")]),
    *((said, phrase, True) for said, phrase in [("don’t", "dont"), ("e-mail,", "email"), ("email", "e-mail")]),
    *((said, phrase, True) for said, phrase in [("1,000", "1000"), ("1 000", "1000"), ("1000", "1.000")]),
    *((said, phrase, True) for said, phrase in [("Łódź", "lodz"), ("пʼять", "п'ять"), ("U.S.", "us")]),
    *((said, phrase, False) for said, phrase in [("1.5", "15"), ("now here", "nowhere"), ("мой", "мои")]),
]


def save(name, *turns):
    """A word a second, from turns such as "Ana: text"."""
    segments, time = [], 60
    for speaker, _, text in (turn.partition(": ") for turn in turns):
        words = [Word(word, time + n, time + n + 0.9, 1, speaker=speaker) for n, word in enumerate(text.split())]
        segments.append(Segment(tuple(words)))
        time += len(words)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(render(Transcript(tuple(segments), (), time, "m"), Path(name).suffix[1:]), "utf-8")


@pytest.fixture(autouse=True)
def saved(own_folder):
    turns = "Ana: Any CHEST, pain?", "Bo: In my chest.", "Bo: Pain is painful, chest-pain.", "Bo: My chest", "Ana: pain"
    save("out/a.json", *turns), save("out/a.srt", *turns), save("out/deep/b.vtt", "Cy: Straße, l’hôpital Serva duck.")
    Path("out/package.json").write_text('{"name": "not a transcript"}')


def test_phrases_match_across_punctuation_and_segments_but_not_speakers(command):
    assert command("search", "chest pain", "out") == (
        0,
        native(
            "out/a.json: [1:01] Ana: Any CHEST, pain?\n"
            "out/a.json: [1:05] Bo: In my chest. Pain is painful, chest-pain.\n"
            "out/a.json: [1:09] Bo: Pain is painful, chest-pain.\n"
        ),
        "",
    )


@pytest.mark.parametrize(
    ("phrase", "count"), [("STRASSE", 1), ("hôpital", 1), ("pai", 0), ("pain", 4), ("servadac", 0)]
)
def test_only_whole_words_match_and_none_is_status_1(command, phrase, count):
    ran = command("search", phrase, "out")
    assert (ran.code, ran.out.count("\n"), ran.err) == (int(not count), count, "")


@pytest.mark.parametrize(("said", "phrase", "is_found"), SPELLINGS)
def test_accents_and_marks_inside_a_word_make_no_difference(command, said, phrase, is_found):
    save("one.json", f"Ana: so {said} there")
    assert command("search", phrase, "one.json").out == f"one.json: [1:01] Ana: so {said} there\n" * is_found


def test_the_match_is_given_as_it_was_said(command):
    assert json.loads(command("search", "hopital serva", "out", "-f", "jsonl").out)["match"] == "hôpital serva"


@pytest.mark.parametrize(("pause", "code"), [(4, 0), (2400, 1)])
@pytest.mark.parametrize("flags", [[], ["--fuzzy"]])
def test_a_phrase_does_not_span_a_long_pause(command, pause, code, flags):
    segments = tuple(Segment((Word(text, at, at + 0.5, 1),)) for text, at in [("chest", 1), ("pain", 1 + pause)])
    Path("one.json").write_text(render(Transcript(segments, (), 3000, "m"), "json"))
    assert command("search", "chest pain", "one.json", *flags).code == code


@pytest.mark.parametrize("field", ["text", "words", "speaker"])
def test_a_correction_by_hand_is_searched_as_render_reads_it(command, field):
    document = json.loads(Path("out/a.json").read_text())
    first = document["segments"][0]
    first["text"] = "Any back pain?" if field != "words" else first["text"]
    first["words"][1]["word"] = "back" if field != "text" else first["words"][1]["word"]
    first["words"] = [word | {"speaker": "Cy" if field == "speaker" else "Ana"} for word in first["words"]]
    Path("out/a.json").write_text(json.dumps(document))
    line = command("render", "out/a.json").out.splitlines()[0]
    assert command("search", "back", "out").out == native(f"out/a.json: [1:01] {line}\n")


@pytest.mark.parametrize("damage", ["a word", "a key", "the header", "the end"])
def test_a_damaged_index_counts_as_absent(command, damage):
    first = command("search", "painful", "out")
    (index,) = Path(".cache").glob("search*/*")
    data = index.read_bytes()
    changed = {"a word": data.replace(b"painful", b"gainful"), "a key": data.replace(b"text [", b"text \xff")}
    index.write_bytes((changed | {"the header": data[9:], "the end": data[:-3000]})[damage])
    assert index.read_bytes() != data and first.code == 0
    assert [command("search", "painful", "out") for _ in range(2)] == [first] * 2


def test_fuzzy_finds_misheard_spellings(command):
    (found,) = json.loads(command("search", "Servadac", "out", "--fuzzy", "-f", "json").out)
    assert (found["file"], found["match"], found["speaker"]) == (native("out/deep/b.vtt"), "serva duck", "Cy")
    assert command("search", "lighthouse", "out", "--fuzzy", "-f", "json") == (1, "[]\n", "")


def test_a_speaker_can_be_chosen(command):
    assert command("search", "chest", "out", "--speaker", "ana").out == native(
        "out/a.json: [1:01] Ana: Any CHEST, pain?\n"
    )
    assert command("search", "painful", "out", "--speaker", "Ana") == (1, "", "it is said only by Bo\n")


def test_a_broken_file_is_named_and_the_rest_are_searched(command):
    Path("out/0.json").write_text('{"segments": [')
    ran = command("search", "painful", "out")
    assert (ran.code, ran.out.count("\n")) == (2, 1) and native("out/0.json line 1") in ran.err
    assert command("search", "x", "missing.json").code == 2
    command("search", "?", "out").refused(2, "no letters")


def test_the_index_is_private_follows_edits_and_forgets_deleted_files(command):
    def stored():
        return list(Path(".cache").glob("search*/*"))

    first = command("search", "painful", "out")
    assert {mode_of(path) for path in stored()} == {as_stored(0o600)}
    assert command("search", "painful", "out") == first
    facts = os.stat("out/a.json")
    Path("out/a.json").write_text(Path("out/a.json").read_text().replace("painful", "hurtful"))
    os.utime("out/a.json", ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert [command("search", word, "out").code for word in ("painful", "hurtful")] == [1, 0]
    os.remove("out/a.json"), os.remove("out/a.srt")
    command("search", "duck", "out")
    assert not any(b"hurtful" in path.read_bytes() for path in stored())


@pytest.mark.parametrize("flags", [["--track", 2], ["--split-tracks"]])
def test_a_clip_is_the_sentence_from_the_track_that_was_heard(parakeet, recording, flags):
    recording("1.wav", "_ five five five five five five five five _2 _")
    recording("2.wav", "_ One two six. _ Seven nine ten. _ One _")
    ffmpeg("-i", "1.wav", "-i", "2.wav", "-map", 0, "-map", 1, "-ar", 48_000, "-c:a", "flac", "a.mka")
    parakeet("transcribe", "a.mka", *flags, "-o", "new/a.json")
    for _ in range(2):
        (found,) = json.loads(parakeet("search", "nine", "new", "--clips", "quotes", "-f", "json").out)
    assert soundfile.info(found["clip"]).samplerate == 48_000 and len(os.listdir("quotes")) == 1
    assert parakeet("transcribe", found["clip"]).out == "Seven nine ten.\n"


def test_no_clip_is_cut_from_a_recording_that_has_changed_or_gone(parakeet, recording):
    parakeet("transcribe", recording("a.wav", "_ nine nine _"), "-o", "new/a.json")
    recording("a.wav", np.tile(speak("two"), 20))
    ran = parakeet("search", "nine", "new", "--clips", "quotes")
    assert (ran.code, ran.out.count("\n"), ran.err.count("has changed")) == (2, 2, 1)
    os.remove("a.wav")
    assert "cannot find a.wav" in parakeet("search", "nine", "new", "--clips", "quotes").err
    assert not Path("quotes").exists()
