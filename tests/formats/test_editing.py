import io
import json
import re
from dataclasses import replace

import docx
import pytest
from markdown_it import MarkdownIt

from parakeet_cli import Gap, Segment, Transcript, Word, render
from parakeet_cli.text.function_words import ARTICLES_AND_PREPOSITIONS
from parakeet_cli.text.languages import NAMES


def sentence(text, language="en", start=0, speaker=None):
    words = enumerate(text.split(), start)
    return Segment(tuple(Word(word, at, at + 1, 1.0, language=language, speaker=speaker) for at, word in words))


def edited(text, language, **changes):
    return render(Transcript((sentence(text, language),), (), 99, "model"), **changes).strip()


@pytest.mark.parametrize(
    ("language", "spoken", "written"),
    [
        ("en", "Uh, I I think th the cat, um, had had it, uh.", "I think the cat had had it."),
        ("en", "Well, uh, in the in the box that that is.", "Well, in the box that that is."),
        ("en", "So so we, we go very very far.", "So we go very very far."),
        ("en", "Um.", ""),
        ("en", "Then we had a we had a moment. my view, e.g. this", "Then we had a moment. My view, e.g. this"),
        (
            "de",
            "Äh, er kommt um acht, mit mit denen, die die Bahn nehmen.",
            "Er kommt um acht, mit denen, die die Bahn nehmen.",
        ),
        ("en", "Do you do you have any any pain or or fever?", "Do you have any pain or fever?"),
        ("en", "I I'm sure it it was a a job that that I liked.", "I'm sure it was a job that I liked."),
        ("en", "I was I was I was going, if you're if you're kind.", "I was going, if you're kind."),
        ("en", "I think, I think it's been s sweaty.", "I think it's been sweaty."),
        ("de", "Ich ich habe ich habe das nicht gesehen.", "Ich habe das nicht gesehen."),
        ("ru", "Я я не знаю, и и он тоже.", "Я не знаю, и он тоже."),
        ("fr", "Nous nous, euh, levons.", "Nous nous levons."),
        (None, "Er kommt um acht mit dem Zug, ähm.", "Er kommt um acht mit dem Zug."),
    ],
)
def test_clean(language, spoken, written):
    assert edited(spoken, language, clean=True) == written and edited(spoken, language) == spoken


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "It is five mm wide, the ER said, one by one by one."),
        ("en", "Thank you, you chose plan A a year ago."),
        ("en", "We will win, we will win, and so on and so on."),
        ("en", "Uh huh."),
        ("en", "Mm hmm, uh oh."),
        ("en", "I take vitamin d daily, and vitamins c and d daily."),
        ("en", "It is s m i t h, then h a n n a h, and a a r o n."),
        ("en", "I know, I know. No, no, it is very very far."),
        ("en", "If you can do it, do it now."),
        ("en", "I told you you were right, and I do do that."),
        ("en", "Call five five five, twenty twenty twenty twenty one."),
        ("en", "In Bora Bora it rained year after year after year."),
        ("pt", "Um homem em casa."),
        ("cs", "Byl v vodě s sebou."),
    ],
)
def test_clean_leaves_words_that_only_look_like_fillers(language, text):
    assert edited(text, language, clean=True) == text


@pytest.mark.parametrize(
    ("language", "spoken", "written"),
    [
        (
            "en",
            "In eighteen sixty seven, one of them paid three point five million.",
            "In 1867, one of them paid 3.5 million.",
        ),
        ("en", "Nineteen oh five, the nineteen sixties, a hundred and five men", "1905, the 1960s, 105 men"),
        ("en", "the first, the twenty first, two or three, hundreds", "the first, the 21st, 2 or 3, hundreds"),
        ("de", "Eine Frau kam am dreiundzwanzigsten.", "Eine Frau kam am 23."),
        ("fr", "un homme neuf de vingt et un ans", "un homme neuf de 21 ans"),
        ("fi", "kaksikymmentä", "kaksikymmentä"),
    ],
)
def test_digits(language, spoken, written):
    assert edited(spoken, language, digits=True) == written


def test_a_fragment_with_low_confidence_goes_too():
    def cleaned(text, doubtful):
        words = [replace(w, confidence=0.5 if w.text == doubtful else 1.0) for w in sentence(text).words]
        return render(Transcript((Segment(tuple(words)),), (), 99, ""), clean=True).strip()

    assert cleaned("Any opio opioids?", "opio") == "Any opioids?"
    assert cleaned("N for ten years.", "N") == "For ten years."
    assert cleaned("The car carefully left.", None) == "The car carefully left."
    assert cleaned("I had an x ray.", "x") == "I had an x ray."


def test_a_sentence_after_a_removed_one_gets_its_capital():
    parts = sentence("Okay."), sentence("Um", start=5), sentence("have you eaten?", start=9)
    assert render(Transcript(parts, (), 99, ""), clean=True) == "Okay.\nHave you eaten?\n"


def test_edits_keep_word_times():
    words = json.loads(edited("Uh, in eighteen sixty seven", "en", format="json", clean=True, digits=True))["segments"][
        0
    ]["words"]
    assert [(word["word"], word["start"], word["end"]) for word in words] == [("In", 1, 2), ("1867", 2, 5)]


def test_gaps_are_marked_where_they_lie_but_not_in_json_and_not_for_music():
    holed = sentence("I did say it.", start=5)
    gaps = Gap(1, 3), Gap(7, 8), Gap(12, 20, speech=False), Gap(22, 24, reason="damaged")
    made = Transcript((replace(holed, words=holed.words[:2] + holed.words[3:]),), gaps, 30, "model")
    assert render(made, mark_gaps=True) == "[inaudible]\nI did [inaudible] it.\n[inaudible]\n"
    assert all(render(made, format, mark_gaps=True).count("[inaudible]") == 3 for format in ("srt", "vtt", "tsv", "md"))
    assert render(made, "json", mark_gaps=True) == render(made, "json") and render(made) == "I did it.\n"


def test_a_turn_is_one_paragraph_unless_it_is_long():
    long = "Word " * 99 + "end."
    parts = [("Hello.", 0, "Ana"), ("Again.", 9, "Ana"), (long, 20, "Bob"), ("Later.", 130, "Bob")]
    made = Transcript(
        tuple(sentence(text, "en", at, name) for text, at, name in parts), (), 199, "model", file="a/t.wav"
    )
    expected = ["# t.wav", "**[0:00] Ana:** Hello. Again.", f"**[0:20] Bob:** {long}", "**[2:10] Bob:** Later.", ""]
    assert render(made, "md").split("\n\n") == expected


def test_without_speakers_a_pause_ends_a_paragraph():
    made = Transcript((sentence("Hello."), sentence("Again.", start=9)), (), 99, "")
    assert render(made, "md") == "**[0:00]** Hello.\n\n**[0:09]** Again.\n\n"


@pytest.mark.parametrize(
    ("changes", "lines"),
    [
        ({"no_timestamps": True, "title": "A talk"}, ["A talk", "Ana: 1. Hello."]),
        ({"no_names": True}, ["t.wav", "[0:00] 1. Hello."]),
        ({"no_names": True, "no_timestamps": True, "title": ""}, ["1. Hello."]),
    ],
)
def test_documents_take_a_title_and_leave_out_times_and_names(changes, lines):
    made = Transcript((sentence("1. Hello.", speaker="Ana"),), (), 99, "", file="t.wav")
    document = docx.Document(io.BytesIO(render(made, "docx", **changes)))
    assert [paragraph.text for paragraph in document.paragraphs] == lines
    assert re.sub("<.*?>", "", MarkdownIt().render(render(made, "md", **changes))).splitlines() == lines


def test_text_stays_text_in_markdown():
    text = r"*a* _b_ `c` <i>d</i> [e](f) ![g](h) &amp; \ ~~i~~ [inaudible](x)"
    made = Transcript((sentence(text, speaker="**[x](y)"),), (), 99, "model")
    inline = MarkdownIt().enable("strikethrough").parse(render(made, "md"))[1].children
    assert [token.content for token in inline if token.content] == ["[0:00] **[x](y):", f" {text}"]


def test_every_language_has_its_small_words():
    assert ARTICLES_AND_PREPOSITIONS.keys() == NAMES.keys()
