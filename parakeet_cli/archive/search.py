"""Finding a word or a phrase in saved transcripts and subtitles."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import add
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.archive.index import BARRIER, FileIndex, drop_outdated, keys_of
from parakeet_cli.batch.find import JSON, SUBTITLES, files_in
from parakeet_cli.errors import InputError, NoTranscriptError, UsageError

_LETTERS_AN_EDIT = 4  # with more edits, common words begin to stand in for one another
_MOST_EDITS = 4
_MORE_WORDS = 2  # a name that is misheard may come out in pieces
_EXTENSIONS = (*JSON, *SUBTITLES)  # the best first


class Found(NamedTuple):
    file: Path
    time: float  # of the first word that matched
    speaker: str | None
    text: str  # the sentence, or those that the match runs through
    start: float
    end: float
    channel: int | None
    match: str  # the keys that matched
    recording: int  # its place among those of the file


def search(phrase: str, paths: Sequence[Path], fuzzy: bool = False) -> Iterator[Found | InputError]:
    """In the order of the files, and of time. A file that cannot be read gives its error."""
    if not (wanted := keys_of(phrase)):
        raise UsageError(f"{phrase!r} has no letters or digits; give a word or a phrase to search for")
    checked = set()
    for alternatives in _files(paths):
        for path in alternatives:
            try:
                index = FileIndex(path)
            except InputError as error:
                if isinstance(error, NoTranscriptError) and path not in paths:
                    continue
                yield error
                break
            checked.add(index.name)
            places = _near(wanted, index.keys) if fuzzy else _exact(wanted, index.keys)
            yield from sorted(_found(path, index, places), key=lambda found: (found.recording, found.time))
            break
    drop_outdated(checked)


def _files(paths: Sequence[Path]) -> list[list[Path]]:
    """In a folder, those that differ only in their extension are one transcript, of which the best is searched."""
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


def _exact(wanted: list[str], keys: str) -> Iterator[range]:
    """The numbers of the keys of each match."""
    phrase, counted, number = f" {' '.join(wanted)} ", 0, 0
    at = keys.find(phrase)
    while at >= 0:
        number, counted = number + keys.count(" ", counted, at), at
        yield range(number, number + len(wanted))
        at = keys.find(phrase, at + len(phrase) - 1)


def _near(wanted: list[str], keys: str) -> list[range]:
    """Runs of whole words that are spelt nearly so, wherever their spaces fall: "serva duck" for "Servadac"."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import extract

    letters, words = "".join(wanted), keys.split()
    edits = min(len(letters) // _LETTERS_AN_EDIT, _MOST_EDITS)
    near, runs = [], words
    for count in range(1, len(wanted) + _MORE_WORDS + 1):
        for run, distance, at in extract(letters, runs, scorer=Levenshtein.distance, score_cutoff=edits, limit=None):
            if BARRIER not in run:
                near.append((distance, count, at))
        runs = list(map(add, runs, words[count:]))
    taken: set[int] = set()
    chosen = []
    for _, count, at in sorted(near):  # of those that share a word, the nearest
        if taken.isdisjoint(run_of_keys := range(at, at + count)):
            taken.update(run_of_keys)
            chosen.append(run_of_keys)
    return chosen


def _found(path: Path, index: FileIndex, matches: Iterable[range]) -> Iterator[Found]:
    for match in matches:
        low, high = (bisect_right(index.key_counts, key) - 1 for key in (match[0], match[-1]))
        sentences = [index.sentence(number) for number in range(low, high + 1)]
        first, text = sentences[0], " ".join(sentence.text for sentence in sentences)
        at = match[0] - index.key_counts[low]
        said = " ".join(keys_of(text)[at : at + len(match)])
        yield Found(
            path,
            first.times[at],
            first.speaker,
            text,
            first.start,
            sentences[-1].end,
            first.channel,
            said,
            first.recording,
        )
