import re

import pytest

import parakeet_cli
from parakeet_cli.errors import ExitCode
from tests.places import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LETTERS = {"transcribe": "T", "stream-mic": "S", "align": "A", "render": "R", "serve": "V", "bench": "B"}
LETTERS |= {"dictate": "D", "search": "F"}


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.mark.parametrize("name", LETTERS)
def test_the_option_reference_says_what_help_says(command, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "250")
    shown = dict(re.findall(r"^. (--[\w-]+) (.*)$", command(name, "--help").out, re.MULTILINE))
    rows = re.findall(r"^\| `(?:-\w, )?(--[\w-]+).*` \| ([A-Z ]+) \|(.*?)\| (.*) \|$", page("options.md"), re.MULTILINE)
    listed = {option: (default.strip(), text) for option, letters, default, text in rows if LETTERS[name] in letters}
    assert set(listed) == set(shown) - {"--help"}
    for option, (default, text) in listed.items():
        assert text in shown[option]
        assert re.findall(r"\[default: \(?(.*?)\)?\]", shown[option]) == [default] * bool(default), option


def test_every_exit_code_and_public_name_is_documented():
    assert set(map(int, re.findall(r"^\| (\d+) \|", page("formats.md"), re.MULTILINE))) == set(ExitCode)
    assert [name for name in parakeet_cli.__all__ if f"`{name}" not in page("api.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\(((?!http).*?)\)", path.read_text("utf-8"))
    ):
        text = (path.parent / (target or path.name)).read_text("utf-8", "replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
