"""Scoring speakers against an RTTM file."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from parakeet_cli.errors import InputError
from parakeet_cli.events import Word
from parakeet_cli.system.textfile import read_lines

_RTTM_MB = 50
_COLLAR_SECONDS = 0.25  # the usual allowance for rough times


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


def read_rttm(path: Path, recording: str) -> tuple[Turn, ...]:
    """Read the turns of one recording. The file may cover several."""
    turns: dict[str, list[Turn]] = {}
    for number, fields in enumerate(map(str.split, read_lines(path, _RTTM_MB)), 1):
        try:
            if fields[:1] == ["SPEAKER"]:
                start, seconds = float(fields[3]), float(fields[4])
                if not 0 <= start <= start + seconds < np.inf:
                    raise ValueError
                turns.setdefault(fields[1], []).append(Turn(start, start + seconds, fields[7]))
        except (ValueError, IndexError):
            raise InputError(f"{path} line {number} is not RTTM; it needs a start, a duration and a speaker") from None
    if len(turns) != 1 and recording not in turns:
        raise InputError(f"{path} has no SPEAKER lines for {recording}; check the file")
    return tuple(turns.get(recording) or next(iter(turns.values())))


def ends_of(turns: Sequence[Turn]) -> tuple[float, ...]:
    """Return the times at which one speaker hands over to another, or the last one stops."""
    runs = groupby(sorted(turns), key=lambda turn: turn.speaker)
    return tuple(max(turn.end for turn in run) for _, run in runs)


def score_speakers(words: Sequence[Word], turns: Sequence[Turn]) -> tuple[int, int]:
    """Return how many words have the wrong speaker under the best one-to-one mapping, and how many were scored.

    Anyone who speaks at a word's middle is right. A word far from every turn has no true speaker, and is left out.
    """
    starts = np.array([turn.start for turn in turns])
    ends = np.array([turn.end for turn in turns])
    right: Counter[tuple[str | None, str]] = Counter()
    scored = 0
    for word in words:
        middle = (word.start + word.end) / 2
        distances = np.maximum(np.maximum(starts - middle, middle - ends), 0)
        if distances.min() <= _COLLAR_SECONDS:
            scored += 1
            nearest = np.flatnonzero(distances == distances.min()).tolist()
            right.update({(word.speaker, turns[index].speaker) for index in nearest})
    found, true = {pair[0] for pair in right}, {pair[1] for pair in right}
    return scored - best_assignment([[right[ours, theirs] for theirs in true] for ours in found]), scored


def best_assignment(gains: list[list[int]]) -> int:
    """Return the largest sum that takes at most one gain from each row and from each column.

    Rows are added one at a time. Each takes the best chain of moves that ends in a free column, found by Bellman-Ford.
    """
    width = max([len(gains), *map(len, gains)])
    table = [row + [0] * (width - len(row)) for row in gains]
    row_in: dict[int, int] = {}  # by column
    for new_row, own_gains in enumerate(table):
        chain_gains, came_from = list(own_gains), dict[int, int]()
        for _ in row_in:
            for (column, row), target in product(row_in.items(), range(width)):
                gain = chain_gains[column] - table[row][column] + table[row][target]
                if gain > chain_gains[target]:
                    chain_gains[target], came_from[target] = gain, column
        column = max((free for free in range(width) if free not in row_in), key=chain_gains.__getitem__)
        while column in came_from:
            row_in[column] = row_in[came_from[column]]
            column = came_from[column]
        row_in[column] = new_row
    return sum(table[row][column] for column, row in row_in.items())
