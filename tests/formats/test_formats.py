"""Each format, read back by its field's library."""

import csv
import io
import re
from pathlib import Path

import docx
import pysubs2
import pytest
from praatio import textgrid

from parakeet_cli import Overlap, Segment, Transcript, Word, read_transcripts, render

NASTY = '=1,"a" {\\b1}x\\Ny <b>é'


def turn(text, start, speaker):
    return Segment(tuple(Word(t, start + n, start + n + 1, 1, speaker=speaker) for n, t in enumerate(text.split())))


TALK = Transcript(
    (turn("Hello there.", 1, "Ana"), turn(NASTY, 6, 'B, "b"'), turn("Bye now.", 12, "Ana")), (), 20, "", file="a.wav"
)


def test_docx():
    paragraphs = docx.Document(io.BytesIO(render(TALK, "docx"))).paragraphs
    assert [p.text for p in paragraphs] == [
        "a.wav",
        "[0:01] Ana: Hello there.",
        f'[0:06] B, "b": {NASTY}',
        "[0:12] Ana: Bye now.",
    ]


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_tables(format, delimiter):
    def rows(**style):
        return list(csv.reader(io.StringIO(render(TALK, format, **style).removeprefix("\ufeff")), delimiter=delimiter))

    assert rows()[::2] == [["start", "end", "text", "speaker"], ["6.000", "9.000", f"'{NASTY}", 'B, "b"']]
    assert rows(words=True)[1:3] == [["1.000", "2.000", "Hello", "Ana"], ["2.000", "3.000", "there.", "Ana"]]


def test_textgrid_has_a_tier_for_each_speaker(command):
    Path("a.json").write_text(render(TALK, "json"), "utf-8")
    assert command("render", "a.json", "-f", "TextGrid", "-o", "out/").code == 0
    grid = textgrid.openTextgrid("out/a.TextGrid", includeEmptyIntervals=False)
    assert [list(map(tuple, tier.entries)) for tier in grid.tiers] == [
        [(1, 3, "Hello there."), (12, 14, "Bye now.")],
        [(6, 9, NASTY)],
    ]
    assert (grid.tierNames[0], grid.maxTimestamp) == ("Ana", 20)


def test_ass_keeps_text_as_text_and_can_light_each_word():
    plain, lit = (pysubs2.SSAFile.from_string(render(TALK, "ass", words=words)) for words in (False, True))
    assert [(cue.start, cue.name) for cue in plain] == [(1000, "Ana"), (6000, 'B\uff0c\u2060 "b"'), (12000, "Ana")]
    assert plain[1].plaintext.replace("\u2060", "") == NASTY.replace("{", "\uff5b").replace("}", "\uff5d")
    assert lit[0].text == r"{\k100}Hello {\k100}there."


def test_vtt_can_light_each_word():
    assert "<v Ana>Hello <00:00:02.000>there.</v>" in render(TALK, "vtt", words=True)
    assert re.sub(r"<[\d:.]+>", "", render(TALK, "vtt", words=True)) == render(TALK, "vtt")


@pytest.mark.parametrize("format", ["docx", "csv", "textgrid", "ass", "html"])
def test_silence_gives_a_valid_file(format):
    assert render(Transcript((), (), 0, ""), format)


def test_a_word_file_is_not_poured_into_the_terminal(parakeet, recording):
    parakeet("transcribe", recording("a.wav"), "-f", "docx").refused(2, "-o FILE.docx")


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_overlaps_are_saved_and_marked(format):
    talk = Transcript(TALK.segments, (), 20, "", file="a.wav", overlaps=(Overlap(1.5, 2.5), Overlap(10, 11)))
    Path(f"a.{format}").write_text(render(talk, format), "utf-8")
    assert read_transcripts(f"a.{format}")[0].overlaps == talk.overlaps
    assert render(talk, mark_gaps=True).splitlines()[::2] == ["Ana: Hello [crosstalk] there.", "[crosstalk]"]
    assert all(render(talk, kind, mark_gaps=True).count(" [crosstalk] ") for kind in ("srt", "md"))


def test_a_word_file_has_the_language_of_its_text_and_is_of_todays_word():
    segments = [Segment((Word("ja", n, n + 1, 1, language=code),)) for n, code in enumerate(["de", "fr", "de"])]
    document = docx.Document(io.BytesIO(render(Transcript(tuple(segments), (), 3, ""), "docx")))
    assert document.element.xpath("//w:lang/@w:val") == ["de", "fr", "de"]
    assert document.styles.element.xpath("//w:rPrDefault//w:lang/@w:val") == ["de"]
    assert document.settings.element.xpath("//*[@w:name='compatibilityMode']/@w:val") == ["15"]
    assert document.core_properties.created is None
