"""Every word of every cue arrives, or the file is refused with its line."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli import ParakeetError, Segment, Transcript, Word, read_transcripts, render

A, B, C = (f"00:00:0{n},000 --> 00:00:0{n + 1},500" for n in (1, 3, 5))
EVENTS = "[Script Info]\n[Fonts]\nfontname: a.ttf\n1:2->!;\n[Events]\nFormat: Layer, Start, End, Style, Text\n"


def read(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return read_transcripts(name)[0]


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
@pytest.mark.parametrize(
    "text",
    ["if a < b and c > d", "a <b and c> d", "I <3 you >", "to <ana@example.org>", "{sighs} go", "10:30 Intro -> Demo"],
)
def test_only_real_tags_are_markup(name, text):
    assert read(name, f'1\n{A}\n<font color="#fff">{text}</font><br/>{{\\an8}}end\n').text == f"{text} end"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", f"{A}\none\n42\n\n{B}\n7\n\n{C}\nend"),
        ("a.srt", f"1\n{A}\none\n\n42 \n\n2\n{B} X1:4 Y1:5\n7\n3\n{C}\nend\n"),
        ("a.srt", f"1\n{A} one 42\n\n2 {B}\n7\n\n3\n{C.replace('-->', '→')}\nend"),
        ("a.srt", f"1\r{A.replace('-->', '–>')}\rone 42\r\r2\r{B.replace('-->', '-- >')}\r7\r\r3\r{C}\rend"),
        ("a.vtt", f"WEBVTT\n\nNOTE\n1: Ana -> Anna\n\n{A} line:0\n \none 42\n\nNOTE x\n\nname\n{B}\n7\n\n{C}\nend"),
        ("a.vtt", f"WEBVTT\n\n{A}\none\n42\n\n{B}\n7\n\n{C}\nend\n".replace("\n", "\r\r\n")),
        (
            "a.ass",
            EVENTS
            + "Dialogue: 0,-0:00:01.00,0:00:02.00,Default,one\\N42\nComment: 0,0:00:02.00,0:00:03.00,Default,no\n"
            "Dialogue: 0,0:00:03.00,0:00:04.00,Default,{\\p1}m 0 0{\\p0}7\n"
            "Dialogue: 0,0:00:05.00,0:00:06.00,Default,end",
        ),
    ],
)
def test_files_as_they_are_really_saved(name, text):
    assert [segment.text for segment in read(name, text).segments] == ["one 42", "7", "end"]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.srt", f"1\n{A}\none\n\n2\n00:00:03,000 - 00:00:04,000\ntwo", 6),
        ("a.vtt", f"WEBVTT\n\n{A}\none\n\n00:0x.000 --> 00:04.000\ntwo", 6),
        ("a.ass", EVENTS + "Dialogue: 0,1.00,2.00,Default,one", 7),
    ],
)
def test_broken_times_are_refused_with_their_line(name, text, line):
    with pytest.raises(ParakeetError, match=f"line {line} "):
        read(name, text)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("1251", "Привет, как дела?"), ("1252", "Ça va très bien. Grüß dich."), ("1250", "Šli jsme přes řeku až k lesu.")],
)
def test_an_old_code_page_is_found_and_named(encoding, text, caplog):
    assert read("a.srt", f"1\n{A}\n{text}\n", f"cp{encoding}").text == text and f"Windows-{encoding}" in caplog.text


def test_names_are_speakers_only_where_they_mark_turns():
    def spoken(*texts):
        cues = "\n\n".join(f"{times}\n{text}" for times, text in zip((A, B, C), texts, strict=True))
        return [(segment.speaker, segment.text) for segment in read("a.vtt", f"WEBVTT\n\n{cues}").segments]

    assert spoken("Ana Ruiz: a", "b", "Bo: c") == [("Ana Ruiz", "a"), ("Ana Ruiz", "b"), ("Bo", "c")]
    assert spoken("<v Ana>a</v>\n<v.loud Bo>b", "c", "") == [("Ana", "a"), ("Bo", "b"), (None, "c")]
    assert spoken("Warning: a", "MAN: b", "c") == [(None, "Warning: a"), (None, "MAN: b"), (None, "c")]


TEXTS = st.sampled_from(["{x}", "a\\Nb", "<i>", "</i>", "a<b", "&amp;", "-->", "42", "é,", "end.", "{\\b1}", "｛y｝"])
TURNS = st.tuples(
    st.sampled_from(["Ana", "Speaker 2", "Li, Bo"]),
    st.lists(st.tuples(TEXTS | st.text("ab<>&{}\\/", min_size=1, max_size=6), st.booleans()), min_size=1, max_size=12),
    st.sampled_from([0, 0.1, 3]),
)


@given(st.lists(TURNS, min_size=1, max_size=8), st.sampled_from(["srt", "vtt", "ass"]), st.booleans(), st.booleans())
def test_what_we_write_we_read_back(tmp_path_factory, turns, format, has_speakers, lit):
    segments, time = [], 1.0
    for name, said, pause in turns:
        words = [
            Word(text, time + n / 5, time + n / 5 + 0.2, 1, speaker=name if has_speakers else None, italic=italic)
            for n, (text, italic) in enumerate(said)
        ]
        segments.append(Segment(tuple(words)))
        time = words[-1].end + pause
    written = Transcript(tuple(segments), (), time, "")
    again = read(tmp_path_factory.getbasetemp() / f"a.{format}", render(written, format, words=lit))
    assert [(w.text, w.speaker, w.italic) for w in again.words] == [
        (w.text, w.speaker, w.italic) for w in written.words
    ]


@pytest.mark.parametrize("format", ["srt", "vtt", "ass"])
def test_names_can_be_left_out(command, format):
    read("a.vtt", f"WEBVTT\n\n{A}\n<v Ana>Hello\n\n{C}\n<v Bo>there")
    shown = command("render", "a.vtt", "-f", format, "--no-names").out
    assert "Hello" in shown and not re.search(r"\b(Ana|Bo)\b", shown)


def test_a_lit_word_of_ass_counts_from_the_start_of_its_cue():
    hurried = Transcript((Segment((Word("Yes", 1, 1.2, 1), Word("sir.", 1.2, 1.4, 1))),), (), 1.4, "")
    assert render(hurried, "ass", words=True).endswith(
        "0:00:00.80,0:00:01.40,Default,,0,0,0,,{\\k20}{\\k20}Yes {\\k20}sir.\n"
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Perché è già così?"),
        ("cp1252", "Où est-il passé, déjà ?"),
        ("cp1252", "Não é só você."),
        ("cp1251", "Почему это уже так в YouTube?"),
        ("cp1253", "Γιατί είναι ήδη έτσι το YouTube;"),
    ],
)
def test_a_short_text_in_an_old_code_page_keeps_its_alphabet(encoding, text):
    assert read("a.srt", f"1\n{A}\n{text}\n", encoding).text == text
