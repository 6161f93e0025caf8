"""Handling Ctrl-C, SIGTERM, and the SIGHUP of a terminal that closes."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

from parakeet_cli.cli import console

# `nohup` ignores SIGHUP, and that has to stand. Windows has none.
_HANG_UP = [s for s in signal.Signals if s.name == "SIGHUP" and signal.getsignal(s) is not signal.SIG_IGN]
_SIGNALS = (signal.SIGINT, signal.SIGTERM, *_HANG_UP)
_CLEAN_UP_SECONDS = 0.7

_Handler = Callable[[int, FrameType | None], None] | signal.Handlers


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.signal = number


def stop_on_signals() -> None:
    _install(_stop)


def die_of(number: int) -> NoReturn:
    """End the process by the signal itself. Exiting with its code would not stop a shell's loop."""
    if os.name == "posix":
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(128 + number)


@contextmanager
def dying_at_once() -> Iterator[None]:
    """Let a signal kill the process during a long native call, which a Python handler would have to wait for."""
    console.clear_status()
    with _handled_by(signal.SIG_DFL):
        yield


@contextmanager
def finishing_with(finish: Callable[[], None]) -> Iterator[None]:
    """Call `finish` at the first signal, and stop the program only at the second."""

    def first(number: int, frame: FrameType | None) -> None:
        _install(_stop)
        finish()

    with _handled_by(first):
        yield


def _stop(number: int, frame: FrameType | None) -> None:
    """Raise `Stopped`.

    The process still ends quietly if an import or a finaliser swallows or replaces the exception.
    """
    _install(signal.SIG_DFL)
    sys.excepthook = lambda *_: die_of(number)
    sys.unraisablehook = lambda _: die_of(number)
    threading.Timer(_CLEAN_UP_SECONDS, os._exit, [128 + number]).start()
    raise Stopped(number)


def _install(handler: _Handler) -> None:
    for number in _SIGNALS:
        signal.signal(number, handler)


@contextmanager
def _handled_by(handler: _Handler) -> Iterator[None]:
    before = [signal.getsignal(number) for number in _SIGNALS]
    _install(handler)
    try:
        yield
    finally:
        for number, old in zip(_SIGNALS, before, strict=True):
            signal.signal(number, old)
