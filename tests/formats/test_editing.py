import json
from dataclasses import replace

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


def test_markdown_has_a_paragraph_for_each_turn_and_pause():
    parts = [("Hello.", 0, "Ana"), ("Again.", 1, "Ana"), ("Hi.", 2, "Bob"), ("Later.", 70, "Bob")]
    made = Transcript(
        tuple(sentence(text, "en", at, name) for text, at, name in parts), (), 99, "model", file="a/t.wav"
    )
    expected = ["# t.wav", "**[0:00] Ana:** Hello. Again.", "**[0:02] Bob:** Hi.", "**[1:10] Bob:** Later.", ""]
    assert render(made, "md").split("\n\n") == expected


def test_text_stays_text_in_markdown():
    text = r"*a* _b_ `c` <i>d</i> [e](f) ![g](h) &amp; \ ~~i~~ [inaudible](x)"
    made = Transcript((sentence(text, speaker="**[x](y)"),), (), 99, "model")
    inline = MarkdownIt().enable("strikethrough").parse(render(made, "md"))[1].children
    assert [token.content for token in inline if token.content] == ["[0:00] **[x](y):", f" {text}"]


def test_every_language_has_its_small_words():
    assert ARTICLES_AND_PREPOSITIONS.keys() == NAMES.keys()
