"""`dictate` in a process of its own, on the scripted model, with a sound server and real windows."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from parakeet_cli import Segment, Transcript, Word
from parakeet_cli.dictation import desktop
from parakeet_cli.dictation.service import DictationService
from tests.desktop import on_both_sound_servers, wait_for
from tests.places import program
from tests.platforms import TERMINATE, as_stored, mode_of, send_signal

pytestmark = pytest.mark.usefixtures("runtime_folder")
ANY_SCRIPT = "Привет, κόσμε: żółć é -x 日本 ΑΒΓΔ '\"$ эюяшщ"


@pytest.fixture
def waiting(spawn, sound_server):
    def start(*arguments):
        process = spawn("dictate", *arguments, text=True)
        assert process.stderr.readline().startswith("ready")
        return process

    return start


@pytest.fixture
def dictate(command, sound_server, recording):
    def say(script, start="start", stop="stop"):
        assert command("dictate", start) == (0, "", "")
        sound_server.play(room=recording("said.wav", script))
        return command("dictate", stop)

    return say


def test_a_dictation_is_one_line_whatever_its_pauses_and_nothing_else_is_heard(waiting, dictate, command, sound_server):
    process = waiting()
    assert sound_server.listeners == 0
    assert dictate("One two six. _2.4 Seven nine") == (0, "", "")
    assert process.stdout.readline() == "One two six. Seven nine\n"
    wait_for(lambda: sound_server.listeners == 0)
    assert dictate("One six.", stop="cancel") == dictate("_0.4") == dictate("Seven ten.", "toggle", "toggle")
    assert command("dictate", "stop") == command("dictate", "quit") == (0, "", "")
    assert (process.stdout.read(), process.wait()) == ("Seven ten.\n", 0)


@pytest.mark.parametrize("returns", [True, False])
def test_audio_that_the_sound_server_loses_fails_the_closing_toggle(waiting, command, sound_server, recording, returns):
    process = waiting()
    assert command("dictate", "toggle").code == 0
    sound_server.play(room=recording("said.wav", "One six. _0.4"))
    sound_server.stop()
    if returns:
        sound_server.start()
        wait_for(lambda: sound_server.listeners == 1)
        sound_server.play(room=recording("said.wav", "_0.4 Seven ten."))
    else:
        wait_for(lambda: "stopped sending audio" in process.stderr.readline())
        sound_server.start()
    command("dictate", "toggle").refused(5, "dictate that part again" if returns else "stopped sending audio")
    assert process.stdout.readline() == ("One six. Seven ten.\n" if returns else "One six.\n")
    wait_for(lambda: sound_server.listeners == 0)


def test_a_frozen_sound_server_fails_the_stop_and_the_next_start(waiting, command, sound_server):
    waiting()
    assert command("dictate", "start").code == 0
    sound_server.process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(1)
        command("dictate", "stop").refused(5, "no audio arrived at 0:00")
        command("dictate", "start").refused(5, "does not answer")
    finally:
        sound_server.process.send_signal(signal.SIGCONT)
    wait_for(lambda: sound_server.listeners == 0)


@pytest.mark.parametrize(
    ("said", "typed"), [("One six. new line", "One six.\n\n"), ("new line", "\n\n"), ("One", "One ")]
)
def test_a_break_at_the_end_is_typed(parakeet, monkeypatch, said, typed):
    def run(service, listener):
        words = tuple(Word(text, index, index + 1, 1.0) for index, text in enumerate(said.split()))
        service._deliver(Transcript((Segment(words),), (), len(words), ""))
        return lambda error: None

    texts = []
    monkeypatch.setattr("parakeet_cli.audio.live.source.open_devices", lambda mics: None)
    monkeypatch.setattr(desktop, "typist", lambda: texts.append)
    monkeypatch.setattr(DictationService, "run", run)
    assert parakeet("dictate", "--type", "--spoken-punctuation").code == 0 and texts == [typed]


@on_both_sound_servers
def test_a_signal_finishes_the_open_dictation(waiting, dictate, sound_server):
    process = waiting()
    dictate("One six.", stop="start")
    send_signal(process, TERMINATE)
    assert (process.stdout.read(), process.wait()) == ("One six.\n", 0)


def test_there_is_only_one_and_only_its_user_reaches_it(waiting, parakeet, dictate, runtime_folder):
    parakeet("dictate", "toggle").refused(2, "nothing is waiting", "`parakeet dictate`")
    first = waiting()
    parakeet("dictate").refused(2, "running already", "quit")
    (socket,) = runtime_folder.glob("*/dictate")
    assert mode_of(socket.parent) == as_stored(0o700, folder=True)
    first.kill()
    first.wait()
    parakeet("dictate", "start").refused(2, "nothing is waiting")
    second = waiting()
    dictate("One six.")
    assert second.stdout.readline() == "One six.\n"
    socket.parent.chmod(0o755)
    parakeet("dictate", "start").refused(2, "only you can open")


def test_latin_letters_are_typed_on_a_keyboard_that_has_none(waiting, dictate, x11_window):
    subprocess.run([program("setxkbmap"), "ru"], check=True)
    waiting("--type", "--replace", "two=Google и YouTube, «да»?")
    assert dictate("One two six.") == (0, "", "")
    wait_for(lambda: x11_window().endswith(". "))
    assert x11_window() == "One Google и YouTube, «да»? six. "


def test_where_no_program_may_type_the_text_is_pasted_through_the_portal(portal, spawn, dictate, parakeet):
    Path("refuse").touch()
    refused = parakeet("dictate", "--type")
    assert refused.code == 2 and "did not allow" in refused.err and "--copy" in refused.err
    Path("refuse").unlink()
    process = spawn("dictate", "--type", "--replace", f"two={ANY_SCRIPT}", text=True)
    assert any(line.startswith("ready") for line in process.stderr)
    assert dictate("One two six.") == (0, "", "")
    wait_for(lambda: portal().endswith("six. "))
    assert portal() == f"One {ANY_SCRIPT} six. "


def test_macos_is_asked_for_its_permission_at_the_start(parakeet, monkeypatch):
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(desktop, "import_module", lambda name: SimpleNamespace(AXIsProcessTrusted=lambda: False))
    parakeet("dictate", "--type").refused(2, "Accessibility")


@pytest.mark.parametrize("window", ["x11_window", "wayland_window"])
def test_any_script_is_typed_without_a_line_break(request, waiting, dictate, window):
    typed = request.getfixturevalue(window)
    waiting("--type", "--replace", f"two={ANY_SCRIPT}")
    assert dictate("One two six. _1.2 Seven ten.") == dictate("One six.") == (0, "", "")
    wait_for(lambda: typed().count("six.") == 2 and typed().endswith(" "))
    assert typed() == f"One {ANY_SCRIPT} six. Seven ten. One six. "


@pytest.mark.parametrize(("window", "paste"), [("x11_window", "xclip -o -sel c"), ("wayland_window", "wl-paste -n")])
def test_the_text_is_copied(request, waiting, dictate, window, paste):
    request.getfixturevalue(window)
    program(paste.split()[0])
    waiting("--copy")
    dictate("One café six.")
    assert subprocess.run(paste.split(), capture_output=True).stdout.decode() == "One café six."


def test_a_held_key_dictates(waiting, x11_window, sound_server, recording):
    pytest.importorskip("Xlib")
    process = waiting("--key", "F9")
    subprocess.run(["xdotool", "keydown", "F9"], check=True)
    wait_for(lambda: sound_server.listeners == 1)
    sound_server.play(room=recording("said.wav", "_0.4 One two three four six."))
    subprocess.run(["xdotool", "keyup", "F9"], check=True)
    assert process.stdout.readline() == "One two three four six.\n"


def test_the_text_is_not_lost_if_typing_fails(waiting, dictate, x11_window, monkeypatch):
    tool = Path(shutil.copy(program("xdotool"), ".")).absolute()
    monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")
    process = waiting("--type")
    tool.write_text("#!/bin/sh\necho no display >&2; exit 1")
    dictate("One six.").refused(4, "xdotool cannot type (no display)", "standard output")
    assert (process.stdout.readline(), process.poll()) == ("One six.\n", None)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no program to type or copy")
@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        ("--type", {}, "needs a desktop"),
        ("--type", {"DISPLAY": ":0", "PATH": ""}, "needs xdotool and xmodmap"),
        ("--type", {"WAYLAND_DISPLAY": "none", "PATH": ""}, "needs wtype"),
        ("--copy", {}, "xclip"),
        ("begin", {}, "start, stop"),
        ("start --type", {}, "takes no options"),
    ],
)
def test_what_is_missing_is_named_at_the_start(parakeet, monkeypatch, arguments, environment, cause):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    parakeet("dictate", *arguments.split()).refused(2, cause)
