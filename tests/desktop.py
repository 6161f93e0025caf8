"""A sound server and a display of the tests' own. Each is stopped when its test ends."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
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

    def __init__(self, start, stop):
        self._start, self.stop = start, stop
        self.start()

    def start(self):
        self.process = self._start()
        wait_for(lambda: not subprocess.run([program("pactl"), "info"], capture_output=True).returncode)
        self.plug_in("room", 44_100)
        self.plug_in("speakers")
        wait_for(lambda: self.make_default("source", "room.monitor") and self.make_default("sink", "speakers"))

    def make_default(self, kind, name):
        """Return whether it has taken effect, which in PipeWire takes a moment."""
        subprocess.run(["pactl", f"set-default-{kind}", name], capture_output=True)
        return subprocess.run(["pactl", f"get-default-{kind}"], capture_output=True, text=True).stdout.strip() == name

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


@contextmanager
def _pulseaudio(folder):
    module = f"--load=module-native-protocol-unix socket={folder}/pulse/native auth-anonymous=1"
    home = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), folder)
    with running("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", module, env=home) as process:
        yield process


@contextmanager
def _pipewire(folder):
    with _session_bus(folder) as bus:
        home = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), folder) | {"DBUS_SESSION_BUS_ADDRESS": bus}
        with running("pipewire", env=home):
            wait_for((folder / "pipewire-0").exists)
            with running("wireplumber", env=home), running("pipewire-pulse", env=home) as process:
                yield process


@contextmanager
def _session_bus(folder):
    """It knows no services, and so starts none."""
    rules = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>'
    config = f'<busconfig><listen>unix:path={folder}/bus</listen><policy context="default">{rules}</policy></busconfig>'
    (folder / "bus.conf").write_text(config)
    with running("dbus-daemon", f"--config-file={folder}/bus.conf", "--print-address", stdout=subprocess.PIPE) as bus:
        yield bus.stdout.readline().decode().strip()


@contextmanager
def _ahead_of_other_tests():
    """Raise the priority of the programs that a test starts, if that is allowed, since load makes audio drop out."""
    program("pactl")
    usual = os.getpriority(os.PRIO_PROCESS, 0)
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -15)
    try:
        yield
    finally:
        os.setpriority(os.PRIO_PROCESS, 0, usual)


@pytest.fixture
def sound_server(request, monkeypatch, runtime_folder):
    """PulseAudio, unless the test is marked `on_both_sound_servers`."""
    monkeypatch.setenv("PULSE_SERVER", f"unix:{runtime_folder}/pulse/native")
    (runtime_folder / "pulse").mkdir(0o700)
    with _ahead_of_other_tests(), ExitStack() as stack:
        start = _pipewire if getattr(request, "param", None) == "pipewire" else _pulseaudio
        yield SoundServer(lambda: stack.enter_context(start(runtime_folder)), stack.close)


on_both_sound_servers = pytest.mark.parametrize("sound_server", ["pulseaudio", "pipewire"], indirect=True)


@pytest.fixture
def portal(monkeypatch, runtime_folder, wayland_window):
    """The real portal before a stand-in for GNOME's half of it, in a desktop where wtype fails as it does in GNOME."""
    wtype, frontend = program("wtype"), program("/usr/libexec/xdg-desktop-portal")
    (runtime_folder / "wtype").symlink_to(program("false"))
    monkeypatch.setenv("PATH", f"{runtime_folder}:{os.environ['PATH']}")
    offer = "DBusName=org.freedesktop.impl.portal.desktop.test\nInterfaces=org.freedesktop.impl.portal.RemoteDesktop;"
    (runtime_folder / "test.portal").write_text(f"[portal]\n{offer}\nUseIn=test\n")
    settings = {"XDG_DESKTOP_PORTAL_DIR": str(runtime_folder), "XDG_CURRENT_DESKTOP": "test"}
    with _session_bus(runtime_folder) as bus:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus)
        with running(sys.executable, "-m", "tests.portal_backend", wtype, stdout=subprocess.PIPE) as backend:
            backend.stdout.readline()
            with running(frontend, env=os.environ | settings):
                question = (
                    "dbus-send",
                    "--print-reply",
                    "--dest=org.freedesktop.portal.Desktop",
                    "/",
                    "org.freedesktop.DBus.Peer.Ping",
                )
                wait_for(lambda: not subprocess.run(question, capture_output=True).returncode)
                yield wayland_window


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
            # A desktop always has a keyboard. Without one, a window would begin to listen only after the first key.
            with running("wtype", "-s", "600000"), _terminal("foot") as typed:
                wait_for(lambda: b'"app_id": "foot"' in subprocess.run(tree, capture_output=True).stdout)
                yield typed
