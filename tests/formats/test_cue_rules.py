"""Cues on frames, the check of any subtitles, and TTML."""

from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli import read_transcripts, render
from parakeet_cli.events import Picture
from parakeet_cli.formats import write
from parakeet_cli.formats.style import Style
from tests.formats.test_subtitles import WORD, cues, spoken, transcript

NETFLIX = {"close_gaps": 0.5, "hold_seconds": 0.5, "shot_seconds": 0.5}


def srt(name, *rows):
    blocks = (f"{n}\n00:00:{a:06.3f} --> 00:00:{b:06.3f}\n{text}\n\n" for n, (a, b, text) in enumerate(rows, 1))
    Path(name).write_text("".join(blocks), "utf-8")
    return name


def in_frames(made, rate, shots=()):
    text = write.render(made, "srt", Style(**NETFLIX), Picture(rate, 0.0, tuple(shot / rate for shot in shots)))
    return [
        (cue.start * rate / 1000, cue.end * rate / 1000, cue.plaintext) for cue in pysubs2.SSAFile.from_string(text)
    ]


@given(
    rows=st.lists(WORD, min_size=1, max_size=50),
    rate=st.sampled_from([24000 / 1001, 24, 25, 30, 60]),
    shots=st.sets(st.integers(1, 12).map(lambda n: 3.1 * n), max_size=4),
)
def test_cues_lie_on_frames_with_every_word_and_no_flicker(rows, rate, shots):
    made = transcript(rows)
    shown = in_frames(made, rate, sorted(round(shot * rate) for shot in shots))
    assert " ".join(text for *_, text in shown).split() == made.text.split()
    assert all(abs(time - round(time)) < 0.0006 * rate for cue in shown for time in cue[:2])
    assert all(0 < end - start <= 7.001 * rate for start, end, _ in shown)
    gaps = [round(after[0] - before[1]) for before, after in pairwise(shown)]
    assert all(gap == 2 or gap >= rate / 2 - 0.05 for gap in gaps)
    remaining = list(made.words)
    for start, _, text in shown:
        assert abs(start / rate - remaining[0].start) < 1
        del remaining[: len(text.split())]


@pytest.mark.parametrize(
    ("shots", "frames"),
    [
        ([], (48, 108)),  # it is held for half a second
        ([40], (40, 108)),  # speech that begins just after a shot change
        ([36], (48, 108)),
        ([50], (50, 108)),  # and just before one
        ([58], (46, 108)),
        ([104], (48, 102)),  # speech that ends just before a shot change
        ([114], (48, 112)),
        ([94], (48, 92)),  # and just after one
        ([86], (48, 108)),
    ],
)
def test_a_cue_meets_a_shot_change_or_keeps_half_a_second_from_it(shots, frames):
    made = transcript([("One", "", 1, 2), ("two", ".", 1, 0)])
    ((start, end, _),) = in_frames(made, 24, shots)
    assert (round(start), round(end)) == frames


def test_a_frame_rate_serves_without_a_video_and_is_asked_for(parakeet):
    srt("a.srt", (1.01, 3.0, "Kept as\nit was broken."), (3.31, 3.5, "Brief."))
    ran = parakeet("render", "a.srt", "-f", "srt", "--preset", "netflix", "--fps", 25)
    assert (
        ran.err == ""
        and "00:00:01,000 --> 00:00:03,240\nKept as\nit was broken.\n\n2\n00:00:03,320 --> 00:00:04,160" in ran.out
    )
    assert "give --video or --fps" in parakeet("render", "a.srt", "-f", "srt", "--preset", "netflix").err


def test_a_preset_makes_anew_only_the_cues_that_break_its_limits(parakeet):
    srt("a.srt", (1, 4, "Kept as\nit was broken."), (5, 9, "This line is too long for the BBC to show."))
    lines = parakeet("render", "a.srt", "-f", "srt", "--preset", "bbc", "--fps", 25).out.splitlines()
    assert lines[2:4] + lines[7:9] == ["Kept as", "it was broken.", "This line is too long", "for the BBC to show."]


def test_the_check_lists_each_cue_with_its_number_time_and_reasons(parakeet):
    rows = (1, 3, "<i>Fine.</i>"), (3, 3.5, "No gap."), (4, 12, "a\nb\nc"), (11, 12.5, "x" * 43), (14, 13, "Back.")
    ran = parakeet("render", "--check", srt("a.srt", *rows))
    assert (ran.code, ran.err) == (7, "a.srt: 4 of 5 cues break a limit\n")
    assert [line.split("\t") for line in ran.out.splitlines()] == [
        [
            "a.srt",
            "2",
            "00:00:03,000",
            "lasts 0.500 s, under 0.833; follows the cue before it after 0.000 s, under two frames",
        ],
        ["a.srt", "3", "00:00:04,000", "has 3 lines, over 2; lasts 8.000 s, over 7"],
        [
            "a.srt",
            "4",
            "00:00:11,000",
            "has a line of 43 characters, over 42; has 28.7 characters a second, over 20; "
            "overlaps the cue before it by 1.000 s",
        ],
        ["a.srt", "5", "00:00:14,000", "does not end after its start"],
    ]


def test_the_check_follows_the_limits_in_force_and_a_bad_file_has_its_own_status(parakeet):
    srt("a.srt", (1, 2, "Ana: it is as it is"), (2.4, 4, "Bo: Yes."))
    assert parakeet("render", "--check", "a.srt")[:2] == (0, "")
    assert "line of 19 characters" in parakeet("render", "--check", "a.srt", "--max-line-width", 18).out
    assert "should be closed" in parakeet("render", "--check", "a.srt", "--preset", "netflix", "--fps", 25).out
    assert "360 words a minute" in parakeet("render", "--check", "a.srt", "--preset", "bbc").out
    assert parakeet("render", "--check", "a.srt", "missing.srt", "--max-cps", 1).code == 1
    parakeet("render", "--check", "a.json").refused(2, "a.json is none")
    parakeet("render", "--check", "a.srt", "-o", "b.srt").refused(2, "writes no file")


@pytest.mark.parametrize("format", ["srt", "vtt", "ass", "ttml"])
def test_the_cues_that_could_not_be_made_to_fit_are_those_that_the_check_lists(parakeet, format):
    hurried = [("incomprehensibly", "", 0.2, 0)] * 10
    Path("a.json").write_text(render(transcript([("Slow", ".", 1, 0), ("And", "", 0.2, 3), *hurried]), "json"))
    written = parakeet("render", "a.json", "-o", f"a.{format}")
    listed = parakeet("render", "--check", f"a.{format}").out.splitlines()
    assert written.code == 0 and written.err.count("\n") == 1 and listed
    assert written.err.startswith(f"warning: a.json: {len(listed)} of 4 cues could not be made to fit")


@pytest.mark.parametrize("width", range(30, 50, 2))
def test_words_that_belong_together_stay_on_one_line(width):
    text = "We have arrested many of the gang members and my office has three major priorities for Ana Lopez this year"
    lines = [line for cue in cues(spoken(text), max_line_width=width) for line in cue.plaintext.splitlines()]
    for phrase in ("gang members", "three major priorities", "Ana Lopez", "my office", "We have arrested"):
        assert any(phrase in line for line in lines), lines


def test_ttml_is_valid_keeps_text_as_text_and_is_read_back():
    srt("a.srt", (1, 3.25, "R&D <i>für dich</i>\na <b c {x} \\N"))
    text = render(read_transcripts("a.srt")[0], "ttml")
    root, xml = ElementTree.fromstring(text.encode()), "{http://www.w3.org/XML/1998/namespace}"
    named = {element.get(f"{xml}id") for element in root.iter()}
    assert root.tag == "{http://www.w3.org/ns/ttml}tt" and root.get(f"{xml}lang")
    assert {element.get(key) for element in root.iter() for key in ("style", "region")} <= named
    Path("a.ttml").write_text(text, "utf-8")
    assert render(read_transcripts("a.ttml")[0], "srt") == render(read_transcripts("a.srt")[0], "srt")


def test_ttml_is_read_with_ticks_frames_and_nested_divisions(parakeet):
    Path("a.dfxp").write_text("""<?xml version="1.0" encoding="UTF-8"?>
        <tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="http://www.w3.org/ns/ttml#parameter"
          p:tickRate="10000000" p:frameRate="25"><body><div><p begin="10000000t" end="00:00:02:05">One
          two<br/>three</p>
          <div begin="10s"><p begin="1s" dur="1500ms"><span>Four.</span></p></div></div></body></tt>""")
    shown = parakeet("render", "a.dfxp", "-f", "srt").out
    assert shown == "1\n00:00:01,000 --> 00:00:02,200\nOne two\nthree\n\n2\n00:00:11,000 --> 00:00:12,500\nFour.\n\n"
    for broken, cause in (("<tt><body>", "no element"), ("<tt><p begin='soon'>a</p></tt>", "'soon' is not a time")):
        Path("b.ttml").write_text(broken)
        parakeet("render", "b.ttml").refused(1, "not valid TTML", cause)
