"""Parsing JSON into objects that know their line, so that a message about a field can name it."""

import json
import logging
import re
import unicodedata
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from parakeet_cli.errors import InputError, NoTranscriptError
from parakeet_cli.options import MAX_SECONDS
from parakeet_cli.system.textfile import read_lines

_LIMIT_MB = 200  # about 200 hours of speech
_STRING_OR_BRACE = re.compile(r'"(?:\\.|[^"\\])*"|[{}]')
_log = logging.getLogger(__name__)
_NOT_BLANK = re.compile(r"\S")
_UNSHOWN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Record(dict[str, Any]):
    """A JSON object that knows where it stands in its file."""

    def __init__(self, fields: dict[str, Any], path: Path, text: str, number: int) -> None:
        super().__init__(fields)
        self.path, self._text, self._number = path, text, number  # objects are numbered as they close

    @property
    def place(self) -> str:
        opened, closed = [], count()
        for found in _STRING_OR_BRACE.finditer(self._text):
            if found[0] == "{":
                opened.append(found.start())
            elif found[0] == "}" and (start := opened.pop()) >= 0 and next(closed) == self._number:
                return f"{self.path} line {self._text.count(chr(10), 0, start) + 1}"
        return str(self.path)

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(f"{self.place}: {cause}; correct it there")


def read_records(path: Path, warn: bool = True) -> list[Record]:
    """Read one document, several in a row, or a list of them, however they are indented."""
    text = "\n".join(read_lines(path, _LIMIT_MB))
    numbers = count()
    decoder = json.JSONDecoder(object_hook=lambda fields: Record(fields, path, text, next(numbers)))
    values: list[Any] = []
    position = 0
    while found := _NOT_BLANK.search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            if values and "type" in values[-1] and "\n" not in text[found.start() :].rstrip():
                if warn:  # as a full disk leaves JSON lines
                    _log.warning("%s: the last line is cut off, and is left out", path)
                break
            cause = "it ends too early" if not text[error.pos :].strip() else error.msg.removesuffix(" at").lower()
            where = f"{path} line {error.lineno}, column {error.colno}"
            raise InputError(f"{where} is not valid JSON ({cause}); check the commas, quotes and brackets") from None
        except (RecursionError, ValueError):
            value = None
        values += value if isinstance(value, list) else [value]
        if not all(isinstance(item, Record) for item in (value if isinstance(value, list) else [value])):
            line = text.count("\n", 0, found.start()) + 1
            raise NoTranscriptError(f"{path} line {line} is not a transcript; give what `transcribe -f json` wrote")
    return values


def seconds(record: Record, key: str, default: float | None = None) -> float:
    value = record.get(key, default)
    if not isinstance(value, int | float) or isinstance(value, bool) or not 0 <= value <= MAX_SECONDS:
        record.refuse(f'"{key}" must be a number of seconds' + (f", not {value!r:.30}" if key in record else ""))
    return value


def text(record: Record, key: str) -> str | None:
    """Return a text field on one line and without control characters, or None if it is empty."""
    value = record.get(key)
    if not isinstance(value, str | None):
        record.refuse(f'"{key}" must be text in quotes, not {value!r:.30}')
    shown = _UNSHOWN.sub("", " ".join((value or "").split()))
    return unicodedata.normalize("NFC", shown).strip() or None


def records(record: Record, key: str, default: Any = None) -> list[Record]:
    value = record.get(key, default)
    if not isinstance(value, list) or not all(isinstance(item, Record) for item in value):
        record.refuse(f'"{key}" must be a list of objects')
    return value
