"""Text to bytes and back: reading the files that users write, and writing to a reader that is waiting."""

import errno
import json
import sys
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from parakeet_cli.errors import InputError, ReaderGoneError, reason, writing

Sink = Callable[[str | bytes], object]  # each call gets whole lines or cues, so a reader never sees half of one


def read_lines(path: Path, limit_mb: int) -> list[str]:
    """Lines of UTF-8 or UTF-16, with or without a byte order mark, whatever ends them. `-` is standard input."""
    try:
        with open(0 if str(path) == "-" else path, "rb", closefd=str(path) != "-") as file:
            data = file.read(limit_mb * 10**6 + 1)
        if len(data) > limit_mb * 10**6:
            raise InputError(f"{path} is over {limit_mb} MB; check the path, or split it")
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"cannot read {path} ({reason(error)}); check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path} has NUL bytes, so it is not plain text; save it as UTF-8")
    plain = unicodedata.normalize("NFC", text).translate(dict.fromkeys(map(ord, "\ufeff\u200b\x1a")))
    return plain.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def encoded(text: str | bytes) -> bytes:
    """A file's name may not be Unicode."""
    return text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")


def write_now(file: BinaryIO, name: object, text: str | bytes) -> None:
    with writing(name):
        try:
            file.write(encoded(text))
            file.flush()
        except OSError as error:
            if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
                raise ReaderGoneError from None
            raise
