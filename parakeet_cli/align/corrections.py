"""Finding the names and rare terms that the model had wrong, by comparing a corrected text with its transcript."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product
from string import capwords
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from parakeet_cli.align.anchors import anchors
from parakeet_cli.events import Word
from parakeet_cli.text.disfluencies import sounds_like_filler
from parakeet_cli.text.numbers import is_number
from parakeet_cli.text.terms import COMMON_NAME, MAX_WORDS, MIN_LIKENESS, bare_term, commonness, is_inflection, likeness
from parakeet_cli.text.words import ends_sentence, normalise_word

_MAX_PASSAGE_WORDS = 12  # a longer difference is a rewritten passage, and not a correction
_MIN_LETTERS = 3
_MAX_LENGTH_RATIO = 2.5  # a much longer term was not misheard, but put in by an editor, as a name for "she"
_HUM = re.compile(r"[hmu-]+", re.IGNORECASE)  # "mhm" and its other spellings


class Correction(NamedTuple):
    term: str
    misheard_as: str
    start: float
    end: float


def corrections_in(text: Sequence[str], transcribed: Sequence[Word]) -> list[Correction] | None:
    """Return each place where the text has a term that the transcript lacks, or None if the two are not a pair."""
    text = [word for word in text if normalise_word(word)]
    has_case = _words_with_case(text)
    shared = anchors(list(map(normalise_word, text)), [normalise_word(word.text) for word in transcribed])
    if 2 * len(shared) < min(len(text), len(transcribed)) - MAX_WORDS:
        return None
    opens_sentence = [True, *(ends_sentence(word, following) for word, following in pairwise(text))]
    in_mid_sentence = {bare_term(word) for word in text if word.islower()}
    corrections = []
    for own, heard in _differences(text, transcribed, shared):
        words = transcribed[heard.start : heard.stop]
        term = bare_term(" ".join(text[own.start : own.stop]))
        misheard_as = bare_term(" ".join(word.text for word in words))
        if not has_case[own.start]:
            term = capwords(term) if misheard_as != misheard_as.lower() else term.lower()
        elif opens_sentence[own.start] and term.lower() in in_mid_sentence:
            term = term.lower()
        is_first = opens_sentence[own.start] or not heard.start or ends_sentence(transcribed[heard.start - 1].text)
        if _is_worth_learning(term, misheard_as, is_first, words[0].language):
            corrections.append(Correction(term, misheard_as, words[0].start, words[-1].end))
    return corrections


def _words_with_case(text: list[str]) -> list[bool]:
    """Flag the words whose case means something. That of a heading in capitals does not, nor that of a text without."""
    has_capitals = any(word != word.lower() for word in text)
    is_upper = [False, *(word.isupper() for word in text), False]
    return [has_capitals and not (is_upper[n + 1] and (is_upper[n] or is_upper[n + 2])) for n in range(len(text))]


def _differences(
    text: Sequence[str], transcribed: Sequence[Word], shared: list[tuple[int, int]]
) -> Iterator[tuple[range, range]]:
    """Yield the smallest runs of words that stand for one another in the text and in the transcript."""
    for before, after in pairwise([(-1, -1), *shared, (len(text), len(transcribed))]):
        own, heard = range(before[0] + 1, after[0]), range(before[1] + 1, after[1])
        if own and heard and max(len(own), len(heard)) <= _MAX_PASSAGE_WORDS:
            ours, theirs = [text[n] for n in own], [transcribed[n].text for n in heard]
            for (a, b), (c, d) in pairwise(_shared_spaces(ours, theirs)):
                first, second = _most_alike(ours[a:c], theirs[b:d])
                yield own[a:c][first], heard[b:d][second]
        if after[0] < len(text) and _has_inner_capital(text[after[0]]):  # "YouTube" differs only in its case
            yield range(after[0], after[0] + 1), range(after[1], after[1] + 1)


def _shared_spaces(ours: list[str], theirs: list[str]) -> list[tuple[int, int]]:
    """Return the pairs of word boundaries that meet when the letters are aligned, with the two ends."""
    keys = [list(map(normalise_word, words)) for words in (ours, theirs)]
    spaces = [{at - 1: n for n, at in enumerate(accumulate(len(key) + 1 for key in own), 1)} for own in keys]
    blocks = Levenshtein.opcodes(" ".join(keys[0]), " ".join(keys[1])).as_matching_blocks()
    equal = ((block.a + n, block.b + n) for block in blocks for n in range(block.size))
    return [(0, 0), *((spaces[0][a], spaces[1][b]) for a, b in equal if a in spaces[0]), (len(ours), len(theirs))]


def _most_alike(ours: list[str], theirs: list[str]) -> tuple[slice, slice]:
    """Leave out the words at either end that only one side has, such as a filler."""

    def runs(words: list[str]) -> list[slice]:
        return [slice(first, stop) for first in range(len(words)) for stop in range(len(words), first, -1)]

    def fit(pair: tuple[slice, slice]) -> float:
        own, heard = "".join(ours[pair[0]]), "".join(theirs[pair[1]])
        return likeness(own, heard) * math.sqrt(len(own) + len(heard))  # or a part would win over the whole

    return max(product(runs(ours), runs(theirs)), key=fit)


def _has_inner_capital(word: str) -> bool:
    return any(first.islower() and second.isupper() for first, second in pairwise(word))


def _is_worth_learning(term: str, misheard_as: str, opens_sentence: bool, language: str | None) -> bool:
    """Return True for a name or a rare term, and False for a number or a correction of grammar or style."""
    words = term.split()
    if term == misheard_as or max(len(words), len(misheard_as.split())) > MAX_WORDS:
        return False
    if sum(map(str.isalpha, term)) < _MIN_LETTERS or term[0].isdigit() or likeness(term, misheard_as) < MIN_LIKENESS:
        return False
    if len(normalise_word(term)) > _MAX_LENGTH_RATIO * len(normalise_word(misheard_as)):
        return False
    if sounds_like_filler(term, language) or _HUM.fullmatch(term):
        return False
    if all(is_number(part, language) for part in term.replace("-", " ").split()):
        return False
    if is_inflection(term, misheard_as, language):
        return False
    has_name_capital = not opens_sentence and language != "de"  # German gives every noun a capital
    limit = COMMON_NAME if has_name_capital and term[0].isupper() else 1
    return _has_inner_capital(term) or min(commonness(word, language) for word in words) < limit
