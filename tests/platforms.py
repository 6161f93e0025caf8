"""What tests do in different ways on Windows and on other systems."""

import os
import signal
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
# Windows sends Ctrl-C to a whole console, so a process that is to get it needs its own.
OWN_CONSOLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}
TERMINATE = signal.SIGINT if WINDOWS else signal.SIGTERM  # a process on Windows cannot catch its termination
STOP_SIGNALS = [signal.SIGINT] if WINDOWS else [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""

needs_fifos = pytest.mark.skipif(WINDOWS, reason="Windows has no FIFOs")


def native(text):
    """Write the paths in a text with this system's separator."""
    return text.replace("/", os.sep)


def send_signal(process, number=signal.SIGINT):
    if WINDOWS:
        subprocess.run([sys.executable, "-c", _PRESS_CTRL_C, str(process.pid)], **OWN_CONSOLE)
    else:
        process.send_signal(number)


def status_after(number):
    """Return the status of a process that this signal has stopped."""
    return 128 + number if WINDOWS else -number


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def as_stored(mode, folder=False):
    """Return what this system keeps of a file's mode. Windows keeps only whether it can be written."""
    with tempfile.TemporaryDirectory() as place:
        probe = Path(place, "probe")
        probe.mkdir() if folder else probe.touch()
        probe.chmod(mode)
        return mode_of(probe)


def symlink(target, link):
    try:
        os.symlink(target, link)
    except OSError:
        pytest.skip("Windows lets only some users make symbolic links")
    if not os.path.islink(link):
        pytest.skip("wine makes no symbolic links")
