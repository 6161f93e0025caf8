"""Writing results to stdout, and messages and one status line to stderr, without one garbling the other."""

import logging
import os
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from parakeet_cli.errors import writing
from parakeet_cli.system.textfile import encoded, write_now

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_OPTION = re.compile(r"(?<!\S)`([a-z_]+)`(?![\w./])")
_lock = threading.RLock()
_status: "Live | None" = None
_quiet = _in_line = False


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if progress := getattr(record, "progress", None):
            done, total, figures = progress
            show_bar(record.getMessage(), done, total, figures)
            if done == total:
                clear_status()
        elif record.levelno >= self.threshold and sys.stderr:
            prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
            with _status_hidden(), suppress(OSError):
                print(prefix + printable(_with_flags(record.getMessage())), file=sys.stderr, flush=True)

    threshold = logging.INFO


_messages = _Messages()
_messages.lock = _lock


def set_verbosity(quiet: bool = False, verbose: bool = False) -> None:
    global _quiet
    _quiet = quiet
    _messages.threshold = logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO
    logger = logging.getLogger("parakeet_cli")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(_messages)


def show_error(error: Exception) -> None:
    logging.getLogger(__name__).error("%s", error)


def _with_flags(message: str) -> str:
    """Turn the library's names for options, such as `eou_silence`, into their flags."""
    return _OPTION.sub(lambda name: "--" + name[1].replace("_", "-"), message)


def printable(text: str) -> str:
    """Escape control characters, so that a file's name cannot break the line or command the terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def write(text: str | bytes) -> None:
    """Write to stdout in UTF-8, and flush."""
    global _in_line
    with _status_hidden(), writing("standard output"):
        if sys.stdout is None:
            raise OSError("it is closed")
        write_now(sys.stdout.buffer, "standard output", text)
        _in_line = sys.stdout.isatty() and not encoded(text).endswith(b"\n")


def show_text(text: str | bytes) -> None:
    """Print lines to stderr that stay on the terminal, above the status line."""
    from rich.console import Console
    from rich.text import Text

    with _status_hidden():
        Console(stderr=True).print(Text(str(text)), end="")


def has_status() -> bool:
    return not _quiet and bool(sys.stderr) and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def show_status(line: "RenderableType") -> None:
    global _status
    from rich.console import Console
    from rich.live import Live

    with _lock:
        if _status is None:
            console = Console(stderr=True)
            _status = Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            )
        if not _in_line:  # it would erase the words on that line
            _status.start()
            _status.update(line, refresh=True)


def show_bar(label: str, done: float, total: float | None, figures: str) -> None:
    if not has_status():
        return
    from rich.progress_bar import ProgressBar
    from rich.table import Column, Table
    from rich.text import Text

    row = Table.grid(Column(no_wrap=True, max_width=34), Column(), Column(no_wrap=True), padding=(0, 1))
    row.add_row(Text(printable(label)), ProgressBar(total, done, width=20), Text(figures))
    show_status(row)


def clear_status() -> None:
    global _status
    with _lock:
        if _status:
            _status.stop()
        _status = None


@contextmanager
def libraries_muted() -> Iterator[None]:
    """Discard what C libraries write to stderr, as ALSA does while it looks for sound cards."""
    with open(os.devnull, "wb") as nowhere:
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)


@contextmanager
def _status_hidden() -> Iterator[None]:
    with _lock:
        shown = _status.renderable if _status and _status.is_started else None
        clear_status()
        yield
        if shown is not None:
            show_status(shown)


def write_table(header: Sequence[str] | None, rows: Sequence[Sequence[str]]) -> None:
    lines = [[printable(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    write("".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines))
