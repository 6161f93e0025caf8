"""The glossary's commands on the scripted model, which can use only spellings. tests/real has the sounds."""

import json
from pathlib import Path

import pytest

import parakeet_cli
from parakeet_cli import Model
from parakeet_cli.text.glossary import own_glossary_path
from tests import scripted
from tests.platforms import as_stored, mode_of
from tests.scripted import SENTENCES


@pytest.fixture
def taught(parakeet, recording):
    recording("a.wav", "One two three six. _ Seven eight, café ten.")
    assert parakeet("glossary", "add", "Tuthri Ltd", "--sounds-like", "two three", "-q") == (0, "", "")
    return parakeet


def test_a_term_is_written_from_then_on_and_json_keeps_the_models_words(taught):
    assert taught("transcribe", "a.wav").out == "One Tuthri Ltd six.\nSeven eight, café ten.\n"
    assert "Tuthri Ltd" in taught("stream-mic", "--input", "a.wav").out
    assert taught("transcribe", "a.wav", "-o", "a.json").code == 0
    rendered = json.loads(taught("render", "a.json", "-f", "json").out)
    assert [word.get("original") for word in rendered["segments"][0]["words"]] == [None, "two three", "two three", None]
    assert mode_of(own_glossary_path()) == as_stored(0o600)


def test_a_glossary_can_be_turned_off_replaced_listed_and_emptied(taught):
    plain = taught("transcribe", "a.wav", "-f", "json", "--no-glossary")
    assert "Tuthri" not in plain.out
    assert taught("glossary", "add", "Aight", "--sounds-like", "eight", "--glossary", "team/terms.json").code == 0
    assert (
        taught("transcribe", "a.wav", "--glossary", "team/terms.json").out
        == "One two three six.\nSeven Aight, café ten.\n"
    )
    assert taught("glossary", "list").out == taught("glossary").out == "Tuthri Ltd\ttwo three\n"
    taught("glossary", "remove", "Tuthri Ltd", "Aight").refused(1, "no term 'Aight'")
    assert taught("glossary", "remove", "tuthri ltd").code == 0
    assert taught("transcribe", "a.wav", "-f", "json") == plain
    taught("transcribe", "a.wav", "--glossary", "gone.json").refused(1, "no glossary gone.json")


def test_bench_and_the_api_use_one_only_when_asked(taught):
    Path("a.txt").write_text("One two three six seven eight café ten", "utf-8")
    asked = "--glossary", own_glossary_path()
    assert [json.loads(taught("bench", "a.wav", "--json", *flags).out)["wer"] > 0 for flags in ((), asked)] == [
        False,
        True,
    ]
    model = Model(scripted.loaded())
    texts = [
        model.transcribe("a.wav", **keywords).text for keywords in ({}, {"glossary": True}, {"glossary": asked[1]})
    ]
    assert ["Tuthri" in text for text in texts] == [False, True, True]
    assert taught("glossary", "add", "Sevvin", "--sounds-like", "seven").code == 0
    assert "Sevvin" in model.transcribe("a.wav", glossary=True).text  # so a waiting `dictate` gets it too
    with pytest.raises(parakeet_cli.ParakeetError, match="`glossary` must be"):
        model.transcribe("a.wav", glossary=["Ana"])


@pytest.mark.parametrize("format", ["txt", "md", "docx", "srt", "json"])
def test_names_are_learnt_from_a_corrected_text_in_any_form(parakeet, recording, format):
    recording("a.wav", SENTENCES + "One two café four six. _ " + SENTENCES)
    assert (
        parakeet("transcribe", "a.wav", "--replace", "café=Caffey", "--replace", "nine=9", "-o", f"b.{format}").code
        == 0
    )
    ran = parakeet("glossary", "learn", *(["a.wav"] if format != "json" else []), f"b.{format}")
    assert (ran.code, ran.out) == (0, "Caffey\tcafé\n") and parakeet("glossary", "list").out == ran.out


def test_what_the_glossary_itself_wrote_is_not_learnt_again(taught):
    assert taught("transcribe", "a.wav", "-o", "a.json").code == 0
    before = own_glossary_path().read_bytes()
    assert taught("glossary", "learn", "a.json")[:2] == (0, "") and own_glossary_path().read_bytes() == before


def test_mistakes_are_named_and_change_nothing(taught, recording):
    before = own_glossary_path().read_bytes()
    Path("other.txt").write_text("It was a bright cold day in April, and the clocks were striking thirteen.")
    taught("glossary", "learn", "a.wav", "other.txt").refused(1, "does not belong")
    taught("glossary", "learn", "other.txt").refused(2, "give the recording first")
    taught("glossary", "learn", "other.txt", "a.wav").refused(2, "give the recording first")
    taught("glossary", "add", "...").refused(2, "needs letters")
    taught("glossary", "add", "Ana", recording("quiet.wav", "_2")).refused(1, "no speech")
    taught("glossary", "add", "Ana", "a.wav").refused(1, "has 8 words")
    assert own_glossary_path().read_bytes() == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Ana\nBo\n", "not a glossary"),
        ('{"version": 2, "terms": []}', "later release"),
        ('{"version": 1, "terms": [{"term": "Ana", "sounds_like": "anna"}]}', "not a glossary"),
        (
            '{"version": 1, "terms": [{"term": "A", "sounds": [{"model": "m", "frames": "AAAA", "width": 2}]}]}',
            "damaged",
        ),
    ],
)
def test_a_file_that_is_no_glossary_is_refused_and_never_replaced(parakeet, recording, content, cause):
    Path("g.json").write_text(content)
    parakeet("transcribe", recording("a.wav"), "--glossary", "g.json").refused(1, cause)
    parakeet("glossary", "add", "Ana", "--glossary", "g.json").refused(1, cause)
    assert Path("g.json").read_text() == content


def test_terms_that_are_added_at_once_are_all_kept(spawn, parakeet):
    for process in [spawn("glossary", "add", name) for name in ("Ana", "Bo", "Cy")]:
        assert process.wait() == 0
    assert parakeet("glossary", "list").out == "Ana\nBo\nCy\n"
