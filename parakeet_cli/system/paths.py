"""The rules for files and their names that differ between Linux, Windows and macOS."""

import os
import re
import stat
import sys
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_MAX_NAME_BYTES = 255  # of all the usual file systems
_WINDOWS_DEVICES = r"(con|prn|aux|nul|com[1-9]|lpt[1-9]|conin\$|conout\$)"
_FORBIDDEN_ON_WINDOWS = re.compile(
    rf'.*[<>:"|?*\x00-\x1f].*|.*[^.][ .]+|{_WINDOWS_DEVICES} *(\..*)?', re.IGNORECASE | re.DOTALL
)


def resolved(path: Path) -> Path:
    """Follow links to the file itself. Raise OSError for a loop of links, which `realpath` passes over."""
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """Return True for a FIFO or a device, which can be neither replaced nor read twice."""
    if str(path) == "-" or path.as_posix().startswith(("/dev/std", "/dev/fd/")):
        return True
    if sys.platform == "win32":
        return bool(re.fullmatch(_WINDOWS_DEVICES, path.name.lower())) or path.drive == r"\\.\pipe"
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def fitted(stem: str, suffix: str, lead: str = "") -> str:
    """Join a file's name. A stem that would make it too long is cut, and ends in a hash that keeps it apart."""
    room = _MAX_NAME_BYTES - len(lead + suffix)
    if len(data := os.fsencode(stem)) > room:
        tag = f"~{zlib.crc32(data):08x}"
        stem = data[: room - len(tag)].decode(errors="ignore") + tag
    return lead + stem + suffix


def require_legal_name(path: Path) -> None:
    """Raise OSError for a name that Windows forbids. It would otherwise take `a:b.txt` for a hidden part of `a`."""
    if sys.platform == "win32":
        for name in path.parts[1:] if path.anchor else path.parts:
            if _FORBIDDEN_ON_WINDOWS.fullmatch(name):
                raise OSError(f"Windows does not allow the name {name}")


def name_on_any_disk(name: str) -> str:
    """Fold the differences that some disks ignore in a name: its case, and how its accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


def common_folder(paths: Sequence[Path]) -> Path | None:
    """Return the deepest folder that holds all these files and folders, or None if they are on different drives."""
    folders = [os.path.abspath(path if os.path.isdir(path) else path.parent) for path in paths]
    with suppress(ValueError):
        return Path(os.path.commonpath(folders or [os.getcwd()]))
    return None


def path_below(folder: Path | None, path: Path) -> str:
    """Return a path relative to its `common_folder`. Without one, its drive becomes the first folder."""
    if folder:
        return os.path.relpath(path, folder)
    drive, *names = Path(os.path.abspath(path)).parts
    return os.path.join(re.sub(r"\W+", " ", drive).strip(), *names)


def is_hidden(path: Path) -> bool:
    if sys.platform == "win32":
        with suppress(OSError):
            if path.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN:
                return True
    return path.name.startswith(".")


def hide(path: Path) -> None:
    """Hide a file or a folder on Windows, where a leading dot does not."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetFileAttributesW(str(path), stat.FILE_ATTRIBUTE_HIDDEN)


def change_time(path: Path) -> int:
    """Return when the file was last changed. Unlike the modification time, no program can put it back."""
    if sys.platform == "win32":  # where `st_ctime` is the time of creation
        import ctypes
        import msvcrt

        basic_info = (ctypes.c_int64 * 5)()  # the times of creation, access, modification and change, and attributes
        with suppress(OSError), path.open("rb") as file:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            ctypes.windll.kernel32.GetFileInformationByHandleEx(handle, 0, basic_info, ctypes.sizeof(basic_info))
        return int(basic_info[3])
    return path.stat().st_ctime_ns
