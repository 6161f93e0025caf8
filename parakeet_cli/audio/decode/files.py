"""Choosing the decoder for a file or a pipe, and holding it to what its header promised."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from parakeet_cli.audio.decode import sndfile, widepcm
from parakeet_cli.audio.decode.decoded import DamagedAudioError, Decoded
from parakeet_cli.errors import ParakeetError, reason
from parakeet_cli.units import Floats

STDIN = Path("-")
_SLACK_SECONDS = 0.5


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def open_bytes(path: Path) -> BinaryIO:
    """Unbuffered, so that a read from a pipe returns what has arrived."""
    if path == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise ParakeetError("nothing is piped to standard input; pipe audio in, or name a file")
    try:
        return open(0 if path == STDIN else path, "rb", buffering=0, closefd=path != STDIN)
    except OSError as error:
        raise ParakeetError(f"cannot open {name_of(path)} ({reason(error)}); check the path") from None


def decode(name: str, file: BinaryIO, track: int) -> Decoded:
    if file.seekable() and not os.fstat(file.fileno()).st_size:
        raise ParakeetError(f"{name} is empty; check that it was recorded or copied whole")
    header = sndfile.inspect(name, file) if file.seekable() else sndfile.Header()
    if header.readable and track == 1:
        decoded = sndfile.decode(name, file)
        decoded = replace(decoded, blocks=_past_damage(name, file, decoded))
    elif file.seekable() and track == 1 and (wide := widepcm.decode(name, file)):
        decoded = wide
    else:
        from parakeet_cli.audio.decode import ffmpeg

        decoded = ffmpeg.decode(name, file, track, header.too_short)
    return replace(decoded, blocks=_whole(name, decoded, header))


def _past_damage(name: str, file: BinaryIO, decoded: Decoded) -> Iterator[Floats]:
    """libsndfile stops at a bad FLAC frame; FFmpeg finds the next good one."""
    skip = 0
    try:
        for block in decoded.blocks:
            skip += len(block)
            yield block
    except DamagedAudioError:
        from parakeet_cli.audio.decode import ffmpeg

        file.seek(0)
        for block in ffmpeg.decode(name, file, 1).blocks:
            yield block[max(skip, 0) :]
            skip -= len(block)
        raise


def _whole(name: str, decoded: Decoded, header: sndfile.Header) -> Iterator[Floats]:
    seconds = 0.0
    for block in decoded.blocks:
        seconds += len(block) / decoded.rate
        yield block
    if header.cut_off or seconds < (header.promised or 0) - _SLACK_SECONDS:
        raise DamagedAudioError(name, seconds, "is cut off")
