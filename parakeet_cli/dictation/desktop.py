"""Typing into the focused window, using the clipboard, and watching a key. Each is tested when `dictate` starts."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from parakeet_cli.errors import OutputError, ParakeetError, UsageError, reason

Deliver = Callable[[str], None]

_READING_SECONDS = 0.3  # for a window to take its keys, before they get another meaning
_SECONDS_A_LETTER = 0.1  # at most, with five to start in


def typist() -> Deliver:
    if sys.platform in ("win32", "darwin"):
        type_text: Deliver = _keyboard("--type").Controller().type
        return type_text
    if not _is_wayland() and not os.environ.get("DISPLAY"):
        raise UsageError("--type needs a desktop, and neither WAYLAND_DISPLAY nor DISPLAY is set; run it in one")
    type_text, tools = (_type_on_wayland, ["wtype"]) if _is_wayland() else (_type_on_x11, ["xdotool", "xmodmap"])
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        raise UsageError(f"--type needs {' and '.join(missing)}, which your system's package manager has")
    try:
        type_text("")
    except OutputError as error:
        raise UsageError(f"{error}; this desktop may not let programs type, so give --copy instead") from None
    return type_text


def clipboard() -> Deliver:
    import pyperclip

    def copy(text: str) -> None:
        try:
            pyperclip.copy(text)
        except (pyperclip.PyperclipException, OSError) as error:
            raise OutputError(f"cannot copy the text ({reason(error)})") from None

    try:
        pyperclip.paste()
    except (pyperclip.PyperclipException, OSError):
        tool = "wl-clipboard" if _is_wayland() else "xclip"
        raise UsageError(f"--copy needs a desktop with {tool}; install it with your system's package manager") from None
    except UnicodeDecodeError:  # it holds a picture
        pass
    return copy


def watch_key(name: str, on_press: Callable[[], None], on_release: Callable[[], None]) -> None:
    """Call the functions whenever the key is pressed or released, for as long as the program runs."""
    if _is_wayland():
        raise UsageError("on Wayland no program can see a key; bind one to `parakeet dictate toggle` in your desktop")
    keyboard = _keyboard("--key")
    if (wanted := keyboard.Key.__members__.get(name.lower())) is None:
        raise UsageError(f"--key takes a key that types nothing, such as F9, pause or ctrl_r, not {name!r}")
    keyboard.Listener(
        lambda key: on_press() if key == wanted else None, lambda key: on_release() if key == wanted else None
    ).start()


def _type_on_wayland(text: str) -> None:
    _run(("wtype", "-"), text)


def _type_on_x11(text: str) -> None:
    """Type with xdotool. Other letters than ASCII are mapped to spare keys first, or a busy window would lose them."""
    spare = re.findall(r"^keycode +(\d+) = *$", _run(("xmodmap", "-pke")), re.MULTILINE)
    while text:
        keyless = list(dict.fromkeys(letter for letter in text if not letter.isascii()))
        count = text.index(keyless[len(spare)]) if 0 < len(spare) < len(keyless) else len(text)
        lent = dict(zip(spare, map(_key_name, keyless), strict=False))
        try:
            _run(("xmodmap", "-"), "".join(f"keycode {key} = {name} {name}\n" for key, name in lent.items()))
            _run(("xdotool", "-"), "".join(f"key --clearmodifiers --delay 2 {_key_name(c)}\n" for c in text[:count]))
        finally:
            time.sleep(_READING_SECONDS if lent else 0)
            _run(("xmodmap", "-"), "".join(f"keycode {key} =\n" for key in lent))
        text = text[count:]


def _key_name(letter: str) -> str:
    return "Return" if letter == "\n" else f"U{ord(letter):04X}"


def _run(command: tuple[str, ...], text: str = "") -> str:
    """Run a typing tool. The text goes to its standard input, where other users cannot read it."""
    try:
        done = subprocess.run(
            command,
            input=text.encode(),
            capture_output=True,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            timeout=5 + _SECONDS_A_LETTER * len(text),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise OutputError(f"{command[0]} cannot type ({reason(error)})") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
        raise OutputError(f"{command[0]} cannot type ({reason(ParakeetError(cause))})")
    return done.stdout.decode(errors="replace")


def _keyboard(flag: str) -> Any:
    if not find_spec("pynput"):
        raise UsageError(f"{flag} needs another package here; run pip install '.[keys]' in the checkout")
    try:
        return import_module("pynput.keyboard")
    except ImportError:  # as it says that there is no display
        raise UsageError(f"{flag} cannot reach the keyboard; run it in a desktop") from None


def _is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))
