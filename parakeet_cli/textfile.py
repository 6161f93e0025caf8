"""Reading the text files that users write: word lists, manifests and references."""

import json
import unicodedata
from pathlib import Path

from parakeet_cli.errors import InputError, reason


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
