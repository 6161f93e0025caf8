"""The status of a live session: the level, and the words that are not final yet."""

import textwrap
import time

import numpy as np

from parakeet_cli.cli import console
from parakeet_cli.events import EndOfUtterance, Event, Partial, Words
from parakeet_cli.units import Floats

_WIDTH = 12
_MAX_LINES = 8  # of the open utterance; its beginning scrolls away after that
_MAX_LETTERS = 2000  # more than those lines hold
_RANGE_DB = 60
_REDRAW_SECONDS = 0.08


class Meter:
    def __init__(self) -> None:
        self._peak = self._drawn_at = 0.0
        self._words = self._guess = ""
        self._shown: tuple[int, str] | None = None

    def add_block(self, block: Floats) -> None:
        self._peak = max(self._peak, float(np.abs(block).max(initial=0)))

    def note(self, event: Event) -> None:
        if isinstance(event, Partial):
            self._guess = event.text
        elif type(event) is Words:
            self._words, self._guess = f"{self._words[-_MAX_LETTERS:]} {event.text}", ""
        elif isinstance(event, EndOfUtterance):
            self._words = self._guess = ""

    def draw(self) -> None:
        if time.monotonic() - self._drawn_at < _REDRAW_SECONDS or not console.has_status():
            return
        from rich.console import Console
        from rich.text import Text

        level = int(np.clip(round(_WIDTH * (1 + 20 * np.log10(self._peak + 1e-9) / _RANGE_DB)), 0, _WIDTH))
        self._peak, self._drawn_at = 0.0, time.monotonic()
        width, height = Console(stderr=True).size
        lines = textwrap.wrap(
            f"{self._words} {self._guess}".strip(), max(width - _WIDTH - 4, 1), break_on_hyphens=False
        )
        text = ("\n" + " " * (_WIDTH + 3)).join(lines[-max(min(_MAX_LINES, height - 2), 1) :])
        if self._shown != (level, text):
            self._shown = level, text
            bar = f"[{'#' * level:<{_WIDTH}}] "
            console.show_status(Text.assemble((bar, "green"), (text, "dim"), no_wrap=True))
