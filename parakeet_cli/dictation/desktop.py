"""Typing into the focused window, using the clipboard, and watching a key. Each is tested when `dictate` starts."""

import logging
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from parakeet_cli.errors import OutputError, ParakeetError, UsageError, install_extra, reason

Deliver = Callable[[str], object]

_READING_SECONDS = 0.3  # for a window to take its keys, before they get another meaning
_SECONDS_A_LETTER = 0.1  # at most, with five to start in
_SHIFT_INSERT = (42, 110)  # unlike Ctrl+V, it pastes in terminals too, and with any layout
_log = logging.getLogger(__name__)


def typist() -> Deliver:
    """Return the function that types on this desktop, or raise if there is none."""
    if sys.platform in ("win32", "darwin"):
        type_text: Deliver = _keyboard("--type").Controller().type
        return type_text
    if not _is_wayland() and not os.environ.get("DISPLAY"):
        raise UsageError("--type needs a desktop, and neither WAYLAND_DISPLAY nor DISPLAY is set; run it in one")
    try:
        return _wayland_typist() if _is_wayland() else _x11_typist()
    except OutputError as error:
        raise UsageError(f"{error}; this desktop may not let programs type, so give --copy instead") from None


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


def _wayland_typist() -> Deliver:
    """Type with wtype where the compositor allows that. GNOME and KDE do not, so the text is pasted there."""
    with suppress(OutputError):
        _run(("wtype", "-"))
        return partial(_run, ("wtype", "-"))
    if not shutil.which("wl-copy"):
        raise UsageError("--type needs wtype or, on GNOME and KDE, wl-clipboard; install it with your package manager")
    from parakeet_cli.dictation.portal import PortalKeyboard

    keyboard = PortalKeyboard()
    _log.info("this desktop lets no program type, so each dictation is pasted, and replaces what is on the clipboard")

    def paste(text: str) -> None:
        for selection in ((), ("--primary",)):  # Shift+Insert takes the second in terminals, and the first elsewhere
            _run(("wl-copy", *selection), text, stays=True)
        time.sleep(_READING_SECONDS)  # wl-copy may take the focus for a moment
        keyboard.press_together(_SHIFT_INSERT)

    return paste


def _x11_typist() -> Deliver:
    if missing := [tool for tool in ("xdotool", "xmodmap") if not shutil.which(tool)]:
        raise UsageError(f"--type needs {' and '.join(missing)}, which your system's package manager has")
    _type_on_x11("")
    return _type_on_x11


def _type_on_x11(text: str) -> None:
    """Type with xdotool. Letters that the layout lacks are first mapped to spare keys, or they could be lost."""
    keymap = _run(("xmodmap", "-pk"))
    spare = re.findall(r"^ *(\d+)\s*$", keymap, re.MULTILINE)
    on_keyboard = {"\n", *(chr(int(keysym, 16)) for keysym in re.findall(r"0x00([2-7][0-9a-f])\b", keymap))}
    while text:
        keyless = list(dict.fromkeys(letter for letter in text if letter not in on_keyboard))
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


def _run(command: tuple[str, ...], text: str = "", stays: bool = False) -> str:
    """Run a tool with the text on its standard input, where other users cannot read it.

    The output of a tool that `stays` in the background is discarded, since reading it would never end.
    """
    output = subprocess.DEVNULL if stays else subprocess.PIPE
    try:
        done = subprocess.run(
            command,
            input=text.encode(),
            stdout=output,
            stderr=output,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            timeout=5 + _SECONDS_A_LETTER * len(text),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise OutputError(f"{command[0]} cannot type ({reason(error)})") from None
    if done.returncode:
        cause = (done.stderr or b"").decode(errors="replace").strip() or f"status {done.returncode}"
        raise OutputError(f"{command[0]} cannot type ({reason(ParakeetError(cause))})")
    return (done.stdout or b"").decode(errors="replace")


def _keyboard(flag: str) -> Any:
    if not find_spec("pynput"):
        raise UsageError(f"{flag} needs another package here; {install_extra('keys')}")
    try:
        keyboard = import_module("pynput.keyboard")
    except ImportError:  # that is how it says that there is no display
        raise UsageError(f"{flag} cannot reach the keyboard; run it in a desktop") from None
    if sys.platform == "darwin" and not import_module("HIServices").AXIsProcessTrusted():  # or keys vanish silently
        place = "System Settings, Privacy & Security, Accessibility"
        raise UsageError(f"{flag} needs the Accessibility permission; give it to your terminal in {place}")
    return keyboard


def _is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))
