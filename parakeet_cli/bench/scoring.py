"""Scoring words against a reference, and EOU markers against the true ends of turns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import jiwer

# A marker belongs to the end of a turn if it is decided at most this long before it, or after it. These are the two
# limits.
_EARLY_SECONDS = 0.3
_LATE_SECONDS = 3.0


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


def match_turns(turn_ends: Sequence[float], markers: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """For each turn that was marked, return the wait until its marker was decided, and the delay until it arrived."""
    unused, matched = list(markers), []
    for end in sorted(turn_ends):
        if near := [marker for marker in unused if -_EARLY_SECONDS <= marker[0] - end <= _LATE_SECONDS]:
            unused.remove(near[0])
            matched.append((max(near[0][0] - end, 0), near[0][1] - end))
    return matched


def count_cuts(turn_ends: Sequence[float], markers: Sequence[tuple[float, float]]) -> int:
    """Count the markers after which the same turn went on."""
    ends = sorted(turn_ends)
    inside = [time for time, _ in markers if ends and time < ends[-1] - _EARLY_SECONDS]
    at_ends = match_turns(ends[:-1], [(time, time) for time in inside])
    return len(inside) - len(at_ends)
