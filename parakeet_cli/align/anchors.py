"""The words that a text and a transcript share. Chance matches in passages that differ are left out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

_SURE_WORDS = 8  # a run this long is no chance, and parts the texts into pieces that can be matched exactly
_MAX_CELLS = 10**9  # of one piece's table, which takes a bit for each
_CHAIN_SKIP = 2  # runs with at most this many words between them, in both texts, vouch for one another
_CHAIN_LETTERS = 20  # unrelated texts share no chain this long
_ALIKE = 0.58  # the share of letters in common: about 0.45 for unrelated passages, and more for misheard ones


class Match(NamedTuple):
    text: int
    heard: int
    size: int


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
    """Edit distance needs little memory, but gives up a short match between two long differences."""
    numbers: dict[str, int] = {}
    ours, theirs = ([numbers.setdefault(key, len(numbers)) for key in keys] for keys in (text, heard))
    rough = (Match(*block) for block in Levenshtein.opcodes(ours, theirs).as_matching_blocks())
    sure = [Match(0, 0, 0), *(run for run in rough if run.size >= _SURE_WORDS), Match(len(ours), len(theirs), 0)]
    for before, after in pairwise(sure):
        a, b = before.text + before.size, before.heard + before.size
        measure = Indel if (after.text - a) * (after.heard - b) <= _MAX_CELLS else Levenshtein
        blocks = measure.opcodes(ours[a : after.text], theirs[b : after.heard]).as_matching_blocks()
        yield from (Match(a + block.a, b + block.b, block.size) for block in blocks if block.size)
        yield from [after] * bool(after.size)


def _chains(runs: Iterator[Match]) -> list[list[Match]]:
    chains: list[list[Match]] = []
    for run in runs:
        last = chains[-1][-1] if chains else None
        if last and max(run.text - last.text, run.heard - last.heard) - last.size <= _CHAIN_SKIP:
            chains[-1].append(run)
        else:
            chains.append([run])
    return chains
