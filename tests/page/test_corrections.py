"""No correction is lost, and the page says truly where they are."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.wait import WebDriverWait

from parakeet_cli import read_transcripts, render
from tests.page.browsers import SAID, TEXTS, made, words_in

RELEASED = Path(__file__).parent.parent / "released"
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


def test_the_same_transcript_shows_them_from_another_folder(corrected):
    corrected.open(made(file="elsewhere/a.wav"))
    assert "surely" in corrected.texts()[1] and not corrected.find("#versions").is_displayed()


OTHER_VERSIONS = {
    "other words": [("Ana", 2, "use open ai here."), *SAID[1:3], ("Ana", 30, "Goodbye 2.")],
    "other names": [(name.replace("<i>Bob", "Bo"), *rest) for name, *rest in SAID],
    "no speakers": [(None, *rest) for _, *rest in SAID],
}


@pytest.mark.parametrize("version", OTHER_VERSIONS)
def test_another_version_shows_what_it_was_given_and_the_earlier_one_stays_whole(corrected, version):
    earlier, transcript = corrected.words(), made(OTHER_VERSIONS[version])
    corrected.open(transcript)
    given = corrected.words()
    assert given == [(word.text, word.start, word.end, word.speaker or "") for word in transcript.words]
    assert words_in(corrected.download("#versions button:nth-of-type(2)")) == earlier
    corrected.find("#versions button").click()
    assert corrected.words() == earlier
    corrected.keys("ez", held=Keys.CONTROL)
    corrected.browser.refresh()
    assert corrected.words() == given
    corrected.find("#versions button").click()
    assert corrected.words() == earlier


def test_a_page_of_the_saved_file_keeps_its_own_corrections(corrected):
    corrected.open(read_transcripts(corrected.download("#save"))[0])
    assert not corrected.find("#versions").is_displayed()
    corrected.find("#edit").click()
    corrected.type_over("surely", "truly")
    corrected.browser.refresh()
    assert "truly" in corrected.texts()[1] and not corrected.find("#versions").is_displayed()


def test_another_recording_of_the_same_name_and_length_is_offered_nothing(corrected):
    corrected.open(made([(name, at, "Quite other words.") for name, at, _ in SAID]))
    assert not corrected.find("#versions").is_displayed()


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("said", [SAID, *OTHER_VERSIONS.values()], ids=["the same", *OTHER_VERSIONS])
def test_what_a_released_page_stored_opens_whole_and_is_left_as_it_is(page, version, said):
    ((key, value),) = json.loads((RELEASED / f"page-storage-{version}.json").read_text("utf-8")).items()
    page.run("localStorage.setItem(...arguments)", key, value)
    Path("a.json").write_text(render(made(said), "json"), "utf-8")
    page.open(read_transcripts("a.json")[0])
    if page.find("#versions").is_displayed():
        assert said is not SAID and "maybe" in " ".join(page.texts())
        page.find("#versions button").click()
    assert page.texts()[1] == TEXTS[1].replace("maybe", "surely") and page.texts("h2 b") == ["Cy", "<i>Bob", "Cy"]
    assert page.texts()[0].endswith(TEXTS[0][3:]) and page.texts()[2].startswith("Goodbye")
    page.find("#edit").click()
    page.type_over("Goodbye", "Bye")
    page.browser.refresh()
    assert page.texts()[2].startswith("Bye") and page.run("return localStorage.getItem(arguments[0])", key) == value


def test_a_sentence_that_is_typed_before_a_turn_keeps_that_speaker(editing):
    editing.select(1, 0, 0)
    editing.keys("Well then. ", Keys.ENTER)
    editing.browser.refresh()
    assert editing.texts("h2 b") == ["Ana", "<i>Bob", "<i>Bob", "Ana"] and editing.texts()[1] == "Well then."


def test_going_back_to_a_page_keeps_what_another_tab_has_corrected(corrected):
    browser, first, address = corrected.browser, corrected.browser.current_window_handle, corrected.browser.current_url
    corrected.download("#save")
    Path("other.html").write_text("elsewhere")
    corrected.run("location = 'other.html'")
    browser.switch_to.new_window("tab")
    browser.get(address)
    corrected.find("#edit").click()
    corrected.type_over("Goodbye", "Farewell")
    browser.close()
    browser.switch_to.window(first)
    browser.back()
    corrected.run("document.body.matches('.editing') || document.querySelector('#edit').click()")
    corrected.type_over("We", "They")
    browser.refresh()
    assert all(word in " ".join(corrected.texts()) for word in ("They", "surely", "Farewell"))


def test_a_change_that_was_not_announced_is_read_before_the_next_write(corrected):
    corrected.run("for (const key in {...localStorage}) localStorage[key] = localStorage[key].replace('now.', 'then.')")
    corrected.type_over("use", "x")
    assert corrected.texts()[0].startswith("We x open") and corrected.texts()[2] == "Goodbye then."


def test_open_asks_first_and_keeps_the_corrections_that_it_replaces(corrected):
    Path("a.json").write_text(render(made(), "json", replacements={"use": "try"}), "utf-8")
    for answer, word in [("dismiss", "surely"), ("accept", "try")]:
        corrected.choose("a.json")
        getattr(WebDriverWait(corrected.browser, 20).until(alert_is_present()), answer)()
        corrected.wait_for(
            f"document.querySelector('main').textContent.includes('{word}') && !document.querySelector('#opener').value"
        )
    corrected.browser.refresh()
    corrected.find("#versions summary").click()
    corrected.find("#versions button").click()
    assert "surely" in corrected.texts()[1]


def test_open_says_what_to_do_with_subtitles(page):
    Path("a.srt").write_text(render(made(), "srt"), "utf-8")
    page.choose("a.srt")
    page.wait_for("document.querySelector('#status').textContent.includes('make JSON of it with `parakeet render')")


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
        corrected.choose("chosen.json")

    saved = corrected.download("#save").read_text("utf-8").replace('"text":"Goodbye now."', '"text":"Bye now."')
    corrected.run("localStorage.clear()")
    corrected.open(made(), "moved.html")
    choose(render(replace(made(), duration=99), "json"))
    corrected.wait_for("document.querySelector('#status').textContent.includes('another recording')")
    choose(saved)
    corrected.wait_for("document.querySelector('#status').textContent == 'Saved to chosen.json'")
    assert read_transcripts(corrected.download("#save")) == read_transcripts("chosen.json")
    assert corrected.texts()[2] == "Bye now."
