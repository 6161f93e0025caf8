"""Reading the text files that users write, and writing text to a reader that is waiting."""

import codecs
import errno
import json
import logging
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from parakeet_cli.errors import InputError, OutputError, ReaderGoneError, reason, writing
from parakeet_cli.system.paths import is_stream

Sink = Callable[[str | bytes], object]  # each call gets whole lines or cues, so a reader never sees half of one
LINE_END = re.compile(r"\r*\n|\r")
_WESTERN_ODDS = 1.25  # a few letters fit several code pages about as well, and Windows-1252 is by far the commonest
_log = logging.getLogger(__name__)


class TextFile(NamedTuple):
    text: str  # as it stands, with its byte order mark and line ends, so that it encodes to the same bytes
    encoding: str


def read_file(path: Path, limit_mb: int, guess: bool = False, warn: bool = True) -> TextFile:
    """Read UTF-8 or UTF-16 text or, with `guess`, text in an older code page. The path `-` is standard input."""
    try:
        with open(0 if str(path) == "-" else path, "rb", closefd=str(path) != "-") as file:
            data = file.read(limit_mb * 10**6 + 1)
    except OSError as error:
        raise InputError(f"cannot read {path} ({reason(error)}); check the path") from None
    if len(data) > limit_mb * 10**6:
        raise InputError(f"{path} is over {limit_mb} MB; check the path, or split it")
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    if guess and encoding == "utf-8" and _is_code_page(data):
        encoding = _code_page_of(data)
        message = "%s is not UTF-8, and is read as %s; if its letters come out wrong, convert it with iconv"
        _log.log(logging.WARNING if warn else logging.DEBUG, message, path, encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path} has NUL bytes, so it is not plain text; save it as UTF-8")
    return TextFile(text, encoding)


def read_lines(path: Path, limit_mb: int, guess: bool = False) -> list[str]:
    return LINE_END.split(normalised(read_file(path, limit_mb, guess).text))


def normalised(text: str) -> str:
    """Compose accents, and remove invisible characters."""
    return re.sub("[\ufeff\u200b\x1a]", "", unicodedata.normalize("NFC", text))


def _is_code_page(data: bytes) -> bool:
    """Return True if most of the non-ASCII bytes are not UTF-8. A few damaged bytes do not count."""
    letters = re.findall(r"[^\0-\x7f]", data.decode(errors="replace"))
    return 2 * letters.count("\ufffd") > len(letters) and "\ufffd".encode() not in data


def _code_page_of(data: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(data, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    guesses = [guess for guess in guesses if not _mixes_alphabets(data, guess["encoding"])] or guesses
    best = max(guesses, key=lambda g: g["confidence"] * (_WESTERN_ODDS if g["encoding"] == "Windows-1252" else 1))
    return best["encoding"] or "utf-8"


def _mixes_alphabets(data: bytes, encoding: str | None) -> bool:
    """Return True if this code page puts Latin and other letters together in many words, as in "Perchй"."""
    words = re.findall(r"\w*[\u0370-\u1dff]\w*", data.decode(encoding or "utf-8", errors="replace"))
    return 2 * sum(bool(re.search("[a-zA-Z]", word)) for word in words) > len(words)


def encoded(text: str | bytes) -> bytes:
    """Encode text as UTF-8. A file's name that is not valid Unicode is escaped."""
    return text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")


def open_in_place(path: Path, overwrite: bool, buffering: int = -1) -> BinaryIO:
    """Open a file that is read while it is written. Of two programs that begin together, only one gets it."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            return path.open("ab" if is_stream(path) else "wb" if overwrite else "xb", buffering)
        except FileExistsError:
            raise OutputError(f"{path} exists; give --overwrite") from None


@contextmanager
def direct_sink(path: Path, overwrite: bool = False) -> Iterator[Sink]:
    """Yield a sink that writes each call to a file or a stream at once."""
    file = open_in_place(path, overwrite)
    try:
        yield partial(write_now, file, path)
    finally:
        with suppress(OSError):  # it repeats a failed write, whose own error is on its way to the user
            file.close()


def write_now(file: BinaryIO, name: object, text: str | bytes) -> None:
    with writing(name):
        try:
            file.write(encoded(text))
            file.flush()
        except OSError as error:
            if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
                raise ReaderGoneError from None
            raise
