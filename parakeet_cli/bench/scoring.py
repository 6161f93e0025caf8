"""Scoring words against a reference, and EOU markers against the true ends of turns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import jiwer

_LABEL_SECONDS = 0.3  # the labelled end of a turn may come this long before its last word
_MARKER_SECONDS = 3.0  # a marker that is further from the end of a turn does not belong to it


class Marker(NamedTuple):
    """An EOU marker's times, in seconds."""

    decided: float  # on the audio's clock
    arrived: float  # which includes the time to decode


@dataclass(frozen=True)
class Errors:
    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    longest_lost_run: int = 0

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(
            self.words + other.words,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
            max(self.longest_lost_run, other.longest_lost_run),
        )

    @property
    def wer(self) -> float:
        """Return the word error rate in percent. Against an empty reference, each inserted word counts as 100."""
        return 100 * (self.substitutions + self.deletions + self.insertions) / max(self.words, 1)


@cache
def normaliser(english: bool) -> Callable[[str], str]:
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    normalise: Callable[[str], str] = EnglishTextNormalizer() if english else BasicTextNormalizer()
    return normalise


def score(reference: str, text: str, language: str | None = None) -> Errors:
    normalise = normaliser((language or "en").lower().startswith(("en", "auto")))
    said = normalise(reference).split()
    written = normalise(text).split()
    if not said:
        return Errors(insertions=len(written))
    result = jiwer.process_words(" ".join(said), " ".join(written))
    lost = [part.ref_end_idx - part.ref_start_idx for part in result.alignments[0] if part.type == "delete"]
    return Errors(len(said), result.substitutions, result.deletions, result.insertions, max(lost, default=0))


def without_cuts(turn_ends: Sequence[float], word_starts: Sequence[float], markers: Sequence[Marker]) -> list[Marker]:
    """Leave out the markers that cut a speaker off: those that lie between two words of one turn."""
    kept = []
    for marker in markers:
        before = max((start for start in word_starts if start < marker.decided), default=-math.inf)
        after = min((start for start in word_starts if start >= marker.decided), default=math.inf)
        if after == math.inf or not turn_ends or any(before - _LABEL_SECONDS <= end <= after for end in turn_ends):
            kept.append(marker)
    return kept


def match_turns(turn_ends: Sequence[float], markers: Sequence[Marker]) -> list[tuple[float, float]]:
    """For each turn that was marked, return the wait until its marker was decided, and the delay until it arrived."""
    unused, matched = list(markers), []
    for end in sorted(turn_ends):
        nearest = min(unused, key=lambda marker: abs(marker.decided - end), default=None)
        if nearest and abs(nearest.decided - end) <= _MARKER_SECONDS:
            unused.remove(nearest)
            matched.append((max(nearest.decided - end, 0), max(nearest.arrived - end, 0)))
    return matched
