"""Writing terms as the user spells them, wherever the model's words stand for one by their spelling or their sound.

The danger is a right word replaced. So the more ordinary a word is, and the more confident the model, the better its
sound has to match.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np

from parakeet_cli.pipeline.sounds import MIN_SCORE, SoundIndex, frames_of_word, unit_rows
from parakeet_cli.pipeline.words import DecodedWord, Opening, text_of
from parakeet_cli.text.glossary import Term
from parakeet_cli.text.numbers import is_number
from parakeet_cli.text.terms import (
    COMMON_NAME,
    MAX_WORDS,
    MIN_LIKENESS,
    bare_term,
    commonness,
    in_form_of,
    is_a_word,
    is_inflection,
    likeness,
)
from parakeet_cli.text.words import capitalised, ends_sentence, normalise_word, split_punctuation
from parakeet_cli.units import Floats, Indices

# What is added to the score that a sound needs. These were chosen on the recordings that docs/benchmarks.md names.
_LIKENESSES, _SPELLING_MARGINS = (0.6, 1.0), (0.13, 0.0)  # a spelling that is new may be another name that rhymes
_CLEARLY_MORE_ALIKE = 0.15  # if a neighbour adds this much likeness, it is a part of the term
_COMMONNESS, _ORDINARY_MARGINS = (3.0, 5.0), (0.12, 0.34)  # at the higher Zipf frequency, no sound is enough
_CONFIDENCES, _MARGIN_SHARES = (0.5, 0.95), (0.4, 1.0)


class _Match(NamedTuple):
    first: int  # the words that it covers
    stop: int
    term: Term
    score: float = 1.0  # that of its sound; a spelling is certain
    is_term_itself: bool = False  # the words differ from it at most in their case and signs

    @property
    def rank(self) -> tuple[float, int, bool]:
        """Return what decides between two matches that share a word. The higher is taken."""
        return self.score, self.stop - self.first, self.is_term_itself


class Respeller:
    def __init__(self, forms: Mapping[Term, Sequence[str]], model: str | None) -> None:
        """`forms` has the ways in which the model may write each term itself. Only the sounds of `model` are used."""
        self._by_form = {_keys(form): term for term, own in forms.items() for form in own}
        self._by_misspelling = {normalise_word(text): term for term in forms for text in term.misheard_as}
        self._by_sound_alike = {normalise_word(text): term for term in forms for text in term.sounds_like}
        self._longest = max([MAX_WORDS, *map(len, self._by_form)])
        self._sounds = [(term, sound) for term in forms for sound in term.sounds if sound.model == model]
        self._index = SoundIndex([sound for _, sound in self._sounds]) if self._sounds else None

    def respelt(
        self, words: Sequence[DecodedWord], frames: Floats | None = None, times: Indices | None = None
    ) -> list[DecodedWord]:
        """Return the words with each term in its place. `times` says where the encoder's `frames` lie."""
        matches = list(self._by_spelling(words))
        if self._index and frames is not None and times is not None and len(frames):
            matches += self._by_sound(self._index, words, unit_rows(frames), times)

        chosen: list[_Match] = []
        for match in sorted(matches, key=lambda match: match.rank, reverse=True):
            if all(match.stop <= other.first or other.stop <= match.first for other in chosen):
                chosen.append(match)
        respelt = list(words)
        for match in sorted(chosen, key=lambda match: -match.first):
            respelt[match.first : match.stop] = _words_of(match, words)
        return respelt

    def _by_spelling(self, words: Sequence[DecodedWord]) -> Iterator[_Match]:
        for first, stop in _runs(words, self._longest):
            run = words[first:stop]
            written = bare_term(text_of(run))
            if term := self._by_form.get(_keys(written)) or self._by_form.get(_keys(text_of(run))):
                yield _Match(first, stop, term, is_term_itself=True)
            elif _is_unbroken(run) and (term := self._term_spelt(normalise_word(written), run)):
                yield _Match(first, stop, term)

    def _term_spelt(self, letters: str, run: Sequence[DecodedWord]) -> Term | None:
        term = self._by_misspelling.get(letters)
        return self._by_sound_alike.get(letters) or (term if term and _is_only_misspelling(run, term) else None)

    def _by_sound(
        self, index: SoundIndex, words: Sequence[DecodedWord], frames: Floats, times: Indices
    ) -> Iterator[_Match]:
        runs, stretches = [], []
        for first, stop in _runs(words, MAX_WORDS):
            stretch = frames_of_word(frames, times, words[first].start, words[stop - 1].end)
            if len(stretch) and _is_unbroken(words[first:stop]):
                runs.append((first, stop))
                stretches.append(stretch)
        for run, number, score in index.matches(stretches) if runs else ():
            (first, stop), term = runs[run], self._sounds[number][0]
            if _may_stand_for(words, first, stop, term) and score >= _score_needed(words[first:stop], term):
                yield _Match(first, stop, term, min(score, 0.999))


def _words_of(match: _Match, words: Sequence[DecodedWord]) -> list[DecodedWord]:
    """Write the term with the punctuation, the ending and the time of the words that it replaces."""
    run, term = words[match.first : match.stop], match.term
    if match.is_term_itself and _is_ordinary_word(run, term):
        return list(run)
    lead, written, tail = split_punctuation(text_of(run))
    spellings = (*term.sounds_like, *term.misheard_as)
    text = in_form_of(split_punctuation(term.text)[1], spellings, written, run[0].language)
    opens_sentence = not match.first or ends_sentence(words[match.first - 1].text)
    needs_capital = opens_sentence and written[:1].isupper() and text.split()[0].islower()
    text = capitalised(text) if needs_capital else text

    if match.is_term_itself and len(text.split()) == len(run):
        new = list(map(_with_letters_of, run, text.split()))
    else:
        new = _in_place_of(run, (lead + text + tail).split())
    opening = run[0].opening._replace(has_forced_capital=needs_capital and not match.first)
    return [new[0]._replace(opening=opening), *new[1:]]


def _with_letters_of(word: DecodedWord, text: str) -> DecodedWord:
    lead, _, tail = split_punctuation(word.text)
    return word.with_text(lead + split_punctuation(text)[1] + tail)


def _in_place_of(run: Sequence[DecodedWord], texts: Sequence[str]) -> list[DecodedWord]:
    """Share the run's time among new words, each of which records what the model had written."""
    # Several words that the tree has put there share one original.
    by_original = groupby(run, key=lambda word: word.original)
    original = " ".join(own or text_of(group) for own, group in by_original)
    whole = run[-1]._replace(confidence=fmean(word.confidence for word in run), original=original, opening=Opening())
    bounds = np.linspace(run[0].start, run[-1].end, len(texts) + 1).round().astype(int).tolist()
    return [whole._replace(text=text, start=bounds[n], end=bounds[n + 1]) for n, text in enumerate(texts)]


def _keys(text: str) -> tuple[str, ...]:
    return tuple(map(normalise_word, text.split()))


def _runs(words: Sequence[DecodedWord], longest: int) -> Iterator[tuple[int, int]]:
    for first, word in enumerate(words):
        if not word.opening.is_mid_word:
            yield from ((first, stop) for stop in range(first + 1, min(first + longest, len(words)) + 1))


def _is_unbroken(run: Sequence[DecodedWord]) -> bool:
    return not any(word.text.endswith((".", "?", "!")) for word in run[:-1])


def _commonness(run: Sequence[DecodedWord]) -> float:
    return min(commonness(split_punctuation(word.text)[1], word.language) for word in run)


def _is_in_dictionary(run: Sequence[DecodedWord]) -> bool:
    return all(is_a_word(split_punctuation(word.text)[1], word.language) for word in run)


def _is_only_misspelling(run: Sequence[DecodedWord], term: Term) -> bool:
    """Return True if a spelling that was once corrected is that same, uncommon name, or is no word at all."""
    written = bare_term(text_of(run))
    if written[:1].isupper() and term.text[:1].isupper() and written in term.misheard_as:
        return _commonness(run) < COMMON_NAME
    return not _is_in_dictionary(run)


def _is_ordinary_word(run: Sequence[DecodedWord], term: Term) -> bool:
    """Return True if a word only looks like the term, as "will" looks like "Will". One token is always common."""
    if len(run) > 1 or not run[0].text.islower():
        return False
    return run[0].token_count == 1 or bool(term.misheard_as and _commonness(run))


def _likeness(run: Sequence[DecodedWord], term: Term) -> float:
    written = bare_term(text_of(run))
    return max(likeness(written, spelling) for spelling in (term.text, *term.misheard_as))


def _may_stand_for(words: Sequence[DecodedWord], first: int, stop: int, term: Term) -> bool:
    """Rule out a number, another form of the term, and a run that has a word too many or too few."""
    run = words[first:stop]
    language, fit = run[0].language, _likeness(run, term)
    if fit < MIN_LIKENESS or all(is_number(word.text, language) or word.normalised.isdigit() for word in run):
        return False
    shorter = [run[1:], run[:-1]] if len(run) > 1 else []
    longer = [words[max(first - 1, 0) : stop], words[first : stop + 1]]
    has_word_too_many = any(_likeness(other, term) >= fit for other in shorter)
    has_word_too_few = any(_likeness(other, term) > fit + _CLEARLY_MORE_ALIKE for other in longer)
    if has_word_too_many or has_word_too_few:
        return False
    return not is_inflection(term.text, bare_term(text_of(run)), language)


def _score_needed(run: Sequence[DecodedWord], term: Term) -> float:
    margin = float(np.interp(_likeness(run, term), _LIKENESSES, _SPELLING_MARGINS))
    frequency = _commonness(run)
    if frequency or (text_of(run).islower() and _is_in_dictionary(run)):
        margin += float(np.interp(frequency, _COMMONNESS, _ORDINARY_MARGINS))
    confidence = min(word.confidence for word in run)
    return MIN_SCORE + margin * float(np.interp(confidence, _CONFIDENCES, _MARGIN_SHARES))
