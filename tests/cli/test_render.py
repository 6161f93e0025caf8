import json
import shutil
from pathlib import Path

import pytest

from parakeet_cli import ParakeetError, read_transcripts, render
from tests.released import recordings
from tests.scripted import SENTENCES

RELEASED = Path(recordings.__file__).parent / "transcripts"


@pytest.fixture
def saved(parakeet, recording):
    parakeet("transcribe", recording("talk.wav", SENTENCES * 2), "--eou", "-f", "all", "-o", "direct/")
    shutil.copy("direct/talk.json", "talk.json")
    return json.loads(Path("talk.json").read_text("utf-8"))


def test_a_saved_transcript_gives_the_bytes_of_a_direct_run_without_a_model(command, saved):
    assert command("render", "talk.json", "-f", "all", "-o", "again/") == (0, "", "")
    direct, again = (
        {path.name: path.read_bytes() for path in Path(name).glob("[!.]*")} for name in ("direct", "again")
    )
    assert again == direct and len(direct) == 13
    assert command("render", "direct/talk.jsonl").out.encode() == direct["talk.txt"]


@pytest.mark.parametrize("path", sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def test_what_the_release_wrote_opens_whole(command, path):
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    parts = [part for line in lines for part in line.get("segments", [line])]
    old = [(w["word"], w["start"], w["end"], w["confidence"]) for part in parts for w in part.get("words", [])]
    read = read_transcripts(path)
    assert [(w.text, w.start, w.end, w.confidence) for transcript in read for w in transcript.words] == old != []
    assert sum(len(t.gaps) for t in read) == sum(
        len(line.get("gaps", [])) + (line.get("type") == "gap") for line in lines
    )
    assert sum(s.eou for t in read for s in t.segments) == sum("eou" in (*part, part.get("type")) for part in parts)
    assert command("render", path, "-f", "all", "-o", "out/").code == 0
    assert len(list(Path("out").rglob("*.srt"))) == len(read)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_file_that_an_editor_saved_again_reads_the_same(saved, encoding, newline):
    Path("again.json").write_text(json.dumps(saved, indent=2, sort_keys=True) + "\n\n", encoding, newline=newline)
    assert read_transcripts("again.json") == read_transcripts("talk.json")


def test_corrected_words_carry_over(command, saved):
    words = saved["segments"][0]["words"]
    words[0]["word"], words[1]["word"], words[2] = "New York", "", {"word": "added"}
    words[0]["start"] = 0
    Path("talk.json").write_text(json.dumps(saved))
    assert command("render", "talk.json").out.startswith("New York added four five six.")
    assert [(w.start, w.end) for w in read_transcripts("talk.json")[0].words[:3]] == [
        (0, 0.16),
        (0.16, 0.32),
        (0.32, 1.2),
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"word": "two",', '"word": "two"', "not valid JSON"),
        ('"word": "two"', '"word": 2', '"word" must be text'),
        ('"start": 0.4', '"start": "soon"', '"start" must be a number'),
        ('"start": 0.4', '"start": NaN', '"start" must be a number'),
        ('"start": 0.4', '"start": 9', "before its start"),
    ],
)
def test_a_broken_file_gets_its_line_and_cause(command, saved, old, new, cause):
    text = json.dumps(saved, indent=1)
    Path("talk.json").write_text(text.replace(old, new, 1))
    ran, line = command("render", "talk.json", "-o", "talk.srt"), text[: text.index('"word": "two"')].count("\n")
    ran.refused(1, cause, f"talk.json line {line + 2 * ('JSON' in cause)}")
    assert not Path("talk.srt").exists()


@pytest.mark.parametrize("text", ["hello", "[1]", "{}", '{"type": "x"}', '{"segments": [{"words": 1}]}', "[" * 10**5])
def test_other_files_are_refused(text):
    Path("other.json").write_text(text)
    with pytest.raises(ParakeetError, match="line 1"):
        read_transcripts("other.json")


def test_a_folder_is_mirrored_past_a_bad_file_and_damage_stays_marked(command, saved):
    Path("direct/bad.json").write_text("{")
    shutil.copy("talk.json", "direct/cut.json")
    Path("direct/.cut.json.incomplete").touch()
    assert command("render", "direct", "-f", "srt,vtt", "-o", "subs/").code == 1
    made = {path.name for path in Path("subs").iterdir() if path.is_file()}
    assert made == {"talk.srt", "talk.vtt", "cut.srt", "cut.vtt", ".cut.srt.incomplete", ".cut.vtt.incomplete"}


def test_speakers_can_be_renamed_or_corrected(command, saved):
    for index, segment in enumerate(saved["segments"]):
        segment["speaker"] = f"Speaker {index % 2 + 1}"
    Path("talk.json").write_text(json.dumps(saved))
    ran = command("render", "talk.json", "--rename", "Speaker 1=Ana", "--rename", "Speaker 9=Bob")
    assert [line.partition(":")[0] for line in ran.out.splitlines()] == [
        "Ana",
        "Speaker 2",
    ] * 2 and "'Speaker 9'" in ran.err
    assert render(read_transcripts("talk.json")[0], rename={"Speaker 1": "Ana"}) == ran.out


def test_refusals(command, saved):
    command("render", "talk.json", "-f", "rttm").refused(1, "no speakers")
    command("render", "talk.json", "-o", "talk.json", "--overwrite").refused(4, "is an input")
    command("render", "talk.json", "--max-cps", 0).refused(2, "--max-cps")
    command("render", "talk.wav").refused(1, "talk.wav")


def test_empty_json_is_a_failed_save_but_empty_json_lines_are_silence(command):
    for name in ("a.json", "a.jsonl"):
        Path(name).touch()
    assert command("render", "a.json") == (1, "", "error: a.json is empty; save the transcript again\n")
    assert command("render", "a.jsonl") == (0, "", "")
