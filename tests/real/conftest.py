"""The real model, from the user's cache. It is downloaded on the first run."""

import os
import shutil
import subprocess
import sysconfig
from functools import cache

import pytest

import parakeet_cli
from tests.conftest import Ran
from tests.places import manifest, read, speech


@pytest.fixture(scope="session")
def model():
    return parakeet_cli.load()


@pytest.fixture
def installed(monkeypatch):
    """The installed command, which is also put on the PATH."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    monkeypatch.delenv("PYTHONPATH")

    def call(*arguments, **settings):
        done = subprocess.run([shutil.which("parakeet"), *map(str, arguments)], capture_output=True, **settings)
        return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())

    return call


@pytest.fixture(scope="session")
def utterances():
    """The rows of a set, or of one of its chapters, with their samples."""

    @cache
    def load(folder, chapter=""):
        rows = [row for row in manifest(speech(folder)) if chapter in row["audio_filepath"]]
        return [row | {"samples": read(row["path"])} for row in rows]

    return load
