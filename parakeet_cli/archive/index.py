"""The index that makes a search fast, and the rules for which spellings count as the same.

The page's Find has the same rules, in `page/finding.js`.
"""

import json
import marshal
import math
import os
import re
import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from parakeet_cli.about import __version__
from parakeet_cli.formats.style import JSON
from parakeet_cli.system.caches import PrivateCache, remove_expired
from parakeet_cli.system.paths import change_time

_MARK = "-"  # stands for any punctuation in a folded text
# Letters that Unicode does not take apart. Й and ї are letters of their own, and not accented ones.
_PLAIN_LETTERS = {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "й": "й", "ї": "ї"}
_PLAIN_LETTERS["ʼ"] = _MARK  # the Ukrainian apostrophe, which Unicode counts as a letter

_KIND = "search"
_MAX_PLAIN_BYTES = 50 * 10**6  # a larger file is left to the reader, which has the limit


class _Folding(dict[int, str]):
    """A table for `str.translate` that is filled as characters turn up."""

    def __missing__(self, code: int) -> str:
        self[code] = _PLAIN_LETTERS.get(letter := chr(code).casefold()) or "".join(
            _PLAIN_LETTERS.get(part, part.casefold()) if part.isalnum() or letter in " \n" else _MARK
            for part in unicodedata.normalize("NFKD", letter)
            if not unicodedata.combining(part)
        )
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    """Take away case and accents, and turn all punctuation into hyphens. Spaces and line ends stay."""
    return text.translate(_FOLDING)


def letters_of(folded_text: str) -> bytes:
    """Leave out the spaces and marks. A text can match only if it has a phrase's letters, which is quick to test."""
    return folded_text.encode().translate(None, b" -")


def pattern_of(phrase: str) -> re.Pattern[str]:
    """Match the phrase's whole words in a folded text. A mark inside a word may be there or not, as in "e-mail"."""
    text = folded(" ".join(unicodedata.normalize("NFC", phrase).split()))
    letters = list(re.finditer(r"[^ -]", text))
    pattern = re.escape(letters[0][0]) + "(?<![^ \n-].)"
    for before, after in pairwise(letters):
        between = text[before.end() : after.start()]
        if before[0].isdigit() and after[0].isdigit():  # 1,000 is 1000, but 1.5 is not 15
            is_group = len(re.split(r"\D", text[after.start() :])[0]) % 3 == 0
            pattern += "[ -]?" if is_group else "[ -]+" if between else ""
        else:
            pattern += "[ -]+" if " " in between else "[ -]*" if between else "-?"
        pattern += re.escape(after[0])
    return re.compile(pattern + "(?![^ \n-])")


class Sentence(NamedTuple):
    recording: int  # its place among those of the file
    speaker: str | None
    channel: int | None
    text: str
    starts: list[float]  # of each of its words
    end: float


class Sentences(NamedTuple):
    """A file's sentences, each of which is unpacked only if it is wanted."""

    first_words: list[int]  # the count of words before each
    packed: list[bytes]

    def holding(self, first_word: int, last_word: int) -> tuple[list[Sentence], int]:
        """Return the sentences that have these words, and the count of words before them."""
        low, high = (bisect_right(self.first_words, word) - 1 for word in (first_word, last_word))
        return [Sentence(*marshal.loads(packed)) for packed in self.packed[low : high + 1]], self.first_words[low]


class Index:
    """Each file has two entries, so that its sentences are read only if its text has a match."""

    def __init__(self) -> None:
        self._cache = PrivateCache(_KIND, "index")
        self._current = set[str]()
        self._latest: dict[str, bytes] = {}  # the entries of the file that was last read, which may be a pipe

    def text(self, path: Path) -> str:
        """Return the file's words, folded, with a space after each, or a line end where the speaker changes."""
        return self._entry("text", path).decode()

    def sentences(self, path: Path) -> Sentences:
        return Sentences(*marshal.loads(self._entry("sentences", path)))

    def close(self) -> None:
        """Drop the text of files that have changed or are gone, so that none outlives its file here."""
        for key in set(self._cache.keys()) - self._current:
            kind = key.partition(" ")[0]
            with suppress(ValueError, LookupError, TypeError):
                if key == _key(kind, json.loads(key.removeprefix(kind))[0]):
                    continue
            self._cache.put(key, None)
        self._cache.commit()
        remove_expired(_KIND, math.inf)

    def _entry(self, kind: str, path: Path) -> bytes:
        real = os.path.realpath(path)
        keys = {own: _key(own, real) for own in ("text", "sentences")}
        self._current.update(keys.values())
        if (found := self._latest.get(keys[kind]) or self._cache.get(keys[kind])) is not None:
            return found
        sentences = _plain_sentences(path) or list(_read_sentences(path))
        first_words = [0, *accumulate(len(sentence.starts) for sentence in sentences)]
        packed = [marshal.dumps(tuple(sentence)) for sentence in sentences]
        entries = {"text": _text_of(sentences).encode(), "sentences": marshal.dumps((first_words, packed))}
        self._latest = {keys[own]: value for own, value in entries.items()}
        for key, value in self._latest.items() if os.path.isfile(real) else ():
            self._cache.put(key, value)
        return entries[kind]


def _key(kind: str, path: str) -> str:
    """Return a key that changes with the file."""
    facts = os.stat(path) if os.path.isfile(path) else None
    stamp = facts and (facts.st_size, facts.st_mtime_ns, change_time(Path(path)))
    return f"{kind} {json.dumps([path, stamp, __version__, sys.hexversion])}"


def _text_of(sentences: list[Sentence]) -> str:
    voices = [sentence[:3] for sentence in sentences]
    ends = [" " if voice == after else "\n" for voice, after in zip(voices, [*voices[1:], None], strict=False)]
    return folded("".join(sentence.text + end for sentence, end in zip(sentences, ends, strict=True)))


def _plain_sentences(path: Path) -> list[Sentence] | None:
    """Read one recording's JSON directly, unless it was edited by hand. The full reader is 30 times as slow."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if path.suffix.lower() not in JSON or not 0 < path.stat().st_size < _MAX_PLAIN_BYTES:
            return None
        if path.suffix.lower() == ".json":
            segments = json.loads(path.read_bytes())["segments"]
        else:
            segments = [line for line in map(json.loads, path.read_bytes().splitlines()) if line["type"] == "words"]
            if len({segment["file"] for segment in segments}) != 1:
                return None
        return sorted(map(_plain_sentence, segments), key=lambda sentence: sentence.channel or 0)
    return None


def _plain_sentence(segment: dict[str, Any]) -> Sentence:
    """Read one segment. Raise ValueError unless its text and its words agree."""
    text = segment["text"]
    words = segment["words"]
    speaker = segment.get("speaker")
    is_plain = text == " ".join([word["word"] for word in words]) and text.count(" ") + 1 == len(words)
    if not is_plain or not text.isprintable() or {word.get("speaker") for word in words} != {speaker}:
        raise ValueError("edited by hand")
    channel = segment.get("channel")
    starts = [float(word["start"]) for word in words]
    text = unicodedata.normalize("NFC", text)
    return Sentence(0, speaker and speaker.strip(), channel and int(channel), text, starts, float(words[-1]["end"]))


def _read_sentences(path: Path) -> Iterator[Sentence]:
    """Read the sentences a channel at a time, so that what another side says does not split a phrase."""
    from parakeet_cli.formats.read import read_transcripts  # slow to import, and seldom needed
    from parakeet_cli.formats.read.subtitles import is_subtitles
    from parakeet_cli.transcript.segments import Segmenter

    for number, transcript in enumerate(read_transcripts(path, warn=False)):
        segments = sorted(transcript.segments, key=lambda segment: segment.channel or 0)
        if is_subtitles(path):  # a cue is seldom a sentence
            segmenter = Segmenter()
            segments = [*(whole for cue in segments for whole in segmenter.push(cue)), *segmenter.finish()]
        for segment in segments:
            starts = [word.start for word in segment.words for _ in word.text.split(" ")]
            yield Sentence(number, segment.speaker, segment.channel, segment.text, starts, segment.end)
