"""Seekable files that libsndfile knows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import soundfile

from parakeet_cli.audio.decode.decoded import DamagedAudioError, Decoded, check_shape
from parakeet_cli.units import Floats

_BLOCK_SAMPLES = 8192
_SIZES = re.compile(r"^\s*(data|SSND|Data Size|RIFF)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE | re.IGNORECASE)
_UNSET_SIZE = 0x7FFF0000  # recorders that cannot seek write this or more
_UNKNOWN_FRAMES = 2**62


@dataclass(frozen=True)
class Header:
    """What libsndfile's reading of the header says about the rest of the file."""

    readable: bool = False  # whether libsndfile would read all of it
    too_short: bool = False  # whether the audio goes on past the length given
    cut_off: bool = False
    promised: float | None = None  # seconds, if the header is to be trusted


def inspect(name: str, file: BinaryIO) -> Header:
    """MP3 and Ogg are left to FFmpeg: libsndfile stops at a guessed length, or at a second stream."""
    if _is_mpeg(file):  # not even opened, since its decoder prints to stderr
        return Header(promised=_mpeg_seconds(file))
    try:
        with soundfile.SoundFile(file) as sound:
            check_shape(name, sound.samplerate, sound.channels)
            log, frames, kind = sound.extra_info, sound.frames, sound.format
    except soundfile.LibsndfileError:
        return Header()
    finally:
        file.seek(0)
    sizes = [(chunk, int(given), int(found)) for chunk, given, found in _SIZES.findall(log)]
    cut_off = any(chunk != "RIFF" and found + 2 < given < _UNSET_SIZE for chunk, given, found in sizes)
    spills = any(chunk == "RIFF" and given < found for chunk, given, found in sizes) and "Unknown chunk" in log
    too_short = kind in ("WAV", "WAVEX") and (spills or frames == 0)
    readable = kind not in ("OGG", "MP3") and frames < _UNKNOWN_FRAMES and not too_short
    return Header(readable, too_short, cut_off or "lacks an end-of-stream" in log or "Junk after" in log)


def decode(name: str, file: BinaryIO) -> Decoded:
    sound = soundfile.SoundFile(file)

    def blocks() -> Iterator[Floats]:
        count = 0
        with sound:
            try:
                while len(block := sound.read(_BLOCK_SAMPLES, "float32", always_2d=True)):
                    count += len(block)
                    yield block
            except soundfile.LibsndfileError:
                raise DamagedAudioError(name, count / sound.samplerate, "is damaged or cut off") from None
            if count < sound.frames:
                raise DamagedAudioError(name, count / sound.samplerate, "is cut off")

    return Decoded(sound.samplerate, sound.channels, sound.frames / sound.samplerate, blocks())


def _after_tags(file: BinaryIO) -> bytes:
    head = file.read(10)
    tag_bytes = 10 + sum(byte << 7 * shift for shift, byte in enumerate(head[:5:-1]))
    file.seek(tag_bytes if head.startswith(b"ID3") else 0)
    head = file.read(64)
    file.seek(0)
    return head


def _is_mpeg(file: BinaryIO) -> bool:
    head = _after_tags(file)
    return len(head) > 2 and head[0] == 0xFF and head[1] >= 0xE0


def _mpeg_seconds(file: BinaryIO) -> float | None:
    """The length in a Xing or Info frame, which FFmpeg ignores when the file is too short for it."""
    head = _after_tags(file)
    found = re.search(rb"(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f](....)", head, re.DOTALL)
    version, rate_index = head[1] >> 3 & 3, head[2] >> 2 & 3
    if not found or rate_index == 3:
        return None
    frame_samples = 2304 if version == 0 else 1152  # counted at the MPEG-1 rates below
    return int.from_bytes(found[1]) * frame_samples / (44_100, 48_000, 32_000)[rate_index]
