import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
import soundfile
from hypothesis import settings

from parakeet_cli.cli import console
from parakeet_cli.cli.main import run
from parakeet_cli.system.caches import cache_home
from tests import scripted
from tests.places import ROOT
from tests.platforms import OWN_CONSOLE

pytest_plugins = ["tests.desktop"]
USERS_CACHE = cache_home()

# Children would inherit a signal that nohup or a shell's & has set to be ignored, but they do not inherit a handler.
for number in (number for number in signal.Signals if number.name in ("SIGHUP", "SIGINT")):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    def refused(self, code, *phrases):
        """One line on stderr with these phrases, this status, and no result."""
        assert (self.code, self.out) == (code, ""), self.err
        assert self.err.startswith("error: ") and self.err.count("\n") == 1, self.err
        assert all(phrase in self.err for phrase in phrases), self.err


@pytest.fixture(autouse=True)
def own_folder(request, tmp_path, monkeypatch):
    """Only the tests of the real model use the user's cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    settings = ("PARAKEET_MODEL", "PARAKEET_SPEAKER_MODEL", "PARAKEET_THREADS", "PARAKEET_DEVICE")
    for name in (*settings, "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / ".data"))
    monkeypatch.setenv(
        "PARAKEET_HOME", str(USERS_CACHE if request.node.get_closest_marker("real") else tmp_path / ".cache")
    )


@pytest.fixture
def command(capfd):
    """The command line, in this process."""

    def call(*arguments, store=None):
        console.set_verbosity()
        return Ran(run([str(argument) for argument in arguments], store), *capfd.readouterr())

    return call


@pytest.fixture
def parakeet(command):
    """The same, on the scripted model."""
    return partial(command, store=scripted.store())


@pytest.fixture
def spawn():
    """The command line on the scripted model, in a process of its own."""
    started = []

    def start(*arguments, **settings):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        line = [sys.executable, "-m", "tests.scripted", *map(os.fspath, arguments)]
        started.append(subprocess.Popen(line, **pipes | OWN_CONSOLE | settings))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def recording():
    def write(name, script="One two six."):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, scripted.speak(script) if isinstance(script, str) else script, scripted.RATE)
        return Path(name)

    return write
