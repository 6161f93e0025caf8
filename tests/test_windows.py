"""What can go wrong only on Windows: drives, forbidden names, files that are held open, and code pages."""

import json
import os
import stat
import string
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms import OWN_CONSOLE, WINDOWS
from tests.scripted import never_fetched

pytestmark = pytest.mark.skipif(not WINDOWS, reason="needs Windows, or .ci/windows")

ON_A_CONSOLE = """
import ctypes, msvcrt, os, subprocess, sys
kernel = ctypes.windll.kernel32
kernel.SetConsoleOutputCP(866)
screen = os.open("CONOUT$", os.O_RDWR)
subprocess.run([sys.executable, "-m", "tests.scripted", *sys.argv[1:]], stdout=screen, stderr=screen)
text, count = ctypes.create_unicode_buffer(1000), ctypes.c_ulong()
kernel.ReadConsoleOutputCharacterW(ctypes.c_void_p(msvcrt.get_osfhandle(screen)), text, 999, 0, ctypes.byref(count))
print(ascii(text[:]))
"""


def unused_drive():
    return next(f"{letter}:" for letter in string.ascii_uppercase[12:] if not os.path.exists(f"{letter}:/"))


@pytest.fixture
def other_drive(tmp_path_factory):
    """A folder on another drive: the checkout's under wine, and otherwise the same disk by its network name."""
    folder = tmp_path_factory.mktemp("drive")
    candidates = [Path(f"//localhost/{folder.drive[0]}$", *folder.parts[1:])]
    if prefix := os.environ.get("WINEPREFIX"):
        candidates = [Path(f"Z:{prefix}/drive_c", *folder.parts[1:])]
    return next(filter(os.path.isdir, candidates), None) or pytest.skip("there is no second drive")


def test_outputs_on_another_drive_are_known_again(parakeet, recording, other_drive):
    line = "transcribe", recording("in/a.wav").parent, "-f", "json,html", "-o", other_drive, "--skip-existing"
    assert parakeet(*line).code == 0
    assert parakeet(*line) == (0, "", "0 transcribed, 1 already done\n")


def test_inputs_and_clips_can_come_from_two_drives(parakeet, recording, other_drive):
    both = recording("in/a.wav"), recording(other_drive / "a.wav")
    assert parakeet("transcribe", *both, "-o", "out/").code == 0 and len(list(Path("out").rglob("a.txt"))) == 2
    for path in both:
        parakeet("transcribe", path, "-o", path.with_suffix(".json"))
    assert parakeet("search", "six", "in", other_drive, "--clips", "clips").code == 0
    assert len([path for path in Path("clips").rglob("*") if path.is_file()]) == 2


def test_the_null_device_takes_an_output(parakeet, recording):
    assert parakeet("transcribe", recording("a.wav"), "-f", "srt", "-o", "NUL") == (0, "", "")
    assert os.listdir() == ["a.wav"]


def test_a_missing_drive_is_named_before_the_work(command, recording):
    for output in (f"{unused_drive()}/a.txt", f"{unused_drive()}/out/"):
        command("transcribe", recording("a.wav"), "-o", output, store=never_fetched).refused(4, unused_drive())


@pytest.mark.parametrize("name", ["what?.txt", "12:30.txt", "aux.txt", "notes./a.txt"])
def test_a_forbidden_name_is_refused_before_the_work(command, recording, name):
    command("transcribe", recording("a.wav"), "-o", name, store=never_fetched).refused(4, "Windows does not allow")


def test_records_are_hidden_and_hidden_recordings_are_left_out(parakeet, recording):
    import ctypes

    recording("in/a.wav")
    ctypes.windll.kernel32.SetFileAttributesW(str(recording("in/.b.wav")), stat.FILE_ATTRIBUTE_HIDDEN)
    assert parakeet("transcribe", "in", "-o", "out/").code == 0
    hidden = {
        path.name: bool(path.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN) for path in Path("out").iterdir()
    }
    assert hidden == {"a.txt": False, ".parakeet": True}


def test_an_output_that_another_program_holds_open_stays_whole(parakeet, recording):
    Path("a.txt").write_text("mine")
    with open("a.txt"):
        ran = parakeet("transcribe", recording("a.wav"), "-o", "a.txt", "--overwrite")
    ran.refused(4, "a.txt", "open in another program")
    assert Path("a.txt").read_text() == "mine" and not list(Path().glob(".parakeet-*"))


def test_a_pipe_gets_utf8_and_unix_line_ends_in_a_legacy_code_page(spawn, recording):
    legacy = os.environ | {"PYTHONIOENCODING": "cp866"}
    out, _ = spawn("transcribe", recording("é.wav", "café _"), "-f", "jsonl", env=legacy).communicate()
    assert b"\r" not in out and (json.loads(out)["text"], json.loads(out)["file"]) == ("café", "é.wav")


def test_a_console_shows_letters_that_its_code_page_lacks(recording):
    line = [sys.executable, "-c", ON_A_CONSOLE, "transcribe", "--quiet", recording("a.wav", "café _"), "λ.wav"]
    ran = subprocess.run(line, input="", capture_output=True, text=True, **OWN_CONSOLE)
    assert ascii("café")[1:-1] in ran.stdout and ascii("λ.wav")[1:-1] in ran.stdout, ran.stderr
