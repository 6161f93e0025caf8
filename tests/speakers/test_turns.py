import pytest

from parakeet_cli import Segment, Transcript, Word, render
from parakeet_cli.speakers.turns import TurnPunctuator, without_empty_turns


def segment(speaker, text):
    return Segment(tuple(Word(word, 0, 1, 1.0, language="en", speaker=speaker) for word in text.split()))


def punctuated(*segments):
    punctuator = TurnPunctuator()
    return [whole for each in segments for whole in punctuator.push(each)] + punctuator.finish()


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("no", "No."),
        ("a lot,", "A lot."),
        ("iPhones, right?", "iPhones, right?"),
        ("I went to the", "I went to the—"),
        ("Yeah, and, um,", "Yeah, and, um—"),
        ("Yeah and.", "Yeah and—"),
        ("So do I.", "So do I."),
        ("What is it for?", "What is it for?"),
    ],
)
def test_a_turn_has_a_capital_and_a_last_mark(said, written):
    assert [each.text for each in punctuated(segment("Ana", said), segment("Bo", "Yes."))] == [written, "Yes."]


def test_a_turn_is_still_whole_without_its_hesitations():
    turn = punctuated(*(segment("Ana", text) for text in ("um", "it hurts", "a lot", "uh")))
    assert [each.text for each in turn] == ["Um.", "It hurts", "a lot.", "Uh."]
    assert render(Transcript(tuple(turn), (), 9, ""), clean=True) == "Ana: It hurts\na lot.\n"


@pytest.mark.parametrize(
    ("text", "confidence", "start", "speaker"),
    [("Hm", 1.0, 1.2, 0), ("Hm", 1.0, 3.5, 2), ("d", 0.5, 3.5, 2), ("No.", 0.5, 3.5, 1), ("Mm-hmm.", 0.5, 3.5, 1)],
)
def test_a_filler_or_a_fragment_joins_the_nearer_turn(text, confidence, start, speaker):
    said = [("Okay?", 0, 1, 1.0), (text, start, start + 0.3, confidence), ("Well.", 4, 5, 1.0)]
    assert without_empty_turns([Word(*word, language="en") for word in said], [0, 1, 2]) == [0, speaker, 2]
