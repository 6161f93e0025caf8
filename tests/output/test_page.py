"""The HTML page, in Chromium."""

import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from parakeet_cli import Gap, Segment, Transcript, Word, render
from tests.places import program

NAME = "my #1 <b>é%20.wav"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (
        "headless=new",
        "no-sandbox",
        "mute-audio",
        "disable-background-networking",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as opened:
        yield opened


@pytest.fixture
def page(browser, recording):
    recording(NAME, "_40")
    said = [("</p><script>x=1</script>", 1, 1.0, "Ana"), ("maybe", 9, 0.4, "<i>Bob"), ("w" * 90, 20, 1.0, "Ana")]
    segments = tuple(Segment((Word(text, at, at + 8, sure, speaker=name),)) for text, at, sure, name in said)
    Path("page.html").write_text(render(Transcript(segments, (Gap(30, 35),), 40, "model", file=NAME), "html"), "utf-8")
    browser.get(Path("page.html").absolute().as_uri())
    return browser


def texts(page, selector):
    return [element.text for element in page.find_elements("css selector", selector)]


def wait_for(page, condition):
    WebDriverWait(page, 20).until(lambda page: page.execute_script(f"return {condition}"))


def test_a_click_plays_from_the_word_and_lights_it(page):
    page.find_element("css selector", "main .doubtful").click()
    wait_for(page, "!player.paused && player.currentTime > 9.05 && player.currentTime < 17")
    assert texts(page, ".spoken") == ["maybe"]


def test_the_keyboard_moves_plays_and_pauses(page):
    page.execute_script("document.querySelector('main button').focus()")
    ActionChains(page).send_keys(Keys.TAB, Keys.ARROW_RIGHT, Keys.ARROW_DOWN, Keys.ENTER).perform()
    wait_for(page, "!player.paused && player.currentTime > 20.05")
    ActionChains(page).send_keys(Keys.SPACE).perform()
    wait_for(page, "player.paused")


def test_text_stays_text_and_gaps_and_speakers_are_marked(page):
    assert texts(page, "h1, h2 b, main .gap") == [NAME, "Ana", "<i>Bob", "Ana", "[inaudible]"]
    assert texts(page, "main span")[0] == "</p><script>x=1</script>"
    first, second, third = (name.value_of_css_property("color") for name in page.find_elements("css selector", "h2 b"))
    assert first == third != second and "http" not in Path("page.html").read_text("utf-8")


def test_a_phone_in_dark_mode(page):
    light = page.find_element("tag name", "body").value_of_css_property("background-color")
    page.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    )
    page.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    )
    assert page.find_element("tag name", "body").value_of_css_property("background-color") != light
    assert page.execute_script("return document.documentElement.scrollWidth") == 360
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_recording_that_has_moved_can_be_chosen(page):
    moved = shutil.move(NAME, Path("moved.wav").absolute())
    page.refresh()
    wait_for(page, "!missing.hidden")
    page.find_element("css selector", "input").send_keys(str(moved))
    wait_for(page, "player.duration == 40")
