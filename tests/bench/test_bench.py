import json
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli.bench.scoring import Errors, Marker, match_turns, score, without_cuts
from parakeet_cli.bench.speakers import best_assignment
from tests.models.graphs import write_exported
from tests.platforms import native

ROW = '{"audio_filepath": "a.wav", "text": "café"}'


def test_errors_are_counted_by_kind_after_normalising():
    assert score(
        "Mr. Brown, the colour is red, so he said to us.", "mister brown the color was red so to us all"
    ) == Errors(words=11, substitutions=1, deletions=2, insertions=1, longest_lost_run=2)
    assert score("", "invented words").insertions == 2
    assert (score("zwei Äpfel", "Zwei Äpfel.", "de").wer, score("two", "2", "de").wer) == (0, 100)


def test_each_marker_counts_for_one_turn_at_most():
    markers = [Marker(2, 2.1), Marker(5.5, 6), Marker(6.5, 6.6), Marker(10.5, 10.75)]
    assert match_turns([5, 10, 20], markers) == [(0.5, 1), (0.5, 0.75)]


def test_a_cut_is_a_marker_after_which_the_turn_goes_on_even_if_a_label_ends_late():
    markers = [Marker(time, time) for time in (2, 4, 7.5, 10.5)]
    word_starts = [1, 3, 7, 9]
    assert [marker.decided for marker in without_cuts([5, 10], word_starts, markers)] == [4, 10.5]
    assert without_cuts([], word_starts, markers) == markers


@pytest.mark.parametrize("layout", ["manifest", "librispeech", "beside"])
def test_each_layout_gives_the_pooled_wer_and_the_worst_file(parakeet, recording, layout):
    texts = {"1-2-0": "CAFÉ CAFÉ CAFÉ", "1-2-1": "CAFÉ AU LAIT"}
    for name, script in zip(texts, ("_ café café café _", "_ café _"), strict=True):
        recording(f"set/1/{name}.flac", script)
    files = {
        "manifest": {
            "manifest.jsonl": "\n".join(
                json.dumps({"audio_filepath": f"1/{n}.flac", "text": t}) for n, t in texts.items()
            )
        },
        "librispeech": {"1/1-2.trans.txt": "".join(f"{name} {text}\n" for name, text in texts.items())},
        "beside": {f"1/{name}.txt": text for name, text in texts.items()},
    }
    for name, text in files[layout].items():
        Path("set", name).write_text(text, "utf-8")
    figures = json.loads(parakeet("bench", "set", "--json").out)
    assert [figures[key] for key in ("wer", "deletions", "longest_lost_run", "audio_seconds")] == [33.33, 2, 2, 4.8]
    assert [file["file"] for file in figures["worst_files"]] == [native("set/1/1-2-1.flac")]
    assert [parakeet("bench", "set", "--max-wer", limit).code for limit in (34, 33)] == [0, 6]


def test_an_offset_picks_a_part(parakeet, recording):
    recording("a.wav", "One _2 café _2 two")
    Path("m.jsonl").write_text(ROW[:-1] + ', "offset": 1.6, "duration": 2}', "utf-8")
    assert json.loads(parakeet("bench", "m.jsonl", "--json").out)["wer"] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{not json", "not JSON"),
        ("[]", "audio_filepath"),
        ('{"audio_filepath": "none.wav"}', "none.wav"),
        ('{"audio_filepath": "a.wav", "text": 5}', "text must be"),
        ('{"audio_filepath": "a.wav", "turn_ends": ["1"]}', "turn_ends"),
        ('{"audio_filepath": "a.wav", "offset": NaN}', "offset"),
    ],
)
def test_a_bad_manifest_line_is_named_by_its_number(parakeet, recording, line, cause):
    recording("a.wav")
    Path("m.jsonl").write_text(f"{ROW}\n\n{line}\n", "utf-8")
    parakeet("bench", "m.jsonl").refused(1, "m.jsonl line 3", cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--compare colour=a,b", "chunking, precision"),
        ("--compare threads=1", "two or more"),
        ("--compare threads=1,x", "whole number"),
        ("--compare precision=int8,int4", "int4"),
        ("--max-wer 5", "needs references"),
        ("--live", "turn_ends"),
    ],
)
def test_a_mistake_is_refused(parakeet, recording, arguments, cause):
    parakeet("bench", recording("a.wav"), *arguments.split()).refused(2, cause)


def test_compare_puts_runs_side_by_side(command, recording, tmp_path):
    folder = write_exported(tmp_path / "onnx", 5)
    ran = command("bench", recording("a.wav"), "--model", folder, "--compare", "threads=1,3")
    rows = [line.split() for line in ran.out.splitlines()]
    assert rows[0] == ["threads=1", "threads=3"] and ["threads", "1", "3"] in rows


def test_live_counts_missed_and_extra_markers(parakeet, recording):
    recording("a.wav", "six. _1.2 ten. _0.4")
    Path("m.jsonl").write_text('{"audio_filepath": "a.wav", "turn_ends": [1.92, 9]}')
    figures = json.loads(parakeet("bench", "m.jsonl", "--live", "--json").out)
    assert [figures[key] for key in ("turns", "missed_markers", "extra_markers")] == [2, 1, 1]
    assert figures["delay_median_seconds"] >= 0.47  # the audio ends 0.48 s after the turn


def test_a_manifest_is_read_as_nemo_reads_it(parakeet, recording):
    Path("lists").mkdir()
    Path("said.txt").write_text("one two six")
    line = {"audio_filepath": str(recording("audio/a.wav")), "text_filepath": "said.txt", "lang": " en "}
    Path("lists/m.jsonl").write_text(json.dumps(line))
    figures = json.loads(parakeet("bench", "lists/m.jsonl", "--json").out)
    assert (figures["wer"], figures["words"]) == (0, 1)  # the English normaliser joins the digits


@given(st.integers(1, 5).flatmap(lambda n: st.lists(st.lists(st.integers(0, 9), min_size=n, max_size=n), max_size=5)))
def test_speakers_are_mapped_as_well_as_by_trying_every_way(gains):
    padded = [row + [0] * (5 - len(row)) for row in gains]
    sums = (sum(row[column] for row, column in zip(padded, order, strict=False)) for order in permutations(range(5)))
    assert best_assignment(gains) == max(sums)
