import math
import random
import re
from dataclasses import replace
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
    return Path(name).read_bytes().decode()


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
    assert re.sub(r"\d", "0", Path(f"new.{format}").read_bytes().decode()) == re.sub(r"\d", "0", before)


def test_cues_that_are_right_stay_put(command):
    before = write("right.srt", lambda time: time - 0.2)
    assert command("align", "a.json", "right.srt").out == before


def test_another_recordings_cues_are_refused(command):
    write("other.srt", float, transcript=speech(seed=1))
    command("align", "a.json", "other.srt", "-o", "new.srt").refused(1, "does not belong")


def test_names_notes_settings_and_word_times_of_vtt_are_kept(command):
    vtt = "WEBVTT\n\nNOTE mine\n\nfirst\n00:{}.000 --> 00:{}.000 line:0\n<v Ana>{} <00:00:{}.500>&amp;\n\nNOTE more\n"
    Path("late.vtt").write_text(vtt.format(15, 17, text := speech().segments[0].text, 15), newline="")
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
    assert "\n<i>In the year</i> 1867\n" in command("render", "a.srt", "-f", "vtt", "--max-line-width", 42).out
    Path("a.srt").write_text("1\n00:00:01 --> 00:00:04\nHello\n")
    command("render", "a.srt").refused(1, "a.srt line 2")


def starts_after(command, name):
    ran = command("align", "a.json", name, "-o", f"new-{name}")
    assert ran.code == 0, ran.err
    return [
        cue.start / 1000 for cue in pysubs2.load(f"new-{name}") if cue.duration and cue.start < 1000 * speech().duration
    ], ran.err


CLOCKS = {
    "hours late": lambda time: time + 7200,
    "any speed": lambda time: time / 1.37,
    "no times": lambda time: 0,
    "a lag that wanders": lambda time: time + 3.5 + 1.5 * math.sin(time / 20),
}


@pytest.mark.parametrize("name", CLOCKS)
def test_any_clock_is_mended(command, name):
    write("a.srt", CLOCKS[name])
    assert starts_after(command, "a.srt")[0] == pytest.approx([s.start for s in speech().segments], abs=0.26)


def edited(name, change):
    write(name, float)
    change(cues := pysubs2.load(name))
    cues.save(name)


@pytest.mark.parametrize("share", [0.05, 1])
def test_each_wrong_cue_goes_to_its_own_words(command, share):
    chance = random.Random(1)
    edited("a.srt", lambda cues: [cue.shift(s=chance.choice([-3, 1, 2]) * (chance.random() < share)) for cue in cues])
    assert starts_after(command, "a.srt")[0] == [segment.start for segment in speech().segments]


@pytest.mark.parametrize("at", [0, 50, 120])
def test_cues_that_the_recording_lacks_are_named_and_push_no_others(command, at):
    def add_scene(cues):
        start = cues[at].start if at < 120 else cues[-1].end + 9000
        for cue in cues[at:]:
            cue.shift(s=60)
        for n in range(6):
            cues.insert(at + n, pysubs2.SSAEvent(start + 9000 * n, start + 9000 * n + 5000, f"Previously, part {n}"))

    edited("a.srt", add_scene)
    starts, said = starts_after(command, "a.srt")
    assert starts == [segment.start for segment in speech().segments] and f"{at + 1}-{at + 6} have no place" in said


def test_a_file_whose_cues_mostly_have_no_place_is_refused(command):
    Path("a.json").write_text(render(Transcript(speech().segments[:30], (), speech().segments[30].start, ""), "json"))
    write("a.srt", lambda time: time + 4)
    command("align", "a.json", "a.srt").refused(1, "90 of the 120 cues")


def test_signs_and_names_leave_right_cues_alone(command):
    def decorate(cues):
        word = cues[40].text.split()[0]
        for cue in cues:
            cue.text = f"Ana Ruiz: {cue.text}"
        cues.extend(pysubs2.SSAEvent(9000 + 40 * n, 9040 + 40 * n, rf"{{\pos({n},9)}}{word} Road") for n in range(200))

    edited("a.ass", decorate)
    ran = command("align", "a.json", "a.ass")
    assert ran.out == Path("a.ass").read_bytes().decode() and ran.err.count("the times were right") == 1


def test_rolling_captions_are_said_once_and_move_as_a_whole(command):
    def roll(cues):
        lines = [" ", *(cue.text for cue in cues)]
        for index, cue in reversed(list(enumerate(cues))):
            cues.insert(index + 1, pysubs2.SSAEvent(cue.end, cue.end + 10, cue.text))
            cue.text = f"{lines[index]}\\N{cue.text}"
        cues.shift(s=4)

    edited("a.vtt", roll)
    assert command("render", "a.vtt").out.split() == speech().text.split()
    assert starts_after(command, "a.vtt")[0] == [cue.start / 1000 - 4 for cue in pysubs2.load("a.vtt")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_only_the_times_change_in_the_bytes(command, encoding):
    def saved(clock):
        return write("a.srt", clock, lambda text: f"{text} (déjà vu, très bien)").replace("\n", "\r\n").encode(encoding)

    right, _ = saved(float), Path("late.srt").write_bytes(saved(lambda time: time + 3))
    assert command("align", "a.json", "late.srt", "-o", "new.srt").code == 0 and Path("new.srt").read_bytes() == right


@pytest.mark.parametrize("opening", [["Okay."], []])
def test_a_right_cue_stays_when_its_first_word_is_misheard_or_missed_before_a_pause(command, opening):
    segments = list(speech().segments)
    at = next(n for n in range(20, 100) if segments[n].start - segments[n - 1].end > 3)
    start = segments[at].start - 1.8
    heard = replace(segments[at], words=(*(Word(text, start, start + 0.3, 1) for text in opening), *segments[at].words))
    Path("a.json").write_text(render(replace(speech(), segments=(*segments[:at], heard, *segments[at + 1 :])), "json"))
    segments[at] = Segment((Word("OK.", start, start + 0.3, 1), *segments[at].words))
    before = write("a.srt", float, transcript=replace(speech(), segments=tuple(segments)))
    assert command("align", "a.json", "a.srt").out == before


FINISHED = """1
00:00:01,000 --> 00:00:01,200
A line of more than forty-two characters stays as it is,
so

2
00:00:01,200 --> 00:00:19,000
Ana: Does
a break.

3
00:00:20,000 --> 00:00:21,000
- Yes.
- Bo: <i>No.</i>

"""


def test_finished_cues_stay_as_they_are_unless_a_limit_is_given(command):
    Path("a.srt").write_text(FINISHED)
    assert command("render", "a.srt", "-o", "a.vtt").code == 0
    assert f"00:00:01.000 --> 00:00:01.200\n{FINISHED.splitlines()[2]}\nso\n" in Path("a.vtt").read_text()
    assert command("render", "a.srt", "-f", "srt", "--replace", "yes=Aye").out == FINISHED.replace("Yes", "Aye")
    assert max(map(len, command("render", "a.srt", "-f", "srt", "--max-line-width", 42).out.splitlines())) <= 42
