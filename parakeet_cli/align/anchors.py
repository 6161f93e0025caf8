"""The words that a text and a transcript share. Chance matches in passages that differ are left out."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from parakeet_cli.events import Transcript, Word
from parakeet_cli.text.words import key_of

_SURE_WORDS = 8  # a run this long is no chance, and parts the texts into pieces that can be matched exactly
_SEED_WORDS = 6  # a phrase this long, which each text has once, shows the place in a text of any length
_EDGE_WORDS = 300  # how much further than the other a text is searched, before the first such phrase and after the last
_MAX_CELLS = 10**9  # of one piece's table, which takes a bit for each
_CHAIN_SKIP = 2  # runs with at most this many words between them, in both texts, vouch for one another
_CHAIN_LETTERS = 20  # unrelated texts share no chain this long
_ALIKE = 0.58  # the share of letters in common: about 0.45 for unrelated passages, and more for misheard ones


class Match(NamedTuple):
    text: int
    heard: int
    size: int


def spoken_words(heard: Transcript) -> list[Word]:
    """Those that a text can be matched with, in order of time."""
    return sorted((word for word in heard.words if key_of(word.text) and word.aligned), key=lambda word: word.start)


def anchors(text: Sequence[str], heard: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of indices, in order. Both are given as keys."""
    needed, pairs = min(_CHAIN_LETTERS, sum(map(len, text)) / 2), []
    doubtful: list[Match] = []
    last = Match(0, 0, 0)
    for chain in [*_chains(_runs(text, heard)), [Match(len(text), len(heard), 0)]]:
        if chain[0].size and sum(len(key) for run in chain for key in text[run.text : run.text + run.size]) < needed:
            doubtful += chain
            continue
        between = text[last.text + last.size : chain[0].text], heard[last.heard + last.size : chain[0].heard]
        for run in (doubtful if doubtful and are_alike(*between) else []) + chain:
            pairs += [(run.text + n, run.heard + n) for n in range(run.size)]
        doubtful, last = [], chain[-1]
    return pairs


def are_alike(text: Sequence[str], heard: Sequence[str]) -> bool:
    return Indel.normalized_similarity("".join(text), "".join(heard), score_cutoff=_ALIKE) > 0


def _runs(text: Sequence[str], heard: Sequence[str]) -> Iterator[Match]:
    numbers: dict[str, int] = {}
    ours, theirs = ([numbers.setdefault(key, len(numbers)) for key in keys] for keys in (text, heard))
    seeds, first, last = _seeds(ours, theirs), Match(0, 0, 0), Match(len(ours), len(theirs), 0)
    if seeds:
        lead, tail = min(seeds[0][:2]), min(last.text - seeds[-1].text, last.heard - seeds[-1].heard)
        reach = lead + _EDGE_WORDS
        first = Match(max(seeds[0].text - reach, 0), max(seeds[0].heard - reach, 0), 0)
        reach = tail + _EDGE_WORDS
        last = Match(min(seeds[-1].text + reach, last.text), min(seeds[-1].heard + reach, last.heard), 0)
    for before, after in pairwise([first, *seeds, last]):
        # Edit distance needs little memory, but gives up a short match between two long differences.
        sure = [run for run in _between(ours, theirs, before, after, Levenshtein) if run.size >= _SURE_WORDS]
        for low, high in pairwise([before, *sure, after]):
            is_small = (high.text - low.text - low.size) * (high.heard - low.heard - low.size) <= _MAX_CELLS
            yield from _between(ours, theirs, low, high, Indel if is_small else Levenshtein)
            yield from [high] * bool(high.size)


def _between(ours: list[int], theirs: list[int], before: Match, after: Match, measure: Any) -> list[Match]:
    a, b = before.text + before.size, before.heard + before.size
    blocks = measure.opcodes(ours[a : after.text], theirs[b : after.heard]).as_matching_blocks()
    return [Match(a + block.a, b + block.b, block.size) for block in blocks if block.size]


def _seeds(ours: list[int], theirs: list[int]) -> list[Match]:
    """The phrases that each has once, as many as run forwards in both."""
    here, there = _lone_phrases(ours), _lone_phrases(theirs)
    ends: list[int] = []  # the least place in `theirs` at which a sequence of each length ends
    found = []
    for phrase, at in here.items():
        if (other := there.get(phrase)) is not None:
            ends[(length := bisect_left(ends, other)) : length + 1] = [other]
            found.append((length, Match(at, other, _SEED_WORDS)))
    seeds, wanted = [Match(len(ours), len(theirs), 0)], len(ends) - 1
    for length, seed in reversed(found):
        if length == wanted:
            wanted -= 1
            if min(seeds[-1].text - seed.text, seeds[-1].heard - seed.heard) >= _SEED_WORDS:
                seeds.append(seed)
    return seeds[:0:-1]


def _lone_phrases(words: list[int]) -> dict[int, int]:
    """The place of each, by its hash."""
    phrases = [hash(tuple(words[at : at + _SEED_WORDS])) for at in range(len(words) - _SEED_WORDS + 1)]
    counts = Counter(phrases)
    return {phrase: at for at, phrase in enumerate(phrases) if counts[phrase] == 1}


def _chains(runs: Iterator[Match]) -> list[list[Match]]:
    chains: list[list[Match]] = []
    for run in runs:
        last = chains[-1][-1] if chains else None
        if last and max(run.text - last.text, run.heard - last.heard) - last.size <= _CHAIN_SKIP:
            chains[-1].append(run)
        else:
            chains.append([run])
    return chains
