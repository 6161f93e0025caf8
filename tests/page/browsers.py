"""Chromium and Firefox, and a page in them."""

import os
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from parakeet_cli import Gap, Overlap, Segment, Transcript, Word, read_transcripts, render
from tests.places import program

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


def chromium(downloads, display=None):
    """Start Chromium on the given X display, or headless if there is none."""
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = [
        "ozone-platform=x11" if display else "headless=new",
        "mute-audio",
        "disable-background-networking",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    settings = {
        "download.default_directory": downloads,
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", settings)
    service = webdriver.ChromeService(program("chromedriver"), env=os.environ | {"DISPLAY": display or ""})
    return webdriver.Chrome(options, service)


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    settings = {"browser.download.folderList": 2, "browser.download.dir": downloads, "media.autoplay.default": 0}
    settings |= {"browser.download.alwaysOpenPanel": False, "network.dns.disabled": True}
    settings["security.fileuri.strict_origin_policy"] = True  # as users have it: the driver would turn it off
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
        self.run("window.showSaveFilePicker = undefined")
        self.find(button).click()

        def whole(_):
            files = list(self.downloads.iterdir())
            return len(files) == 1 and files[0].suffix in (".json", ".docx") and files[0].stat().st_size and files[0]

        return WebDriverWait(self.browser, 20, 0.05, [FileNotFoundError]).until(whole)

    def select(self, index, start, end):
        """Letters of a paragraph."""
        script = """const p = document.querySelectorAll('main p')[arguments[0]], node = p.firstChild ?? p;
            p.focus(); getSelection().setBaseAndExtent(node, arguments[1], node, arguments[2])"""
        self.run(script, index, start, end)

    def type_over(self, old, new):
        index, text = next((n, text) for n, text in enumerate(self.texts()) if old in text)
        self.select(index, text.index(old), text.index(old) + len(old))
        self.keys(new)

    def wait_until_stored(self, text):
        self.wait_for(f"Object.values(localStorage).some((value) => value.includes('{text}'))")

    def choose(self, path):
        """Give a file to Open, in a browser that has no file handles."""
        self.run("document.querySelector('#opener').hidden = false")
        self.find("#opener").send_keys(str(Path(path).absolute()))

    def words(self):
        """List each word that is shown, with its times and its speaker."""
        script = """return [...document.querySelectorAll('section')].flatMap(({view}) => {
            const shown = view.text.textContent.split(' ').filter(Boolean), name = view.name.textContent;
            return shown.flatMap((text, n) => {
                const {gap, start, end} = view.paragraph.words[n];
                return gap ? [] : [[text, start, end, name]] }) })"""
        return list(map(tuple, self.run(script)))

    def is_asking_to_stay(self):
        return self.run("return !dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    def saved_words(self):
        return [(w.text, w.start, w.end) for w in read_transcripts(self.download("#save"))[0].words]


def words_in(path):
    return [(word.text, word.start, word.end, word.speaker) for word in read_transcripts(path)[0].words]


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
