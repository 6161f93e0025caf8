"""A sound server and a display of the tests' own. Each is stopped when its test ends."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.places import program


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running(*line, **settings):
    process = subprocess.Popen([program(line[0]), *line[1:]], stderr=subprocess.DEVNULL, **settings)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


class SoundServer:
    """What is played to `room` reaches the default microphone, at 44.1 kHz. `speakers` is the default output."""

    def __init__(self, process):
        self.process = process
        wait_for(lambda: not subprocess.run([program("pactl"), "info"], capture_output=True).returncode)
        self.plug_in("room", 44_100)
        self.plug_in("speakers")
        self.control("set-default-source", "room.monitor")
        self.control("set-default-sink", "speakers")

    def control(self, *arguments):
        return subprocess.run(["pactl", *arguments], capture_output=True, check=True, text=True).stdout.strip()

    def plug_in(self, name, rate=48_000):
        """Gives what `unplug` takes. Without rewinds, a null sink keeps a short buffer, as a sound card does."""
        settings = f"sink_name={name}", f"rate={rate}", f"sink_properties=device.description={name}", "norewinds=1"
        return self.control("load-module", "module-null-sink", *settings)

    def unplug(self, module):
        self.control("unload-module", module)

    def play(self, **files):
        """To each named device, at once."""
        players = [subprocess.Popen(["paplay", "--latency-msec=100", "-d", name, path]) for name, path in files.items()]
        assert not any(player.wait() for player in players)

    @property
    def listeners(self):
        return len(self.control("list", "short", "source-outputs").splitlines())


@pytest.fixture
def runtime_folder(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name, raising=False)
        yield Path(folder)


@pytest.fixture
def sound_server(monkeypatch, runtime_folder):
    monkeypatch.setenv("PULSE_SERVER", f"unix:{runtime_folder}/pulse.socket")
    module = f"--load=module-native-protocol-unix socket={runtime_folder}/pulse.socket auth-anonymous=1"
    home = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), runtime_folder)
    with running("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", module, env=home) as process:
        yield SoundServer(process)


@contextmanager
def _terminal(*line):
    """Gives a function that reads what has been typed into it."""
    typed = Path("typed.txt").absolute()
    keep = "sh", "-c", f"stty -icanon; exec cat > {typed}"
    with running(*line, *keep, env=os.environ | {"LC_ALL": "C.UTF-8"}):
        wait_for(typed.exists)
        yield lambda: typed.read_text("utf-8", errors="replace")


@pytest.fixture
def x11_window(monkeypatch, runtime_folder):
    """It fills the screen, and so is under the pointer, which gives it the keys."""
    program("xdotool"), program("xmodmap")
    with running("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "400x300x24", stdout=-1) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        with _terminal("xterm", "-u8", "-geometry", "200x100+0+0", "-e") as typed:
            subprocess.run(["xdotool", "search", "--sync", "--onlyvisible", "--class", "xterm"], stdout=-1, check=True)
            yield typed


@pytest.fixture
def wayland_window(monkeypatch, runtime_folder):
    program("wtype")
    pwd = pytest.importorskip("pwd")
    headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")  # sway is not for root
    with tempfile.TemporaryDirectory() as name:
        os.chown(home := Path(name), user.pw_uid, user.pw_gid)
        settings = headless | {"XDG_RUNTIME_DIR": name, "HOME": name}
        with running("sway", "--config", os.devnull, env=settings, user=user.pw_uid, group=user.pw_gid, cwd=name):
            wait_for(lambda: any(home.glob("sway-ipc.*")) and any(home.glob("wayland-?")))
            monkeypatch.setenv("WAYLAND_DISPLAY", str(next(home.glob("wayland-?"))))
            tree = "swaymsg", "-s", next(home.glob("sway-ipc.*")), "-t", "get_tree"
            with _terminal("foot") as typed:
                wait_for(lambda: b'"app_id": "foot"' in subprocess.run(tree, capture_output=True).stdout)
                yield typed
