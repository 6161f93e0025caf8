"""Finding a word or a phrase in saved transcripts and subtitles."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice, pairwise
from operator import add
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.archive.index import Index, Sentences, folded, letters_of, pattern_of
from parakeet_cli.batch.find import files_in
from parakeet_cli.errors import InputError, NoTranscriptError, UsageError
from parakeet_cli.formats.style import JSON, SUBTITLES

_LETTERS_AN_EDIT = 4  # with more edits, common words begin to stand in for one another
_MOST_EDITS = 4
_MORE_WORDS = 2  # the model may split an unfamiliar name into this many more words
_MAX_PAUSE_SECONDS = 10  # between the words of a phrase; people hesitate for a few
_PART = re.compile(r"[^\s-]+")  # of a folded text: a word, or a part of one between marks
_EXTENSIONS = (*JSON, *SUBTITLES)  # the best first


class Found(NamedTuple):
    file: Path
    time: float  # of the first word that matched
    speaker: str | None
    text: str  # the sentence, or those that the match runs through
    start: float
    end: float
    channel: int | None
    match: str  # the words that matched, without case and punctuation
    recording: int  # its place among those of the file


def search(phrase: str, paths: Sequence[Path], fuzzy: bool = False) -> Iterator[Found | InputError]:
    """Yield the matches in the order of the files, and of time. A file that cannot be read gives its error."""
    if not (wanted := _PART.findall(folded(unicodedata.normalize("NFC", phrase)))):
        raise UsageError(f"{phrase!r} has no letters or digits; give a word or a phrase to search for")
    pattern = pattern_of(phrase)
    letters = "".join(wanted).encode()

    def found_in(path: Path) -> list[Found]:
        text = index.text(path)
        if fuzzy:
            spans = _near(wanted, text)
        else:
            spans = [match.span() for match in pattern.finditer(text)] if letters in letters_of(text) else []
        found = _found(path, text, index.sentences(path), spans) if spans else []
        return sorted(found, key=lambda one: (one.recording, one.time))

    with closing(Index()) as index:
        for alternatives in _files(paths):
            for path in alternatives:
                try:
                    yield from found_in(path)
                except InputError as error:
                    if isinstance(error, NoTranscriptError) and path not in paths:
                        continue
                    yield error
                break


def _files(paths: Sequence[Path]) -> list[list[Path]]:
    """List the files to search.

    Of those in a folder that differ only in their extension, only the best format counts.
    """
    groups: dict[str, list[Path]] = {}
    for path in paths:
        if not os.path.isdir(path):
            if path.suffix.lower() not in _EXTENSIONS and os.path.isfile(path):
                raise UsageError(f"{path} is no JSON transcript or subtitle file; make one with `transcribe -f json`")
            groups[os.path.abspath(path)] = [path]
        for file in files_in(path, _EXTENSIONS) if os.path.isdir(path) else ():
            groups.setdefault(os.path.splitext(os.path.abspath(file))[0], []).append(file)
    if not groups:
        raise UsageError(f"no JSON transcripts or subtitles in {paths[0]}; make them with `transcribe -f json`")
    return [group if len(group) == 1 else sorted(group, key=_rank) for group in groups.values()]


def _rank(file: Path) -> int:
    return _EXTENSIONS.index(file.suffix.lower())


def _near(wanted: list[str], text: str) -> list[tuple[int, int]]:
    """Find runs of whole words that are spelt nearly so, wherever their spaces fall: "serva duck" for "Servadac"."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import extract

    letters = "".join(wanted)
    words = text.replace("-", " ").split()
    edits = min(len(letters) // _LETTERS_AN_EDIT, _MOST_EDITS)
    near, runs = [], words
    for count in range(1, len(wanted) + _MORE_WORDS + 1):
        for _, distance, at in extract(letters, runs, scorer=Levenshtein.distance, score_cutoff=edits, limit=None):
            near.append((distance, count, at))
        runs = list(map(add, runs, words[count:]))
    places = list(islice(_PART.finditer(text), max((at + count for _, count, at in near), default=0)))
    taken: set[int] = set()
    spans = []
    for _, count, at in sorted(near):  # of those that share a word, the nearest
        start = places[at].start()
        end = places[at + count - 1].end()
        if taken.isdisjoint(run := range(at, at + count)) and "\n" not in text[start:end]:
            taken.update(run)
            spans.append((start, end))
    return sorted(spans)


def _found(path: Path, text: str, every: Sentences, spans: Iterable[tuple[int, int]]) -> Iterator[Found]:
    """Turn places in the folded text, which come in order, into sentences and times."""
    text = text.replace("\n", " ")
    first_word = counted = 0
    for start, end in spans:
        first_word, counted = first_word + text.count(" ", counted, start), start
        count = text.count(" ", start, end) + 1
        sentences, before_them = every.holding(first_word, first_word + count - 1)
        matched = slice(first_word - before_them, first_word - before_them + count)
        times = [time for sentence in sentences for time in sentence.starts][matched]
        if any(after - before > _MAX_PAUSE_SECONDS for before, after in pairwise(times)):
            continue
        first = sentences[0]
        said = " ".join(sentence.text for sentence in sentences)
        parts = re.findall(r"[^\W_]+", " ".join(said.split(" ")[matched]).casefold())
        skipped = len(_PART.findall(text, text.rfind(" ", 0, start) + 1, start))  # as "l" is in "l'hôpital"
        match = " ".join(parts[skipped : skipped + len(_PART.findall(text, start, end))])
        span = first.starts[0], sentences[-1].end
        yield Found(path, times[0], first.speaker, said, *span, first.channel, match, first.recording)
