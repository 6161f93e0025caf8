"""One text from two hypotheses of the same audio."""

from difflib import SequenceMatcher

from parakeet_cli.pipeline.decoding.words import DecodedWord
from parakeet_cli.pipeline.repair.credibility import FEW_WORDS, is_credible

_SAME_WORD_FRAMES = 4
_EVEN_ODDS = 0.8  # a word counts for its hypothesis from this confidence: the model overrates itself


def merged(first: list[DecodedWord], second: list[DecodedWord]) -> list[DecodedWord]:
    """Between the words that they agree on, the surer of the two."""
    words: list[DecodedWord] = []
    i = j = 0
    for a, b in _agreements(first, second):
        words += [*_surer(first[i:a], second[j:b]), first[a]]
        i, j = a + 1, b + 1
    return [*words, *_surer(first[i:], second[j:])]


def _surer(first: list[DecodedWord], second: list[DecodedWord]) -> list[DecodedWord]:
    """The model drops whole phrases, so the second's silence does not outvote a credible one."""
    if not second and len(first) > FEW_WORDS and is_credible(first, speech=True):
        return first
    return max(first, second, key=_sureness)


def _agreements(first: list[DecodedWord], second: list[DecodedWord]) -> list[tuple[int, int]]:
    matcher = SequenceMatcher(None, [word.key for word in first], [word.key for word in second], autojunk=False)
    pairs = ((a + n, b + n) for a, b, size in matcher.get_matching_blocks() for n in range(size))
    return [(a, b) for a, b in pairs if abs(first[a].start - second[b].start) <= _SAME_WORD_FRAMES]


def _sureness(words: list[DecodedWord]) -> float:
    return sum(word.confidence - _EVEN_ODDS for word in words)
