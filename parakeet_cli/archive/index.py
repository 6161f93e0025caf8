"""The words of a saved file in a form that is quick to search, kept in the cache while the file is unchanged."""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.private import private_cache, write_private
from parakeet_cli.version import __version__

BARRIER = "|"  # a key that stands between two speakers, or two recordings, and matches nothing
_KEY = re.compile(r"[^\W_]+")


class Sentence(NamedTuple):
    recording: int  # its place among those of the file
    start: float
    end: float
    speaker: str | None
    channel: int | None
    text: str
    times: list[float]  # the start of each of its keys


def keys_of(text: str) -> list[str]:
    """Words without case or punctuation. Hyphens and apostrophes part them, as they do for grep."""
    return _KEY.findall(unicodedata.normalize("NFKC", text).casefold())


class FileIndex:
    """Stored as a line that says what it was made from, a line of keys, and a line for each sentence."""

    def __init__(self, path: Path) -> None:
        real = os.path.realpath(path)
        self.name = hashlib.sha256(os.fsencode(real)).hexdigest()[:32]
        self._stored, stamp = private_cache("search") / self.name, _stamp(real)
        with suppress(OSError, ValueError), self._stored.open("rb") as file:
            *made_from, size = json.loads(file.readline())
            if made_from == stamp and os.fstat(file.fileno()).st_size == file.tell() + size:
                self.keys = file.readline().decode()  # with a space on both sides of each
                return
        self.keys, self.lines = _indexed(path)
        body = b"\n".join([self.keys.encode(), *self.lines])
        if stamp:
            with suppress(OSError):  # it is then made afresh each time
                write_private(self._stored, json.dumps([*stamp, len(body)]).encode() + b"\n" + body)

    @cached_property
    def lines(self) -> list[bytes]:
        """The count of keys before each sentence, and then the sentences. They are read only if there is a match."""
        return self._stored.read_bytes().split(b"\n")[2:]

    @cached_property
    def key_counts(self) -> list[int]:
        return list(json.loads(self.lines[0]))

    def sentence(self, number: int) -> Sentence:
        return Sentence(*json.loads(self.lines[1 + number]))


def drop_outdated(current: Collection[str]) -> None:
    """No text is to outlive its file here. Those of the `current` names have just been checked."""
    for stored in private_cache("search").glob("[!.]*"):
        if stored.name not in current:
            with suppress(OSError):
                with stored.open("rb") as file, suppress(ValueError, LookupError):
                    made_from = json.loads(file.readline())[:-1]
                    if made_from == _stamp(made_from[0]):
                        continue
                stored.unlink()


def _stamp(path: str) -> list[object]:
    """Empty for a pipe, or a file that is gone. An edit that puts the time back still changes the ctime."""
    if not os.path.isfile(path):
        return []
    facts = os.stat(path)
    return [path, __version__, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns]


def _indexed(path: Path) -> tuple[str, list[bytes]]:
    keys: list[str] = []
    counts, lines, voice = [], [], None
    for sentence, own in _sentences(path):
        if voice != (voice := (sentence.recording, sentence.channel, sentence.speaker)):
            keys.append(BARRIER)
        counts.append(len(keys))
        lines.append(json.dumps(sentence, separators=(",", ":")).encode())
        keys += own
    return f" {' '.join(keys)} ", [json.dumps(counts).encode(), *lines]


def _sentences(path: Path) -> Iterator[tuple[Sentence, list[str]]]:
    """With their keys, a channel at a time, so that a phrase is not parted by what another side says meanwhile."""
    from parakeet_cli.formats.read import read_transcripts  # slow to import, and seldom needed
    from parakeet_cli.formats.read.subtitles import is_subtitles
    from parakeet_cli.transcript.segments import Segmenter

    for number, transcript in enumerate(read_transcripts(path, warn=False)):
        segments = sorted(transcript.segments, key=lambda segment: segment.channel or 0)
        if is_subtitles(path):  # a cue is seldom a sentence
            segmenter = Segmenter()
            segments = [*(whole for cue in segments for whole in segmenter.push(cue)), *segmenter.finish()]
        for s in segments:
            timed = [(key, word.start) for word in s.words for key in keys_of(word.text)]
            times = [start for _, start in timed]
            yield Sentence(number, s.start, s.end, s.speaker, s.channel, s.text, times), [key for key, _ in timed]
