"""Whatever is done in the page, it shows what the user last saw, and changes no file but the one that it names.

Chromium gets real file handles in its private file system, in the place of its dialogs. Firefox downloads.
"""

import os
import random
import subprocess
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from parakeet_cli import render
from tests.desktop import running, wait_for
from tests.page.browsers import Page, chromium, made, words_in
from tests.places import program

DIALOGS = """const folder = navigator.storage.getDirectory();
    const handle = async () => (await folder).getFileHandle(arguments[0], {create: true});
    window.confirm = () => true;
    if (window.showSaveFilePicker) [showSaveFilePicker, showOpenFilePicker] = [handle, async () => [await handle()]]"""
FILES = """return navigator.storage.getDirectory().then(async (folder) => {
    const files = {};
    for await (const [name, handle] of folder) files[name] = await (await handle.getFile()).text();
    return files })"""
STATUS = "document.querySelector('#status').textContent"


class History:
    """The model of a user. Each step is a method, which leaves in `words` what the page must now show."""

    def __init__(self, page, address, seed):
        self.page, self.browser, self.address = page, page.browser, address
        self.random, self.numbers, self.has_handles = random.Random(seed), count(), page.browser.name != "firefox"
        self.browser.switch_to.new_window("tab")
        self.tabs = self.browser.window_handles
        for tab in self.tabs:
            self.browser.switch_to.window(tab)
            self.browser.get(address)
        self.words, self.files = page.words(), {}
        self.undone = None  # the words that Undo would bring back, if that is certain

    def step(self):
        edits = [self.retype, self.retype, self.delete, self.move, self.split, self.join, self.give_to_another]
        others = [self.reload, self.change_tab, self.leave_and_go_back, self.undo, self.undo, self.save, self.open]
        step, before = self.random.choice([*edits, *others]), self.words
        print(step.__name__)  # noqa: T201 (pytest shows the history if it fails)
        self.page.run("document.body.matches('.editing') || document.querySelector('#edit').click()")
        paragraphs = self.page.texts()
        step()
        self.page.wait_for(f"!{STATUS}.includes('Saving')")
        assert self.page.words() == self.words
        if step in edits:
            self.undone = (
                before if step != self.move and (paragraphs, before) != (self.page.texts(), self.words) else None
            )
        elif step != self.save:
            self.undone = None
        self.check_files()

    def check_files(self):
        files, status = self.page.run(FILES) if self.has_handles else self.files, self.page.texts("#status")[0]
        assert all(name in status for name, text in files.items() if text != self.files.get(name))
        self.files = files
        if status.startswith("Saved to"):
            assert self.saved(status.split()[-1]) == self.words

    def saved(self, name):
        Path(name).write_text(self.files[name], "utf-8")
        return words_in(name)

    def select_a_word(self, is_caret=False):
        """Return its number, and that of its paragraph."""
        number = self.random.randrange(len(self.words))
        text, texts = (
            self.words[number][0],
            self.page.run("return [...document.querySelectorAll('main p')].map((p) => p.textContent)"),
        )
        index = next(index for index, own in enumerate(texts) if text in own)
        start = texts[index].index(text)
        self.page.select(index, start, start + len(text) * (not is_caret))
        return number, index

    def speak(self, index, name):
        own = self.page.texts()[index].split()
        self.words = [(*word[:3], name) if word[0] in own else word for word in self.words]

    def retype(self):
        number, _ = self.select_a_word()
        self.page.keys(text := f"x{next(self.numbers):03}")
        self.words = [(text, *word[1:]) if n == number else word for n, word in enumerate(self.words)]

    def delete(self):
        number, _ = self.select_a_word()
        self.page.keys(Keys.DELETE)
        self.words = self.words[:number] + self.words[number + 1 :]

    def move(self):
        number, _ = self.select_a_word()
        self.page.keys("x", held=Keys.CONTROL)
        moved, self.words = self.words[number], self.words[:number] + self.words[number + 1 :]
        number, index = self.select_a_word(is_caret=True)
        texts = self.page.texts()[index].split()
        there = [word for word in self.words if word[0] in texts]
        if all(word[1] // 6 != moved[1] // 6 for word in there):  # within its own turn, a word gets a new time
            self.page.keys("v", held=Keys.CONTROL)
            self.words.insert(number, (*moved[:3], self.words[number][3]))

    def split(self):
        self.select_a_word(is_caret=True), self.page.keys(Keys.ENTER)

    def join(self):
        if index := self.select_a_word()[1]:
            self.speak(index, self.page.texts("h2 b")[index - 1])
            self.page.select(index, 0, 0), self.page.keys(Keys.BACKSPACE)

    def give_to_another(self):
        self.speak(self.select_a_word()[1], name := f"Name{next(self.numbers)}")
        self.page.keys("k", held=Keys.CONTROL), self.page.keys(name, Keys.TAB, Keys.TAB, Keys.ENTER)

    def reload(self):
        self.browser.refresh()

    def change_tab(self):
        self.tabs.reverse()
        self.browser.switch_to.window(self.tabs[-1])
        wait_for(lambda: self.page.words() == self.words)

    def leave_and_go_back(self):
        self.browser.get(self.address.replace("page.html", "other.html"))
        self.change_tab()
        self.page.run("document.body.matches('.editing') || document.querySelector('#edit').click()")
        self.retype()
        self.page.wait_for(f"!{STATUS}.includes('Saving')")
        self.check_files()
        self.tabs.reverse()
        self.browser.switch_to.window(self.tabs[-1])
        self.browser.back()

    def undo(self):
        if self.undone:
            self.page.keys("z", held=Keys.CONTROL)
            self.words = self.undone

    def save(self):
        name = f"file{next(self.numbers)}.json"
        if self.has_handles:
            self.page.run(DIALOGS, name), self.page.keys("s", held=Keys.CONTROL)
            self.page.wait_for(f"{STATUS}.startsWith('Saved to')")
        else:
            self.files[name] = self.page.download("#save").read_text("utf-8")
            assert self.saved(name) == self.words

    def open(self):
        if self.files:
            name = self.random.choice(sorted(self.files))
            self.words = self.saved(name)
            self.page.run(DIALOGS + f"; {STATUS} = ''", name)
            self.page.keys("o", held=Keys.CONTROL) if self.has_handles else self.page.choose(name)
            self.page.wait_for(f"{STATUS} == 'Saved to {name}'")


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 1))))
def test_the_page_shows_what_was_last_seen_and_changes_only_the_file_that_it_names(page, seed):
    said = [("AB"[n % 2], 1 + 6 * n, " ".join(f"w{n}{m}." for m in range(5))) for n in range(6)]
    Path("page.html").write_text(render(replace(made(said), gaps=()), "html"), "utf-8")
    Path("other.html").write_text("elsewhere")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=os.getcwd())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder = Path.cwd().as_uri() if page.browser.name == "firefox" else f"http://127.0.0.1:{server.server_port}"
        history = History(page, f"{folder}/page.html", seed)
        try:
            for _ in range(60):
                history.step()
        finally:
            page.browser.close()
            page.browser.switch_to.window(page.browser.window_handles[0])
            server.shutdown()


def test_chromiums_own_dialogs_save_a_file_and_open_another(tmp_path):
    def xdotool(*arguments):
        line = [program("xdotool"), *map(str, arguments)]
        return subprocess.run(line, env=os.environ | {"DISPLAY": display}, timeout=60, stdout=-1).returncode == 0

    def answer(title, path, key):
        """The dialog takes its button's key only once it has looked at the path."""
        dialog = "search", "--onlyvisible", "--name", title
        wait_for(lambda: xdotool(*dialog, "windowfocus", "--sync", "sleep", 1))
        xdotool("key", "ctrl+a", "type", path)
        wait_for(lambda: xdotool("sleep", 0.5, "key", key, "sleep", 0.5) and not xdotool(*dialog))

    line = "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x900x24"
    with (
        running(*line, stdout=-1) as server,
        chromium(str(tmp_path), display := f":{int(server.stdout.readline())}") as browser,
    ):
        page, first, second = Page(browser, tmp_path), tmp_path / "first.json", tmp_path / "second.json"
        second.write_text(render(made(), "json", replacements={"use": "try"}), "utf-8")
        page.open(made()), page.find("#edit").click(), page.type_over("maybe", "surely"), page.find("#save").click()
        answer("Warning|Save", first, "alt+s")
        page.wait_for(f"{STATUS} == 'Saved to first.json'")
        page.type_over("Goodbye", "Bye")
        page.wait_for(f"{STATUS} == 'Saved to first.json'")
        assert words_in(first) == page.words() and "surely" in (saved := first.read_text("utf-8")) and "Bye" in saved
        browser.refresh(), page.find("#open").click(), answer("Open|Select", second, "alt+o")
        page.wait_for(f"{STATUS} == 'Saved to second.json'")
        page.find("#edit").click(), page.type_over("try", "like"), page.keys("s", held=Keys.CONTROL)
        window = "search", "--onlyvisible", "--name", "Chromium$"
        xdotool(*window, "windowfocus", "--sync", "sleep", 2, "key", "Tab", "Return")  # "Save changes to second.json?"
        page.wait_for(f"{STATUS} == 'Saved to second.json'")
        assert words_in(second) == page.words() and first.read_text("utf-8") == saved
