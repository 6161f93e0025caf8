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
from parakeet_cli.transcript.segments import Segmenter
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
    for index, cue in enumerate(shown):
        free_from = shown[index - 1].end + 84 if index else 0
        free_until = shown[index + 1].start - 84 if index + 1 < len(shown) else 10**9
        own = [remaining.pop(0) for _ in cue.plaintext.split()]
        assert cue.plaintext.split() == [word.text for word in own]
        assert len(cue.plaintext.splitlines()) <= lines and max(map(len, cue.plaintext.splitlines())) <= width
        assert abs(cue.start - 1000 * own[0].start) <= 200 and cue.start < cue.end <= free_until
        assert cue.duration <= 1000 * seconds and all(b.start - a.end < 1.55 for a, b in pairwise(own))
        if cue.duration < min(
            max(834, 50 * len(cue.plaintext)), 1000 * seconds
        ):  # too brief, so it has taken all it can
            assert cue.end == free_until and cue.start <= max(free_from, round(1000 * own[0].start) - 199)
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
    assert cues(spoken(f"{first[:-1]} {second}", ["towards"]))[1].plaintext.startswith("towards")


def test_channels_that_talk_at_once_share_a_cue_or_take_turns():
    sides = [Segment((Word(text, 1 + side / 10, 3, 1.0),), side) for side, text in ((1, "Hello."), (2, "Hi."))]
    first, second = cues(Transcript(tuple(sides), (), 9, "model"), max_lines=1)
    assert (first.plaintext, second.plaintext) == ("[1] Hello.", "[2] Hi.") and first.end < second.start


def test_a_short_cue_joins_its_neighbour_and_two_speakers_get_a_dash_each():
    said = [("Ready?", 0, 0.3, "Ana"), ("Yes.", 0.32, 0.6, "B<b>")]
    made = Transcript(tuple(Segment((Word(t, a, b, 1.0, speaker=s),)) for t, a, b, s in said), (), 9, "model")
    assert render(made, "srt").replace("\u2060", "").splitlines()[2:4] == ["- Ana: Ready?", "- B<b>: Yes."]
    assert render(made, "vtt").splitlines()[3:5] == ["<v Ana>- Ready?</v>", "<v B&lt;b&gt;>- Yes.</v>"]
    assert [cue.plaintext for cue in cues(spoken("Go. Now. Please."))] == ["Go. Now. Please."]


def test_the_reading_speed_and_the_least_duration_can_be_set():
    made = spoken("Unquestionably extraordinary.")
    assert [cues(made, **limits)[0].duration for limits in ({}, {"max_cps": 10}, {"min_cue_seconds": 4})] == [
        1450,
        2900,
        4000,
    ]


@pytest.mark.parametrize("width", range(20, 50, 3))
@pytest.mark.parametrize(
    ("text", "small"),
    [
        (
            "They came back to the land of their fathers at night and slept in a barn by the river until dawn",
            "to the of at in a by until",
        ),
        (
            "Wir fuhren mit dem Zug nach Berlin und gingen dort in ein Museum an der Spree zum Essen",
            "mit dem nach in ein an der zum",
        ),
        ("Мы поехали на поезде в город и долго гуляли по улицам с друзьями до самого вечера", "на в по с до"),
    ],
)
def test_no_line_ends_on_an_article_or_preposition(text, small, width):
    lines = [
        line for cue in cues(spoken(text), max_line_width=width, max_cps=99) for line in cue.plaintext.splitlines()
    ]
    assert " ".join(lines) == text and not {line.split()[-1] for line in lines} & set(small.split())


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
