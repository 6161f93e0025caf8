"""The socket through which subcommands reach a running `dictate`. A key press waits for this, so it imports little."""

import getpass
import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Client, Listener
from pathlib import Path

from parakeet_cli.errors import ExitCode, ParakeetError, UsageError, reason

SUBCOMMANDS = ("start", "stop", "toggle", "cancel", "quit")
MAX_MESSAGE_BYTES = 4096


def send(subcommand: str) -> None:
    """Send a subcommand, and return when it is done: when the microphone is open, or the text is out."""
    try:
        with Client(_address()) as connection:
            connection.send_bytes(subcommand.encode())
            code, _, message = connection.recv_bytes(MAX_MESSAGE_BYTES).decode().partition(" ")
    except (OSError, EOFError):
        raise UsageError("nothing is waiting for dictation; start `parakeet dictate`, and let it load") from None
    if int(code):
        raise ParakeetError(message, ExitCode(int(code)))


def reply_of(error: ParakeetError | None) -> bytes:
    return (f"{error.exit_code:d} {error}" if error else "0").encode(errors="replace")[:MAX_MESSAGE_BYTES]


@contextmanager
def only_one() -> Iterator[None]:
    """Hold a lock that keeps a second `dictate` from starting."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(_folder() / "dictate.lock").acquire(blocking=False)
    except Timeout:
        raise UsageError("`parakeet dictate` is running already; `parakeet dictate quit` ends it") from None
    with lock:
        yield


@contextmanager
def listening() -> Iterator[Listener]:
    """Listen on the socket. The caller holds `only_one`, so any socket that is there was left by a killed run."""
    try:
        (_folder() / "dictate").unlink(missing_ok=True)
        listener = Listener(_address(), backlog=16)
    except OSError as error:
        raise UsageError(f"cannot make a socket in {_folder()} ({reason(error)}); set XDG_RUNTIME_DIR") from None
    with closing(listener):
        yield listener


def _address() -> str:
    """Return the socket's path or, on Windows, a named pipe that only this user can write to."""
    return rf"\\.\pipe\parakeet-{getpass.getuser()}" if sys.platform == "win32" else str(_folder() / "dictate")


def _folder() -> Path:
    """Return a folder that only this user can enter, since whoever can reach the socket can open the microphone."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    folder = Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir(), f"parakeet-{user}")
    try:
        folder.mkdir(0o700, exist_ok=True)
        facts = folder.lstat()
    except OSError as error:
        raise UsageError(f"cannot make {folder} ({reason(error)}); set XDG_RUNTIME_DIR") from None
    if sys.platform != "win32" and (facts.st_uid != user or facts.st_mode & 0o077 or not stat.S_ISDIR(facts.st_mode)):
        raise UsageError(f"{folder} is not a folder that only you can open; remove it, or set XDG_RUNTIME_DIR")
    return folder
