"""Find, which behaves like a browser's, and Replace."""

import pytest
from selenium.webdriver import Keys

from tests.archive.test_search import SPELLINGS
from tests.page.browsers import TEXTS, made


def find(page, phrase):
    page.keys("f", held=Keys.CONTROL)
    page.keys(phrase)
    return page.texts("#found")[0]


def test_find_takes_the_spellings_that_search_takes(page):
    for said, phrase, is_found in SPELLINGS:
        page.open(made([("Ana", 1, f"so {said} there")]))
        assert find(page, phrase) == ("1 of 1" if is_found else "not found"), said


@pytest.mark.parametrize(
    ("phrase", "match"),
    [("cigarette", "cigarette"), ("ALLERG", "allerg"), ("a few cig", "a, uh, few cig"), ("?", "?"), ("(x", "(x")],
)
def test_find_takes_parts_of_words_and_passes_over_fillers(page, phrase, match):
    page.open(made([("Ana", 1, "Any allergies? Just a, uh, few cigarettes (x).")]))
    assert (find(page, phrase), page.marked("found")) == ("1 of 1", [match])


def test_enter_goes_to_the_next_match_and_with_shift_to_the_previous(page):
    counts = [find(page, "e ")]
    for held in (None, Keys.SHIFT, Keys.SHIFT):
        page.keys(Keys.ENTER, held=held)
        counts += page.texts("#found")
    assert counts == ["1 of 4", "2 of 4", "1 of 4", "4 of 4"] and len(page.marked("match")) == 4


def test_a_match_can_be_quoted(page):
    page.run("navigator.clipboard.writeText = (text) => (window.copied = text)")
    find(page, "maybe op"), page.find("#quote").click()
    assert page.run("return window.copied") == "[0:13] <i>Bob: maybe open"


def test_enter_plays_the_word_that_was_clicked_after_a_find(page):
    find(page, "use"), page.point_at("Goodbye").double_click().perform(), page.keys(Keys.ENTER)
    page.wait_for("!player.paused")
    assert page.run("return player.currentTime") >= 30


def test_a_few_tabs_lead_from_find_to_the_match(editing):
    find(editing, "Goodbye"), editing.keys(Keys.TAB * 4, "Bye")
    assert editing.texts()[2] == "Bye now."


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("Jon", "John", "Sure, John and John's son d'John met Jonathan. Sure. Si, sí, we'll."),
        ("Sure,", "Yes,", "Yes, Jon and Jon's son d'Jon met Jonathan. Sure. Si, sí, we'll."),
        ("si", "no", "Sure, Jon and Jon's son d'Jon met Jonathan. Sure. No, sí, we'll."),
        ("well", "x", "Sure, Jon and Jon's son d'Jon met Jonathan. Sure. Si, sí, we'll."),
    ],
)
def test_all_replaces_only_whole_words_that_are_spelt_as_typed(page, old, new, result):
    page.open(made([("Ana", 1, "Sure, Jon and Jon's son d'Jon met Jonathan. Sure. Si, sí, we'll.")]))
    find(page, old), page.keys("h", held=Keys.CONTROL), page.keys(new), page.keys(Keys.ENTER, held=Keys.SHIFT)
    assert page.texts()[0].startswith(result)


def test_undo_after_all_takes_back_the_replacement_and_leaves_the_field(editing):
    find(editing, "open"), editing.keys(Keys.TAB, "shut"), editing.find("#replaceAll").click()
    editing.keys("z", held=Keys.CONTROL)
    assert editing.texts() == TEXTS and editing.find("#replacement").get_property("value") == "shut"
