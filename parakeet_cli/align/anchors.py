"""Finding anchors: the words that a text and a transcript share, without the chance matches in passages that differ."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from parakeet_cli.events import Transcript, Word
from parakeet_cli.text.words import normalise_word

_SURE_WORDS = 8  # a run this long is not chance, so the texts can be split at it
_SEED_WORDS = 6  # a phrase this long is nearly always unique, in a text of any length
_EDGE_WORDS = 300  # how far to search before the first unique phrase, and after the last
_MAX_CELLS = 10**9  # the largest table for exact matching, which takes one bit for each cell
_CHAIN_SKIP = 2  # runs with at most this many words between them, in both texts, form a chain
_CHAIN_LETTERS = 20  # unrelated texts share no chain this long
_ALIKE = 0.58  # the share of letters in common; unrelated passages have about 0.45


class Match(NamedTuple):
    """A run of equal words: where it begins in the text and in the transcript, and its length."""

    text: int
    transcribed: int
    size: int


def spoken_words(transcribed: Transcript) -> list[Word]:
    """Return the transcript's words that a text can be matched with, in order of time."""
    return sorted(
        (word for word in transcribed.words if normalise_word(word.text) and word.aligned), key=lambda word: word.start
    )


def anchors(text: Sequence[str], transcribed: Sequence[str]) -> list[tuple[int, int]]:
    """Return the index of each shared word in both lists, in order. The words must be normalised."""
    needed = min(_CHAIN_LETTERS, sum(map(len, text)) / 2)
    pairs = []
    doubtful: list[Match] = []
    last = Match(0, 0, 0)
    for chain in [*_chains(_runs(text, transcribed)), [Match(len(text), len(transcribed), 0)]]:
        if chain[0].size and sum(len(key) for run in chain for key in text[run.text : run.text + run.size]) < needed:
            doubtful += chain
            continue
        between = (
            text[last.text + last.size : chain[0].text],
            transcribed[last.transcribed + last.size : chain[0].transcribed],
        )
        for run in (doubtful if doubtful and are_alike(*between) else []) + chain:
            pairs += [(run.text + n, run.transcribed + n) for n in range(run.size)]
        doubtful, last = [], chain[-1]
    return pairs


def are_alike(text: Sequence[str], transcribed: Sequence[str]) -> bool:
    """Return True if two passages are probably the same speech, spelt differently."""
    return Indel.normalized_similarity("".join(text), "".join(transcribed), score_cutoff=_ALIKE) > 0


def _runs(text: Sequence[str], transcribed: Sequence[str]) -> Iterator[Match]:
    """Yield the runs of equal words. Long texts are first split at unique phrases, which bounds time and memory."""
    numbers: dict[str, int] = {}
    ours, theirs = ([numbers.setdefault(key, len(numbers)) for key in keys] for keys in (text, transcribed))
    seeds = _seeds(ours, theirs)
    first = Match(0, 0, 0)
    last = Match(len(ours), len(theirs), 0)
    if seeds:
        lead = min(seeds[0][:2])
        tail = min(last.text - seeds[-1].text, last.transcribed - seeds[-1].transcribed)
        reach = lead + _EDGE_WORDS
        first = Match(max(seeds[0].text - reach, 0), max(seeds[0].transcribed - reach, 0), 0)
        reach = tail + _EDGE_WORDS
        last = Match(min(seeds[-1].text + reach, last.text), min(seeds[-1].transcribed + reach, last.transcribed), 0)
    for before, after in pairwise([first, *seeds, last]):
        # Edit distance needs little memory, but gives up a short match between two long differences.
        sure = [run for run in _between(ours, theirs, before, after, Levenshtein) if run.size >= _SURE_WORDS]
        for low, high in pairwise([before, *sure, after]):
            is_small = (high.text - low.text - low.size) * (high.transcribed - low.transcribed - low.size) <= _MAX_CELLS
            yield from _between(ours, theirs, low, high, Indel if is_small else Levenshtein)
            yield from ([high] if high.size else [])


def _between(ours: list[int], theirs: list[int], before: Match, after: Match, measure: Any) -> list[Match]:
    a, b = before.text + before.size, before.transcribed + before.size
    blocks = measure.opcodes(ours[a : after.text], theirs[b : after.transcribed]).as_matching_blocks()
    return [Match(a + block.a, b + block.b, block.size) for block in blocks if block.size]


def _seeds(ours: list[int], theirs: list[int]) -> list[Match]:
    """Return the phrases that occur once in each text: the longest sequence of them that is in order in both."""
    here, there = _lone_phrases(ours), _lone_phrases(theirs)
    ends: list[int] = []  # the least place in `theirs` at which a sequence of each length ends
    found = []
    for phrase, at in here.items():
        if (other := there.get(phrase)) is not None:
            ends[(length := bisect_left(ends, other)) : length + 1] = [other]
            found.append((length, Match(at, other, _SEED_WORDS)))
    seeds = [Match(len(ours), len(theirs), 0)]
    wanted = len(ends) - 1
    for length, seed in reversed(found):
        if length == wanted:
            wanted -= 1
            if min(seeds[-1].text - seed.text, seeds[-1].transcribed - seed.transcribed) >= _SEED_WORDS:
                seeds.append(seed)
    return seeds[:0:-1]


def _lone_phrases(words: list[int]) -> dict[int, int]:
    """Return the position of each phrase that occurs only once, by its hash."""
    phrases = [hash(tuple(words[at : at + _SEED_WORDS])) for at in range(len(words) - _SEED_WORDS + 1)]
    counts = Counter(phrases)
    return {phrase: at for at, phrase in enumerate(phrases) if counts[phrase] == 1}


def _chains(runs: Iterator[Match]) -> list[list[Match]]:
    """Group the runs that lie close together in both texts."""
    chains: list[list[Match]] = []
    for run in runs:
        last = chains[-1][-1] if chains else None
        if last and max(run.text - last.text, run.transcribed - last.transcribed) - last.size <= _CHAIN_SKIP:
            chains[-1].append(run)
        else:
            chains.append([run])
    return chains
