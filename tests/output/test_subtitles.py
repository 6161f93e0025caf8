import csv
import html
import json
from itertools import pairwise
from pathlib import Path

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli import Segment, Transcript, Word, Words, render
from parakeet_cli.pipeline.assembly.segments import Segmenter
from tests.places import ffmpeg

WORD = st.tuples(
    st.text("abcé", min_size=1, max_size=10),
    st.sampled_from([""] * 8 + [",", "."]),
    st.sampled_from([0.08, 0.24, 0.4, 0.96]),
    st.sampled_from([0] * 12 + [0.16, 0.8, 1.6, 5]),
)


def transcript(rows):
    """Rows of letters, punctuation, length, and the pause before."""
    time, words = 0.0, []
    for letters, mark, length, pause in rows:
        words.append(Word(letters + mark, round(time + pause, 3), time := round(time + pause + length, 3), 1.0))
    sentences = Segmenter()
    return Transcript((*sentences.push(Words(tuple(words))), *sentences.finish()), (), time + 10, "model")


def spoken(text, pauses=()):
    return transcript([(word, "", 0.3, 0.6 * (word in pauses)) for word in text.split()])


def cues(made, format="srt", **limits):
    return pysubs2.SSAFile.from_string(render(made, format, **limits), format_=format)


@given(
    rows=st.lists(WORD, min_size=1, max_size=80),
    format=st.sampled_from(["srt", "vtt"]),
    width=st.integers(12, 60),
    lines=st.integers(1, 3),
    seconds=st.integers(1, 9),
)
def test_cues_keep_every_limit_and_every_word(rows, format, width, lines, seconds):
    made = transcript(rows)
    shown = cues(made, format, max_line_width=width, max_lines=lines, max_cue_seconds=seconds)
    remaining = list(made.words)
    for cue, next_start in zip(shown, [*(cue.start for cue in shown[1:]), 10**9], strict=True):
        own = [remaining.pop(0) for _ in cue.plaintext.split()]
        assert cue.plaintext.split() == [word.text for word in own]
        assert len(cue.plaintext.splitlines()) <= lines and max(map(len, cue.plaintext.splitlines())) <= width
        assert cue.start == round(1000 * own[0].start) and round(1000 * own[-1].end) <= cue.end <= next_start
        assert min(800, next_start - cue.start) <= cue.duration <= 1000 * seconds
        assert all(b.start - a.end < 1.55 and not a.text.endswith(".") for a, b in pairwise(own))
    assert not remaining


@given(st.integers(2, 90))
def test_unbroken_speech_leaves_no_word_alone_and_has_balanced_lines(count):
    for cue in cues(spoken("letters " * count)):
        widths = list(map(len, cue.plaintext.splitlines()))
        assert len(cue.plaintext.split()) > 1 and max(widths) - min(widths) <= len(" letters")


def test_a_twenty_second_sentence_without_a_comma_becomes_several_cues():
    assert [cue.duration <= 7000 for cue in cues(spoken("on and " * 33))] == [True] * 3


def test_cues_break_at_a_clause_before_a_pause_and_at_a_pause_before_nothing():
    first, second = "we walked along the river for a while,", "and then we turned back towards the village green again"
    assert cues(spoken(f"{first} {second}", ["turned"]))[0].plaintext == first
    assert cues(spoken(f"{first[:-1]} {second}", ["turned"]))[1].plaintext.startswith("turned")


def test_channels_that_talk_at_once_do_not_overlap():
    sides = [Segment((Word(text, 1 + side / 10, 3, 1.0),), side) for side, text in ((1, "Hello."), (2, "Hi."))]
    first, second = cues(Transcript(tuple(sides), (), 9, "model"))
    assert (first.plaintext, second.plaintext) == ("[1] Hello.", "[2] Hi.") and first.end <= second.start


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_ffmpeg_reads_the_same_cues_and_sees_no_markup(format):
    made = spoken(r"a <i>café</i> --> {\an8} R&D &amp; " * 5)
    Path(f"a.{format}").write_text(render(made, format), "utf-8")
    assert ffmpeg("-i", f"a.{format}", "-f", "srt", "-").count(b"\n\n") == len(cues(made, format))
    plain = ffmpeg("-i", f"a.{format}", "-c:s", "text", "-map", 0, "-f", "data", "-").decode().replace("\u2060", "")
    assert plain.count("<i>café</i>") == plain.count("-->") == plain.count("an8") == plain.count("&amp;") == 5


def test_text_stays_text_in_vtt_tsv_and_json():
    made = spoken('=1+1 "quoted" <b> & é')
    assert html.unescape(render(made, "vtt").splitlines()[3]) == made.text and "<b>" not in render(made, "vtt")
    rows = list(csv.reader(render(made, "tsv").splitlines(), delimiter="\t"))
    assert rows == [["start", "end", "text"], ["0.000", "1.500", "'" + made.text]]
    assert json.loads(render(made, "json"))["text"] == json.loads(render(made, "jsonl"))["text"] == made.text


def test_a_title_does_not_end_a_sentence():
    assert render(spoken("Ask Mr. Smith. He knows.")) == "Ask Mr. Smith.\nHe knows.\n"
