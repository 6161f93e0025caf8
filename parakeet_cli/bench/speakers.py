"""Scoring speakers against an RTTM file."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from munkres import Munkres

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
    found, true = list({pair[0] for pair in right}), list({pair[1] for pair in right})
    mapping = Munkres().compute([[scored - right[ours, theirs] for theirs in true] for ours in found]) if right else []
    return scored - sum(right[found[row], true[column]] for row, column in mapping), scored
