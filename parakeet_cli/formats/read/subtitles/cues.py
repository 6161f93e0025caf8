"""A cue as a file has it, whatever the format."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from parakeet_cli.events import Word
from parakeet_cli.textfile import LINE_END, normalised
from parakeet_cli.units import from_clock

STAMP = r"-?(?:\d+:)?\d\d?:\d\d?[.,]\d{1,3}|\d+:\d\d:\d\d:\d{3}"
JOINER = "\u2060"  # our writers put it where a player would see markup


class Stamp(NamedTuple):
    """A time, and where it is written in the file's text."""

    seconds: float
    at: int
    length: int


class Subtitle(NamedTuple):
    start: Stamp
    end: Stamp
    lines: list[list[Word]]  # without times
    inner: tuple[Stamp, ...] = ()  # of words that are lit in turn


class Run(NamedTuple):
    """A stretch of a cue's text in one style."""

    text: str
    italic: bool
    speaker: str | None


def stamp_of(found: re.Match[str], group: int, line_at: int = 0) -> Stamp:
    text = re.sub(r"[,:](?=\d{3}$)|,", ".", found[group])
    seconds = round(from_clock(text.removeprefix("-")), 3)
    return Stamp(-seconds if text.startswith("-") else seconds, line_at + found.start(group), len(text))


def numbered_lines(source: str) -> Iterator[tuple[int, int, str]]:
    """Each with its number, and its place in the text."""
    at = 0
    for number, end in enumerate([*LINE_END.finditer(source), None], 1):
        yield number, at, source[at : end.start() if end else None].replace("\ufeff", " ").replace("\x1a", " ")
        at = end.end() if end else at


def lines_of(runs: Iterable[Run]) -> list[list[Word]]:
    """A word has the style of its first letter."""
    letters = [(letter, run) for run in runs for letter in normalised(run.text)]
    lines: list[list[Word]] = [[]]
    for is_space, group in groupby(letters, key=lambda pair: pair[0].isspace()):
        own = list(group)
        text, run = "".join(letter for letter, _ in own), next((r for letter, r in own if letter.isalnum()), own[0][1])
        if is_space:
            lines += [[]] * ("\n" in text)
        elif text := text.replace(JOINER, ""):
            lines[-1].append(Word(text, 0, 0, 1.0, speaker=run.speaker, italic=run.italic))
    return list(filter(None, lines))
