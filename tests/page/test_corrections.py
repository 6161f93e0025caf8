"""No correction is lost, and the page says truly where they are."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from parakeet_cli import read_transcripts, render
from tests.page.browsers import SAID, TEXTS, made

RELEASED = Path(__file__).parent.parent / "released" / "page-storage.json"
A_FILE = """window.disk = {text: '', lastModified: 1};
    const stream = {write: (text) => Object.assign(disk, {text, lastModified: disk.lastModified + 1}), close() {}};
    window.showSaveFilePicker = async () => ({name: 'a.json', getFile: () => disk, createWritable: () => stream})"""


@pytest.fixture
def corrected(editing):
    editing.type_over("maybe", "surely")
    editing.wait_until_stored("surely")
    return editing


def status(page):
    return page.texts("#status")[0]


def test_corrections_outlive_a_reload_and_cannot_be_undone_all_at_once(corrected):
    corrected.browser.refresh()
    corrected.keys("ez", held=Keys.CONTROL)
    assert "surely" in corrected.texts()[1] and "not yet saved" in status(corrected) and corrected.is_asking_to_stay()


def test_a_page_with_other_names_or_from_another_folder_shows_them(corrected):
    corrected.open(made([(name.replace("<i>Bob", "Bo"), *rest) for name, *rest in SAID], file="elsewhere/a.wav"))
    assert "surely" in corrected.texts()[1] and corrected.texts("h2 b") == ["Ana", "Bo", "Ana"]
    assert not corrected.find("#offer").is_displayed()


@pytest.mark.parametrize("answer", ["#takeOffer", "#declineOffer"])
def test_a_page_with_another_text_offers_them_once(corrected, answer):
    corrected.open(made([*SAID[:3], ("Ana", 30, "Goodbye 2.")]))
    assert "maybe" in corrected.texts()[1]
    corrected.find(answer).click()
    corrected.browser.refresh()
    second = TEXTS[1].replace("maybe", "surely") if answer == "#takeOffer" else TEXTS[1]
    assert corrected.texts() == [TEXTS[0], second, "Goodbye 2."] and not corrected.find("#offer").is_displayed()


def test_another_recording_is_offered_nothing(corrected):
    corrected.open(made([("Cy", 2, "Quite other words.")], file="other.wav"))
    assert not corrected.find("#offer").is_displayed()


@pytest.mark.parametrize("file", [None, "moved/a.wav"])
def test_what_the_released_page_stored_is_found_and_left_as_it_is(page, file):
    ((key, value),) = json.loads(RELEASED.read_text("utf-8")).items()
    page.run("localStorage.setItem(...arguments)", key, value)
    Path("a.json").write_text(render(made(file=file) if file else made(), "json"), "utf-8")
    page.open(read_transcripts("a.json")[0])
    if file:
        page.find("#takeOffer").click()
    assert page.texts() == [TEXTS[0], TEXTS[1].replace("maybe", "surely"), TEXTS[2]]
    assert page.texts("h2 b") == ["Cy", "<i>Bob", "Cy"]
    page.find("#edit").click()
    page.type_over("Goodbye", "Bye")
    page.browser.refresh()
    assert page.texts()[2] == "Bye now." and not page.find("#offer").is_displayed()
    assert page.run("return localStorage.getItem(arguments[0])", key) == value


def test_undo_takes_back_only_this_tabs_step(corrected):
    browser, first, address = corrected.browser, corrected.browser.current_window_handle, corrected.browser.current_url
    browser.switch_to.new_window("tab")
    browser.get(address)
    corrected.find("#edit").click()
    corrected.type_over("Goodbye", "Farewell")
    corrected.wait_until_stored("Farewell")
    browser.close()
    browser.switch_to.window(first)
    corrected.wait_for("document.querySelector('main').textContent.includes('Farewell')")
    corrected.keys("zz", held=Keys.CONTROL)
    assert corrected.texts() == [*TEXTS[:2], "Farewell now."]


def test_a_download_is_not_claimed_to_have_been_saved(corrected):
    corrected.download("#save")
    assert "check that the download" in status(corrected) and not corrected.is_asking_to_stay()


def test_a_browser_that_cannot_keep_corrections_says_so(editing):
    editing.run("Storage.prototype.setItem = () => { throw new Error('full') }")
    editing.keys(Keys.F8, "surely")
    editing.wait_for("document.querySelector('#status').textContent.includes('save them now')")
    editing.download("#save")
    assert "cannot keep" in status(editing) and editing.is_asking_to_stay()


def test_a_file_is_kept_up_to_date_until_something_else_changes_it(corrected):
    corrected.run(A_FILE)
    corrected.keys("s", held=Keys.CONTROL)
    corrected.type_over("Goodbye", "Bye")
    corrected.wait_for(
        "disk.text.includes('Bye now') && document.querySelector('#status').textContent == 'Saved to a.json'"
    )
    assert not corrected.is_asking_to_stay()
    corrected.run("Object.assign(disk, {text: 'theirs', lastModified: 99})")
    corrected.type_over("Bye", "Ciao")
    corrected.wait_for("document.querySelector('#status').textContent.includes('something else has changed it')")
    assert corrected.run("return disk.text") == "theirs" and corrected.is_asking_to_stay()


def test_a_saved_file_opens_with_what_was_changed_in_it_since(corrected):
    def choose(text):
        Path("chosen.json").write_text(text, "utf-8")
        corrected.run("opener_ = document.querySelector('#opener'); opener_.hidden = false")
        corrected.find("#opener").send_keys(str(Path("chosen.json").absolute()))

    saved = corrected.download("#save").read_text("utf-8").replace('"text":"Goodbye now."', '"text":"Bye now."')
    corrected.run("localStorage.clear()")
    corrected.open(made(), "moved.html")
    choose(render(replace(made(), duration=99), "json"))
    corrected.wait_for("document.querySelector('#status').textContent.includes('another recording')")
    choose(saved)
    corrected.wait_for("document.querySelector('#status').textContent == 'Saved to chosen.json'")
    assert read_transcripts(corrected.download("#save")) == read_transcripts("chosen.json")
    assert corrected.texts()[2] == "Bye now."
