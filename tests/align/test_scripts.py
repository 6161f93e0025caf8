import json
import os
import random
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli import Gap, Model, Overlap, ParakeetError, Segment, Transcript, Word, read_transcripts, render
from tests import scripted
from tests.scripted import SENTENCES, said, speak

PROSE = (
    "The keeper climbed the stairs before sunset. She lit the lamp in eighteen sixty seven and watched the boats. "
    "Nobody on the island remembered such a storm. By morning it had passed over, and the harbour lay quiet again."
)
FOREIGN = "Quarterly revenues exceeded projections throughout Scandinavia, whereas margins dwindled."


def heard(text=PROSE, **fields):
    words = tuple(Word(word, n, n + 1, 0.9, language="en") for n, word in enumerate(text.split()))
    return Transcript((Segment(words),), fields.pop("gaps", ()), len(words), "model", **fields)


def aligned(text, transcript=None, **options):
    return Model(scripted.loaded()).align(heard() if transcript is None else transcript, text, **options)


def test_the_text_is_the_users_to_the_letter():
    text = PROSE.replace("eighteen sixty seven", "“1867” —").replace("harbour", "HARBOR™").replace("lamp", "lämp")
    result = aligned(text)
    assert result.text == text and all(word.aligned for word in result.words) and not result.gaps
    assert [(w.start, w.end) for w in result.words[11:15]] == [(11, 12), (12, 15), (15, 15), (15, 16)]


def test_no_break_spaces_bind_signs_but_not_words():
    result = aligned(PROSE.replace("sunset.", "sunset !").replace(" ", "\xa0"))
    assert [(w.text, w.start) for w in result.words[5:8]] == [("before", 5), ("sunset\xa0!", 6), ("She", 7)]


@pytest.mark.parametrize("text", ["", " \n\n", "[crosstalk]"])
def test_a_text_without_words_is_named(text):
    with pytest.raises(ParakeetError, match="has no words"):
        aligned(text)


def test_what_was_not_spoken_takes_no_time_and_what_the_text_lacks_is_a_gap():
    sentences = PROSE.split(". ")
    result = aligned(f"{sentences[0]}. {FOREIGN} {sentences[1]}. {sentences[3]}")
    unspoken = [word for word in result.words if not word.aligned]
    assert " ".join(word.text for word in unspoken) == FOREIGN and {(w.start, w.end) for w in unspoken} == {(7, 7)}
    assert result.gaps == (Gap(19, 27, reason="unscripted"),) and "Quarterly" not in render(result, "srt")
    Path("a.json").write_text(render(result, "json"))
    assert read_transcripts("a.json")[0].words == result.words


def test_a_text_of_another_recording_is_refused_even_beside_a_gap():
    with pytest.raises(ParakeetError, match="does not belong"):
        aligned(FOREIGN * 5, heard(gaps=(Gap(3, 30),), overlaps=(Overlap(1, 2),)))


def test_half_of_a_text_must_be_spoken_or_it_must_have_half_of_the_speech():
    spoken, unspoken = PROSE.split()[:19], (FOREIGN.split() * 5)[:20]
    assert sum(word.aligned for word in aligned(" ".join(spoken + unspoken[:19])).words) == 19
    with pytest.raises(ParakeetError, match="19 of its 39 words"):
        aligned(" ".join(spoken + unspoken))


def test_a_book_gives_the_chapter_that_was_read():
    chance = random.Random(0)
    before, after = (
        " ".join(chance.choices(PROSE.lower().replace(".", "").split(), k=20_000)).capitalize() + "." for _ in range(2)
    )
    result = aligned(f"{before} {PROSE} {after}")
    assert result.text == PROSE and [word.start for word in result.words] == list(range(39))


def test_progress_counts_from_the_start_that_was_asked_for():
    seen = []
    aligned("Seven eight, nine ten.", speak(SENTENCES), start=2.8, progress=lambda *progress: seen.append(progress))
    assert seen[-1] == pytest.approx((2.8, 2.8))


def test_words_that_the_model_missed_fill_its_gap_and_are_doubtful():
    whole = heard()
    holed = Transcript((Segment(whole.words[:7] + whole.words[11:]),), (Gap(7, 11),), whole.duration, "model")
    result = aligned(PROSE, holed)
    assert not result.gaps and {(w.aligned, w.confidence) for w in result.words[7:11]} == {(True, 0)}


@given(st.lists(st.tuples(st.integers(0, 38), st.sampled_from(["", "zzz", "the", "5 €", "—"])), max_size=5))
def test_any_edit_keeps_the_text_and_the_order_of_times(edits):
    words = PROSE.split()
    for index, word in edits:
        words[index] = word
    result = aligned(" ".join(words))
    times = [time for word in result.words for time in (word.start, word.end)]
    assert result.text.split() == " ".join(words).split() and times == sorted(times)


def test_lines_become_cues_whatever_their_length():
    lines = [PROSE[:10], PROSE[11:153], PROSE[154:].strip()]
    result = aligned("\n".join(lines), lines=True)
    assert [s.text for s in result.segments] == lines and render(result, "srt", lines=True).count("-->") == 3


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("Ana: {}\nDr. Bob Li:\n{}\nDr. Bob Li: {}", ["Ana", "Dr. Bob Li", "Dr. Bob Li"]),
        ("agent: {}\ncaller: {}\n{}", ["agent", "caller", "caller"]),
        ("{}\n{}\n{}", [None] * 3),
    ],
)
def test_names_at_the_start_of_turns_are_speakers(text, speakers):
    parts = "The keeper climbed the stairs before sunset.", "She lit: the lamp.", PROSE.partition("lamp ")[2]
    result = aligned(text.format(*parts))
    assert result.text == " ".join(parts) and [segment.speaker for segment in result.segments[:3]] == speakers


@pytest.mark.parametrize("format", ["txt", "md", "docx"])
def test_our_own_formats_come_back_without_their_times_headings_and_marks(format):
    first = aligned("Ana: " + PROSE.replace("Nobody", "\nBob: *Nobody*"), heard(file="a_b.wav"))
    content = render(Transcript(first.segments, (Gap(6.5, 7),), 39, "", file="a_b.wav"), format, mark_gaps=True)
    Path(f"a.{format}").write_bytes(content if format == "docx" else content.encode())
    again = aligned(Path(f"a.{format}"))
    assert [(w.text, w.speaker, w.start) for w in again.words] == [(w.text, w.speaker, w.start) for w in first.words]


def test_tracked_changes_and_tables_in_a_word_file_count():
    document, (before, after) = docx.Document(), PROSE.split(" storm. ")
    changes = "<w:{0} " + nsdecls("w") + "><w:r><w:{1}>{2}</w:{1}></w:r></w:{0}>"
    paragraph = document.add_paragraph(f"{before} ")._p
    paragraph.extend(
        [parse_xml(changes.format("del", "delText", "store.")), parse_xml(changes.format("ins", "t", "storm."))]
    )
    document.add_table(1, 1).cell(0, 0).text = after
    document.save("a.docx")
    assert aligned(Path("a.docx")).text == PROSE


class Hesitant(scripted.Transducer):
    """It just prefers a blank to "three"."""

    def joint(self, frame, prediction):
        scores, memory = super().joint(frame, prediction)
        scores[self.blank] = max(scores[self.blank], 1.05 * scores[2])
        return scores, memory


def test_the_frames_tell_a_word_that_was_missed_from_one_that_was_not_said(monkeypatch):
    monkeypatch.setattr(scripted, "Transducer", Hesitant)
    model, audio = Model(scripted.loaded()), speak("_ " + SENTENCES)
    assert "three" not in model.transcribe(audio, repair=False).text
    words = model.align(audio, said(SENTENCES).replace("nine", "nine café"), repair=False).words
    assert (words[2].start, [word.text for word in words if not word.aligned]) == (1.6, ["café"])


def test_the_command_pairs_folders_and_protects_its_inputs(parakeet, recording):
    for name in "abc":
        recording(f"in/x/{name}.wav", SENTENCES)
    Path("in/x/a.txt").write_text(said(SENTENCES).upper(), "utf-16")
    Path("in/x/b.md").write_text(FOREIGN)
    ran = parakeet("align", "in", "in", "-f", "json", "-o", "out/")
    assert ran.code == 1 and all(phrase in ran.err for phrase in ("10 of 10 words", "does not belong", "c.txt"))
    assert [path.name for path in Path("out/x").glob("[!.]*")] == ["a.json"]
    assert json.loads(Path("out/x/a.json").read_text())["text"] == said(SENTENCES).upper()
    parakeet("align", "in/x/a.wav", "in/x/a.txt", "-o", "in/x/a.txt", "--overwrite").refused(4, "is an input")
    parakeet("align", "in/x/a.txt", "in/x/a.wav").refused(2, "recording first")


def test_a_saved_transcript_needs_no_model(command):
    Path("a.json").write_text(render(heard(), "json"))
    Path("a.txt").write_text(PROSE.replace("keeper", "keepers"))
    assert "The keepers climbed" in command("align", "a.json", "a.txt", "-f", "srt", store=scripted.never_fetched).out


def test_bench_scores_word_starts(parakeet, recording):
    words = [{"word": word, "start": start} for word, start in (("one", 0.83), ("two", 1.24), ("six", 1.5))]
    Path("manifest.jsonl").write_text(
        json.dumps({"audio_filepath": str(recording("a.wav", "_ One two six. _")), "words": words})
    )
    figures = json.loads(parakeet("bench", "manifest.jsonl", "--json").out)
    assert (figures["aligned_share"], figures["word_start_error_seconds"]) == (1, 0.04)


TURNS = [("Ana van Dijk", PROSE[:44]), ("Speaker 2", PROSE[45:108]), ("Ana van Dijk", PROSE[109:])]


def turns_of(result):
    return [(name, " ".join(w.text for w in words)) for name, words in groupby(result.words, lambda w: w.speaker)]


@pytest.mark.parametrize(
    "shape",
    [
        "{name}  {n}:00\n{text}\n",
        "{name} (0{n}:00):\n{text}\n",
        "{name}: [00:0{n}:00] {text}",
        "{name}: (0{n}:00)\n{text}",
        "00:0{n}:00 {name}: {text}",
        "00:0{n}:00 {name}\n{text}",
        "[{name}] 10:0{n}:00\n{text}",
        "[00:0{n}:00.12] {name}: {text}",
        "{name}: {text} #00:0{n}:00-3#",
        "0:0{n}:00.000,0:0{n}:00.900\n{name}: {text}\n",
        "[ar:Somebody]\n[0{n}:00.00]{name}: <0{n}:00.10>{text}",
        "{name} (quietly): {text}",
        "{name}:{text}",
        "{name}\xa0: {text} [inaudible 00:0{n}:30]",
    ],
)
def test_names_and_times_are_no_words_however_a_program_writes_them(shape):
    text = "\n".join(shape.format(name=name, text=said, n=n) for n, (name, said) in enumerate(TURNS))
    assert turns_of(aligned(text)) == TURNS


def test_spoken_times_front_matter_and_an_untimed_first_line():
    spoken = f"{PROSE}\n10:30 is when we meet, or at 9:15 sharp\nHe ran the whole of it in 2:03:59\nNote: see http://example.org"
    assert aligned(spoken).text == " ".join(spoken.split())
    lines = [f"[0:{n}0] " * bool(n) + f"{name}: {said}" for n, (name, said) in enumerate(TURNS)]
    Path("a.md").write_text("---\ntitle: Visit\n---\n\n" + "\n\n".join(lines))
    assert turns_of(aligned(Path("a.md"))) == TURNS


def test_a_word_file_is_read_as_word_shows_it():
    document, names = docx.Document(), nsdecls("w") + ' xmlns:mc="urn:mc"'
    document.styles["Heading 1"].element.styleId = "berschrift1"
    document.add_heading("Gespräch", 1)
    paragraph = document.add_paragraph("[0:00] The keeper climbed the")
    paragraph.add_run().add_break(docx.enum.text.WD_BREAK.PAGE)
    paragraph.add_run("stairs before sunset.")
    paragraph.add_run(" Secret.").font.hidden = True
    box = f"<w:txbxContent><w:p><w:r><w:t>{PROSE[45:]}</w:t></w:r></w:p></w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    paragraph._p.append(parse_xml(f"<w:r {names}><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"))
    document.save("a.docx")
    assert aligned(Path("a.docx")).text == PROSE


@pytest.mark.parametrize("first", [0, 1])
def test_a_table_of_turns_has_only_one_column_of_speech(first):
    rows = [("Time", "Speaker", "Text"), *((f"00:0{n}:00", *turn) for n, turn in enumerate(TURNS))]
    document = docx.Document()
    for row, texts in zip(document.add_table(4, 3 - first).rows, rows, strict=True):
        for cell, text in zip(row.cells, texts[first:], strict=True):
            cell.text = text
    document.save("a.docx")
    assert turns_of(aligned(Path("a.docx"))) == TURNS


def test_a_word_that_is_only_spelt_like_the_one_that_was_said_is_doubtful():
    words = Model(scripted.loaded()).align(speak("_ " + SENTENCES), said(SENTENCES).replace("nine", "five")).words
    assert [word.text for word in words if word.confidence < 0.5] == ["five"]


def test_the_text_of_a_damaged_recording_is_aligned_but_never_called_whole(parakeet, recording):
    os.truncate(recording("a.wav", SENTENCES * 2), 180_000)
    Path("a.txt").write_text(said(SENTENCES))
    assert parakeet("align", "a.wav", "a.txt", "-o", "a.srt").code == 1 and Path(".a.srt.incomplete").exists()
    with pytest.raises(ParakeetError, match="cut off") as raised:
        Model(scripted.loaded()).align("a.wav", said(SENTENCES))
    assert raised.value.transcript.text == said(SENTENCES)


def test_the_paragraphs_of_a_word_file_stay_as_they_were_edited():
    spaced = [replace(word, start=3 * word.start, end=3 * word.start + 1) for word in heard().words]  # long pauses
    transcript = Transcript((Segment(tuple(spaced)),), (), 200, "model")
    paragraphs = ["Ana: " + PROSE.partition(" Nobody")[0], "Ana: Nobody" + PROSE.partition(" Nobody")[2]]
    for texts in (paragraphs, [text.removeprefix("Ana: ") for text in paragraphs], [PROSE]):
        document = docx.Document()
        document.add_heading("talk.wav")
        for text in texts:
            document.add_paragraph(text)
        document.save("a.docx")
        written = render(aligned(Path("a.docx"), transcript), "md", no_timestamps=True)
        assert written.replace("*", "").strip().split("\n\n") == texts
