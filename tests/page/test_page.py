"""The HTML page, in Chromium and Firefox, by clicking and typing."""

import json
import os
import shutil
from pathlib import Path

import docx
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from parakeet_cli import Gap, Overlap, Segment, Transcript, Word, read_transcripts, render
from tests.places import ffmpeg, program

NAME = "my #1 <b>é%20.wav"
SAID = [
    ("Ana", 1, "We use open ai here."),
    ("Ana", 6, "It is </script><i>fine</i>"),
    ("<i>Bob", 12, "Then maybe open AI too."),
    ("Ana", 30, "Goodbye now."),
]
TEXTS = [
    "We use open ai here. It is </script><i>fine</i>",
    "Then maybe open AI too. [5.0 s: sound without words]",
    "Goodbye now.",
]


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = ["headless=new", "mute-audio", "disable-background-networking", "host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    settings = {
        "download.default_directory": downloads,
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", settings)
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    settings = {"browser.download.folderList": 2, "browser.download.dir": downloads, "media.autoplay.default": 0}
    settings |= {"browser.download.alwaysOpenPanel": False, "network.dns.disabled": True}
    for name, value in settings.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Page:
    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, downloads

    def open(self, transcript, name="page.html"):
        Path(name).write_text(render(transcript, "html"), "utf-8")
        self.browser.get(Path(name).absolute().as_uri())

    def run(self, script, *arguments):
        return self.browser.execute_script(f"const player = document.querySelector('#player'); {script}", *arguments)

    def wait_for(self, condition):
        WebDriverWait(self.browser, 20, 0.05).until(lambda _: self.run(f"return {condition}"))

    def find(self, selector, index=0):
        return self.browser.find_elements("css selector", selector)[index]

    def texts(self, selector="main p"):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def marked(self, kind):
        return self.run(f"return [...CSS.highlights.get('{kind}')].map(String)")

    def point_at(self, text, share=0.5, actions=None):
        """The pointer over some text."""
        script = """const all = [...document.querySelectorAll('main p')];
            const node = all.find((p) => p.textContent.includes(arguments[0])).firstChild;
            const range = new Range(), at = node.data.indexOf(arguments[0]);
            range.setStart(node, at); range.setEnd(node, at + arguments[0].length);
            const box = range.getClientRects()[0];
            return [box.left + box.width * arguments[1], box.top + box.height / 2].map(Math.round)"""
        actions = actions or ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*self.run(script, text, share))
        return actions

    def keys(self, *keys, held=None):
        actions = ActionChains(self.browser)
        (actions.key_down(held).send_keys(*keys).key_up(held) if held else actions.send_keys(*keys)).perform()

    def download(self, button):
        for old in self.downloads.iterdir():
            old.unlink()
        self.find(button).click()

        def whole(_):
            files = list(self.downloads.iterdir())
            return len(files) == 1 and files[0].suffix in (".json", ".docx") and files[0].stat().st_size and files[0]

        return WebDriverWait(self.browser, 20, 0.05, [FileNotFoundError]).until(whole)

    def saved_words(self):
        return [(w.text, w.start, w.end) for w in read_transcripts(self.download("#save"))[0].words]


@pytest.fixture(scope="module", params=[chromium, firefox])
def opened(request, tmp_path_factory):
    with request.param(str(downloads := tmp_path_factory.mktemp("downloads"))) as browser:
        yield Page(browser, downloads)


def made(said=SAID, **fields):
    segments = [
        Segment(
            tuple(
                Word(text, at + n, at + n + 1, 0.4 if text == "maybe" else 0.9, speaker=name, language="en")
                for n, text in enumerate(line.split())
            ),
            eou=True,
        )
        for name, at, line in said
    ]
    return Transcript(
        tuple(segments), (Gap(20, 25),), 40, "model", **{"file": NAME, "overlaps": (Overlap(30, 31),)} | fields
    )


@pytest.fixture
def page(opened, recording):
    recording(NAME, "_40")
    opened.browser.set_window_size(1366, 750)
    opened.open(made())
    opened.wait_for("player.duration == 40")
    yield opened
    opened.run("dispatchEvent(new Event('beforeunload')); localStorage.clear()")


@pytest.fixture
def editing(page):
    page.find("#edit").click()
    return page


def test_text_stays_text_and_what_to_check_is_marked_and_listed(page):
    assert page.texts() == TEXTS and page.texts("h1, h2 b") == [NAME, "Ana", "<i>Bob", "Ana"]
    page.wait_for("CSS.highlights.get('overlap').size")
    assert (page.marked("doubtful"), page.marked("overlap")) == (["maybe"], ["Goodbye"])
    assert page.texts("#checks li") == ["0:13 maybe", "0:20 [5.0 s: sound without words]", "0:30 1.0 s: two at once"]
    first, second, third = (page.find("h2 b", n).value_of_css_property("color") for n in range(3))
    assert first == third != second and page.run("return performance.getEntriesByType('resource').length") <= 1


def test_a_click_plays_and_a_double_click_only_selects(page):
    page.point_at("maybe").double_click().pause(0.6).perform()
    assert page.run("return [player.paused, String(getSelection()).trim()]") == [True, "maybe"]
    page.point_at("Goodbye").click().perform()
    page.wait_for("player.currentTime >= 30 && CSS.highlights.get('spoken').size")
    assert page.marked("spoken") in (["Goodbye"], ["now."])


def test_space_pauses_after_a_click_on_a_time_and_the_arrows_go_on_from_what_was_heard(page):
    page.find("time", 1).click()
    page.wait_for("!player.paused && player.currentTime >= 12")
    page.keys(Keys.SPACE)
    page.wait_for("player.paused")
    page.run("player.currentTime = 14.5")
    page.wait_for("!player.seeking")
    page.keys(Keys.ARROW_RIGHT)
    assert page.run("return String(getSelection())") == "AI"
    page.keys(Keys.ARROW_DOWN, Keys.ENTER)
    page.wait_for("!player.paused && player.currentTime >= 30")


def test_keys_work_while_typing(editing):
    editing.keys(Keys.F8, "surely", Keys.F4, Keys.ESCAPE)
    editing.wait_for("player.paused && player.playbackRate == 1.25 && player.currentTime >= 12")
    reached = editing.run("return player.currentTime")
    editing.keys(Keys.F1)
    assert editing.run("return player.currentTime") == pytest.approx(reached - 3, abs=0.1)
    assert editing.texts()[1].startswith("Then surely open") and editing.marked("doubtful") == []


def test_an_untouched_page_saves_the_same_json(page):
    assert json.loads(page.download("#save").read_text("utf-8")) == json.loads(render(made(), "json"))


def test_new_words_share_the_time_of_those_they_replace_and_a_gap_can_be_filled(editing, caplog):
    editing.point_at("use").double_click().perform()
    editing.keys("do try")
    editing.point_at("sound").click().perform()
    editing.keys("it was")
    words = editing.saved_words()
    assert words[:4] == [("We", 1, 2), ("do", 2, 2.4), ("try", 2.4, 3), ("open", 3, 4)]
    assert words[-4:-2] == [("it", 20, 22), ("was", 22, 25)]
    assert read_transcripts(editing.download("#save"))[0].gaps == () and not caplog.records


def test_a_word_that_is_erased_and_typed_again_gets_its_time_back(editing):
    editing.point_at("use", 0.99).click().perform()
    editing.keys(Keys.BACKSPACE * 4, " use")
    assert editing.saved_words()[:3] == [("We", 1, 2), ("use", 2, 3), ("open", 3, 4)]


def test_paragraphs_are_split_joined_and_given_to_another_speaker(editing):
    editing.point_at("open ai", 0.01).click().perform()
    editing.keys(Keys.ENTER)
    editing.find("h2 b", 1).click()
    editing.keys("Cy")
    editing.find("#nameOne").click()
    editing.point_at("Goodbye", 0.01).click().perform()
    editing.keys(Keys.BACKSPACE)
    editing.find("h2 b", 2).click()
    editing.keys("Cy", Keys.ENTER)
    editing.wait_for("document.querySelectorAll('h2 b')[2].textContent == 'Cy'")
    paragraphs = render(read_transcripts(editing.download("#save"))[0], "md").split("\n\n")[1:-1]
    assert [p.partition("**")[2].partition(" [EOU]")[0][:28] for p in paragraphs] == [
        "[0:01] Ana:** We use",
        "[0:03] Cy:** open ai here.",
        "[0:12] Cy:** Then maybe open",
    ]


def test_find_and_replace_undo_and_redo(editing):
    editing.find("#find").send_keys("open ai")
    editing.find("#replacement").send_keys("$& OpenAI")
    editing.find("#findNext").click()
    assert editing.texts("#found") == ["1 of 2"]
    editing.find("#replaceOne").click()
    assert [text.count("$& OpenAI") for text in editing.texts()] == [1, 0, 0]
    editing.find("#replaceAll").click()
    replaced = editing.texts()
    assert [text.count("$& OpenAI") for text in replaced] == [1, 1, 0]
    editing.keys("zz", held=Keys.CONTROL)
    assert editing.texts() == TEXTS
    editing.keys("yy", held=Keys.CONTROL)
    assert editing.texts() == replaced


def test_pasted_text_stays_text(editing):
    editing.run(
        """document.addEventListener('copy', (event) => {
            event.preventDefault();
            event.clipboardData.setData('text/plain', '<b>a</b>\\nb');
            event.clipboardData.setData('text/html', '<img src=x>');
        })"""
    )
    editing.point_at("maybe").double_click().perform()
    editing.keys("cv", held=Keys.CONTROL)
    assert editing.texts()[1].startswith("Then <b>a</b> b open") and editing.texts("main p *") == []


def test_edits_survive_a_reload_and_belong_to_one_transcript(editing):
    editing.point_at("maybe").double_click().perform()
    editing.keys("surely")
    editing.browser.refresh()
    assert "surely" in editing.texts()[1] and "not yet saved" in editing.texts("#status")[0]
    editing.download("#save")
    assert editing.texts("#status") == ["Saved to a file"]
    editing.open(made(SAID[:3]))
    assert "maybe" in editing.texts()[1]


def test_a_browser_that_cannot_keep_edits_says_so(editing):
    editing.run("Storage.prototype.setItem = () => { throw new Error('full') }")
    editing.keys(Keys.F8, "surely")
    editing.wait_for("document.querySelector('#status').textContent.includes('save them now')")
    editing.download("#save")


def test_the_page_gives_a_word_file(page):
    assert [paragraph.text for paragraph in docx.Document(page.download("#word")).paragraphs] == [
        NAME,
        f"[0:01] Ana: {TEXTS[0]}",
        "[0:12] <i>Bob: Then maybe open AI too. [inaudible]",
        "[0:30] Ana: Goodbye now.",
    ]


def test_a_quotation_has_its_own_time_and_speaker(page):
    page.run("navigator.clipboard.writeText = (text) => (window.copied = text)")
    page.point_at("AI", 0.9, page.point_at("maybe", 0.1).click_and_hold()).release().perform()
    page.wait_for("!document.querySelector('#quote').disabled")
    page.find("#quote").click()
    assert page.run("return window.copied") == "[0:13] <i>Bob: maybe open AI"


def test_following_stops_when_the_reader_scrolls_away_until_it_is_asked_for(page):
    page.open(made([("AB"[n % 2], n * 0.3, "word") for n in range(130)]))
    page.find("time").click()
    page.wait_for("!player.paused && CSS.highlights.get('spoken').size")
    page.run("document.querySelector('main').scrollTop = 5000")
    page.wait_for("!document.querySelector('#follow').hidden")
    page.wait_for(f"player.currentTime > {page.run('return player.currentTime') + 1}")
    assert page.run("return document.querySelector('main').scrollTop") > 4000
    page.find("#follow").click()
    page.wait_for("document.querySelector('main').scrollTop < 4000")


def test_the_recording_is_found_beside_the_page_or_can_be_chosen_until_it_is_the_right_one(page, recording):
    page.open(made(file=f"moved/{NAME}"))
    page.wait_for("player.duration == 40")
    moved = shutil.move(NAME, Path("moved.wav").absolute())
    page.browser.refresh()
    page.wait_for("!trouble.hidden")
    assert f"looked for moved/{NAME} and {NAME}" in page.texts("#trouble")[0]
    page.find("#chooser").send_keys(str(recording("short.wav", "_9.6").absolute()))
    page.wait_for("trouble.textContent.includes('is 0:09 long')")
    page.find("#chooser").send_keys(str(moved))
    page.wait_for("player.duration == 40 && trouble.hidden")


@pytest.mark.parametrize("size", [(1366, 650), (360, 700)])
def test_a_converted_video_is_shown_and_hides_no_text(page, size):
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=40:r=1", "-i", NAME, "-deadline", "realtime", "-c:v", "libvpx", "copy.webm")
    page.open(made(file="film.avi"), "inner.html")
    Path("outer.html").write_text(f'<iframe src="inner.html" width="{size[0]}" height="{size[1]}"></iframe>')
    page.browser.get(Path("outer.html").absolute().as_uri())  # a window cannot be as narrow as a phone
    page.browser.switch_to.frame(0)
    page.wait_for("!trouble.hidden")
    page.find("#chooser").send_keys(str(Path("copy.webm").absolute()))
    page.wait_for("!player.hidden")
    text, *others = (page.find(name).rect for name in ("main", "header", "#player"))
    assert all(o["y"] + o["height"] <= text["y"] + 1 or o["x"] >= text["x"] + text["width"] for o in others)
    assert text["height"] > size[1] / 2 and page.run("return document.documentElement.scrollWidth") == size[0]
