import random
import re
from pathlib import Path

import pysubs2
import pytest

from parakeet_cli import Segment, Transcript, Word, read_transcripts, render


def speech(seed=0):
    chance, segments, time = random.Random(seed), [], 5.0
    for _ in range(120):
        texts = ["".join(chance.choices("abcdefghij", k=5)) for _ in range(chance.randint(2, 9))]
        segments.append(Segment(tuple(Word(t, time + n / 4, time + n / 4 + 0.25, 1) for n, t in enumerate(texts))))
        time = segments[-1].end + chance.randint(1, 16) / 4
    return Transcript(tuple(segments), (), time, "model")


@pytest.fixture(autouse=True)
def saved(own_folder):
    Path("a.json").write_text(render(speech(), "json"))


def write(name, clock, wording=lambda text: text, transcript=None):
    cues = pysubs2.SSAFile()
    for s in (transcript or speech()).segments:
        cues.append(pysubs2.SSAEvent(round(1000 * clock(s.start)), round(1000 * clock(s.end)), wording(s.text)))
    cues.save(name)
    return Path(name).read_text("utf-8")


def cut_twice(time):
    return (
        time * 25 / 23.976
        + 590
        + 45 * (time > speech().segments[40].start - 0.1)
        + 120 * (time > speech().segments[80].start - 0.1)
    )


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
@pytest.mark.parametrize("wording", [str, lambda text: " ".join(text.split()[::2]), lambda text: "übersetzt"])
def test_an_offset_a_frame_rate_and_cuts_are_mended_and_nothing_else_changes(command, format, wording):
    before = write(f"late.{format}", cut_twice, lambda text: rf"{{\i1}}{wording(text)}{{\i0}}")
    assert command("align", "a.json", f"late.{format}", "-o", f"new.{format}").code == 0
    starts = [cue.start / 1000 for cue in pysubs2.load(f"new.{format}")]
    assert starts == pytest.approx([segment.start for segment in speech().segments], abs=0.15)
    assert re.sub(r"\d", "0", Path(f"new.{format}").read_text("utf-8")) == re.sub(r"\d", "0", before)


def test_cues_that_are_right_stay_put(command):
    before = write("right.srt", lambda time: time - 0.2)
    assert command("align", "a.json", "right.srt").out == before


def test_another_recordings_cues_are_refused(command):
    write("other.srt", float, transcript=speech(seed=1))
    command("align", "a.json", "other.srt", "-o", "new.srt").refused(1, "does not belong")


def test_names_notes_settings_and_word_times_of_vtt_are_kept(command):
    vtt = "WEBVTT\n\nNOTE mine\n\nfirst\n00:{}.000 --> 00:{}.000 line:0\n<v Ana>{} <00:00:{}.500>&amp;\n\nNOTE more\n"
    Path("late.vtt").write_text(vtt.format(15, 17, text := speech().segments[0].text, 15))
    assert command("align", "a.json", "late.vtt").out.replace("00:00:", "00:") == vtt.format(
        "05", "07", text, "05"
    ).replace("00:00:", "00:")
    assert command("render", "late.vtt").out == f"Ana: {text} &\n"


def test_render_converts_and_rewraps_subtitles(command):
    Path("a.srt").write_text(
        "1\n00:00:01,000 --> 00:00:04,000\n<i>In the year</i>\n1867\n\n2\n00:00:09,000 --> 00:00:11,000\n42\n",
        "utf-8-sig",
        newline="\r\n",
    )
    assert [(s.text, s.start, s.end) for s in read_transcripts("a.srt")[0].segments] == [
        ("In the year 1867", 1, 4),
        ("42", 9, 11),
    ]
    assert "\nIn the year 1867\n" in command("render", "a.srt", "-f", "vtt").out
    Path("a.srt").write_text("1\n00:00:01 --> 00:00:04\nHello\n")
    command("render", "a.srt").refused(1, "a.srt line 2")
