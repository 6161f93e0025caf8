import pytest

from parakeet_cli.pipeline.chunking import Window
from parakeet_cli.pipeline.stitching import Stitcher, join, punctuate
from parakeet_cli.pipeline.words import DecodedWord, Opening


def decoded(script):
    """Words such as `that@10`, each 3 frames long."""
    return [DecodedWord(text, int(at), int(at) + 3, 1.0) for text, at in (word.split("@") for word in script.split())]


@pytest.mark.parametrize(
    ("earlier", "later", "joined"),
    [
        ("we@90 saw@96 it.@102", "Saw@97 it@102 go@106", "we saw it go"),
        ("said@90 that@96 that@100", "That@96 that@100 was@104", "said that that was"),
        ("said@90 that@96", "that@101 was@105", "said that that was"),
        ("an@90 extraordi@95", "ordinary@96 day@110", "an extraordi day"),
        ("the@80 end.@90", "New@105 start@110", "the end. New start"),
        ("then@92 only@101", "we@108", "then only we"),
    ],
)
def test_overlapping_windows_give_each_word_once(earlier, later, joined):
    assert " ".join(word.text for word in join(decoded(earlier), decoded(later), 100, 120)) == joined


def test_a_word_that_a_fixed_seam_cuts_is_put_together():
    rest = [DecodedWord("nary", 100, 103, 1.0, opening=Opening(is_mid_word=True)), *decoded("day@104")]
    stitcher = Stitcher(lambda last: 25)
    stitcher.push(Window(range(100), range(120), None, 80, carries_state=True), decoded("ordi@96"))
    words = (
        stitcher.push(Window(range(100, 200), range(80, 220), None, 180, carries_state=True), rest) + stitcher.finish()
    )
    assert [word[:3] for word in words] == [
        ("ordinary", 96, 103),
        ("day", 104, 107),
    ]


@pytest.mark.parametrize(
    ("before", "pause", "after", "opening", "mended"),
    [
        ("walked.", 5, "and", False, "walked, and"),
        ("walked.", 20, "and", False, "walked. And"),
        ("walked", 5, "And", True, "walked and"),
        ("walked,", 20, "And", True, "walked. And"),
        ("met", 5, "Robin", False, "met Robin"),
        ("walked.", 5, "Then", True, "walked. Then"),
        ("Mr.", 5, "and", False, "Mr. and"),
    ],
)
def test_a_sentence_ends_at_a_short_pause_only_if_both_windows_say_so(before, pause, after, opening, mended):
    words = punctuate(
        DecodedWord(before, 0, 5, 1.0),
        DecodedWord(after, 5 + pause, 30, 1.0, opening=Opening(follows_cut=True, has_forced_capital=opening)),
    )
    assert " ".join(word.text for word in words) == mended


@pytest.mark.parametrize(
    ("before", "pause", "after", "mended"),
    [
        ("Uh", 2, "And", "Uh and"),
        ("yourself", 2, "Um", "yourself um"),
        ("okay,", 2, "When", "okay, when"),
        ("pain", 20, "When", "pain. When"),
        ("but", 20, "Not", "but not"),
        ("uh", 2, "Robin", "uh Robin"),
        ("uh", 2, "I'm", "uh I'm"),
        ("in", 2, "The", "in The"),
        ("Doctor", 2, "No", "Doctor No"),
        ("vitamin", 2, "A", "vitamin A"),
        ("said,", 2, "We", "said, We"),
    ],
)
def test_only_a_name_or_a_quotation_has_a_capital_inside_a_sentence(before, pause, after, mended):
    words = punctuate(DecodedWord(before, 0, 5, 1.0, "en"), DecodedWord(after, 5 + pause, 30, 1.0, "en"))
    assert " ".join(word.text for word in words) == mended


def test_a_number_that_the_next_window_writes_in_figures_comes_once():
    earlier = [
        DecodedWord("up", 360, 363, 1.0),
        DecodedWord("twelve", 363, 370, 1.0),
        DecodedWord("point", 370, 371, 1.0),
    ]
    later = [DecodedWord("$12.5", 370, 383, 1.0), DecodedWord("trillion", 385, 390, 1.0)]
    assert [word.text for word in join(earlier, later, 366, 376)] == ["up", "$12.5", "trillion"]
    in_words = [DecodedWord("twelve", 370, 374, 1.0), DecodedWord("point", 376, 380, 1.0)]
    assert [word.text for word in join(earlier, in_words, 366, 376)] == ["up", "twelve", "point"]
    earlier[1:] = [DecodedWord("twelve", 363, 365, 1.0)]  # it was said before the pause
    assert [word.text for word in join(earlier, later, 366, 376)] == ["up", "twelve", "$12.5", "trillion"]
