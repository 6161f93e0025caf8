"""Choosing the decoder for a file, a pipe or bytes."""

import sys
from pathlib import Path
from typing import BinaryIO

from parakeet_cli.audio.decode import wav
from parakeet_cli.audio.decode.decoded import Decoded
from parakeet_cli.audio.decode.headerless import headerless
from parakeet_cli.audio.decode.reader import ByteReader
from parakeet_cli.errors import InputError, reason

STDIN = Path("-")


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def open_bytes(path: Path) -> BinaryIO:
    """Unbuffered, so that a read from a pipe returns what has arrived."""
    if path == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("nothing is piped to standard input; pipe audio in, or name a file")
    try:
        return open(0 if path == STDIN else path, "rb", buffering=0, closefd=path != STDIN)
    except OSError as error:
        raise InputError(f"cannot open {name_of(path)} ({reason(error)}); check the path") from None


def decode(name: str, file: BinaryIO, track: int, start: float, extension: str) -> Decoded:
    reader = ByteReader(file)
    if not reader.peek(1):
        raise InputError(f"{name} is empty; check that it was recorded or copied whole")
    if track == 1 and (decoded := wav.decode(name, reader, start)):
        return decoded
    from parakeet_cli.audio.decode import ffmpeg

    reader.seek(0)
    return ffmpeg.decode(name, reader, track, start, headerless(extension, reader.peek(4)))
