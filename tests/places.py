"""What tests need from outside, and skip without."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.options import Selection

ROOT = Path(__file__).parent.parent
SPEECH = ROOT.parent / "shared" / "speech"


def speech(relative):
    if not SPEECH.is_dir():
        pytest.skip("the public test recordings are not beside the checkout")
    return SPEECH / relative


def manifest(folder):
    rows = map(json.loads, (folder / "manifest.jsonl").read_text("utf-8").splitlines())
    return [row | {"path": folder / row["audio_filepath"]} for row in rows]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def ffmpeg(*arguments):
    line = [program("ffmpeg"), "-v", "error", "-nostdin", "-y", *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout


def read(path, **selection):
    return np.concatenate([np.zeros(0, np.float32), *open_recording(Path(path), Selection(**selection)).mono()])


def speaker_model_file():
    return os.environ.get("PARAKEET_TEST_VOICE_MODEL") or pytest.skip("PARAKEET_TEST_VOICE_MODEL is not set")


def prompt(language, name):
    """A telephone prompt from Debian's asterisk-core-sounds."""
    found = sorted(Path("/usr/share/asterisk/sounds").glob(f"{language}_*/{name}.wav"))
    return read(found[0]) if found else pytest.skip(f"asterisk-core-sounds-{language}-wav is not installed")


def synthesised(text, voice):
    subprocess.run([program("espeak-ng"), "-v", voice, "-s", "150", "-w", "synthesised.wav", text], check=True)
    return read("synthesised.wav")
