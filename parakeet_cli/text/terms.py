"""Telling names and rare terms from ordinary words, and giving a term the ending that was spoken."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Indel, Prefix

from parakeet_cli.text.words import normalise_word, split_punctuation

MAX_WORDS = 4  # of a learnt term, and of what the model writes for it
MIN_LIKENESS = 0.3  # even "Siobhan" and "shivawn" share more letters; under this, another word was spoken
COMMON_NAME = 4.5  # as a Zipf frequency. "Monday" and "John" lie above it, and would be learnt in place of others
MIN_STEM_LETTERS = 3
_STEM_SHARE = 0.55  # of a word's letters
_VOWELS = "aeiouyáäéíóöúüýąęěėõůāēīūăаеиоуыьюяіїйαεηιουωάέήίόύώ"
_ENGLISH_ENDING = re.compile(r"|'?s|s'|es|e?d|ing")
_ENDING = re.compile(rf"|'?s|n|[{_VOWELS}]\w{{0,2}}")
_POSSESSIVE = re.compile(r"['’]s?$", re.IGNORECASE)
_ELISION = re.compile(r"^(?:[cdjlmnst]|qu|dell|all|dall|nell|sull)['’](?=\w)")  # as in "l'", but not "O'" or "D'"
_WITH_CASES = ("bg", "cs", "el", "et", "fi", "hr", "hu", "lt", "lv", "pl", "ro", "ru", "sk", "sl", "uk")  # of names
_CASE_ENDING = re.compile(rf"(?:[{_VOWELS}]{{1,2}}(?:[mмхsς]|ch|wi|vi|ми|mi)?|ów|ов|n|ssa|sta|lla|lle|nak|nek)$")
_FREQUENCY_LISTS = {"hr": "sh"}
_WITHOUT_LISTS = ("et", "mt")


def commonness(word: str, language: str | None) -> float:
    """Return the word's Zipf frequency: 3 is once in a million words, and 6 once in a thousand. Rarer words give 0."""
    return _frequency(word, language, "small")


def is_a_word(word: str, language: str | None) -> bool:
    """Return True if the word is known at all. This needs a list that is ten times as long."""
    return _frequency(word, language, "best") > 0


def _frequency(word: str, language: str | None, wordlist: str) -> float:
    from wordfreq import zipf_frequency

    if language in _WITHOUT_LISTS:  # there, a word without a capital counts as common
        return 5.0 if word.islower() else 0.0
    code = language or "en"
    return float(zipf_frequency(bare_term(word), _FREQUENCY_LISTS.get(code, code), wordlist))


def bare_term(text: str) -> str:
    """Remove the punctuation around a term, an elided article before it, and a possessive after it."""
    return _ELISION.sub("", _POSSESSIVE.sub("", split_punctuation(text)[1]))


def likeness(first: str, second: str) -> float:
    """Return the share of their letters that two spellings have in common."""
    return Indel.normalized_similarity(normalise_word(first), normalise_word(second))


def is_another_form(listed: str, own: str, english: bool) -> bool:
    """Return True if the two differ only in their words' endings, as a case or a plural does."""
    pairs = [(a, b) for a, b in zip(listed.lower().split(), own.lower().split(), strict=False) if a != b]
    ending = _ENGLISH_ENDING if english and listed.isascii() else _ENDING
    for pair in pairs:
        if len({(len(word), word[-1]) for word in pair}) == 1:  # they differ inside
            return False
        stem = Prefix.similarity(*pair)
        cuts = (cut for cut in (stem, stem - 1) if cut >= MIN_STEM_LETTERS)
        if not any(all(ending.fullmatch(word[cut:]) for word in pair) for cut in cuts):
            return False
    return bool(pairs)


def is_inflection(term: str, written: str, language: str | None) -> bool:
    """Return True if the written words may be right, as another form of the term's.

    Endings are too many to list, so a common word that has the term's stem counts too, unless the term is a name.
    """
    if normalise_word(term) == normalise_word(written) or len(term.split()) != len(written.split()):
        return False
    stem = Prefix.similarity(term.lower(), written.lower())
    has_stem = stem >= _STEM_SHARE * max(len(term), len(written)) and (term.islower() or language == "de")
    return is_another_form(term, written, language in (None, "en")) or (has_stem and commonness(written, language) > 0)


def in_form_of(term: str, spellings: Sequence[str], written: str, language: str | None) -> str:
    """Give the term the ending and the elided article of what the model has written in its place.

    `spellings` are those that stand for the plain term, so whatever they end with is no ending.
    """
    elision = written.removesuffix(_ELISION.sub("", written))
    if possessive := _POSSESSIVE.search(written):
        is_part_of_term = any(_POSSESSIVE.search(spelling) for spelling in (term, *spellings))
        return elision + term + ("" if is_part_of_term else possessive[0])
    if normalise_word(bare_term(written)) in map(normalise_word, (term, *spellings)):
        return elision + term
    if language in _WITH_CASES:
        ending = _case_ending(written)
        if all(ending != _case_ending(spelling) for spelling in (term, *spellings)):
            return term.removesuffix(_case_ending(term)) + ending
    elif written.endswith("s") and not any(re.search("([sxzß]|[cs]e)$", own.lower()) for own in (term, *spellings)):
        return elision + term + "s"
    return elision + term


def _case_ending(word: str) -> str:
    found = _CASE_ENDING.search(word.split()[-1].lower(), MIN_STEM_LETTERS)
    return found[0] if found else ""
