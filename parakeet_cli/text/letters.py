"""Restoring the letters that the model's vocabulary lacks.

They were missing from its training texts too, so it skips them or writes its unknown token: "poziia" for "poziția".
The lists in `data/`, which `scripts/list_lost_letters.py` makes, have the words that can be told without those letters.
"""

import re
from collections.abc import Container
from functools import cache
from importlib.resources import files

from parakeet_cli.text.languages import alphabets_in

UNKNOWN_SIGN = "\ufffd"  # is written for the unknown token, so that it never vanishes

# The model has the Romanian letters with a comma below. It skips them where its texts had the forms with a cedilla.
_MISSING = {"el": "ς", "ro": "ş", "ru": "ё"}  # a vocabulary that has this letter needs no help with that language
LOST_LETTERS = {"el": "ςϋΐΰ", "ro": "șț", "ru": "ё"}

_LETTERS = re.compile(rf"(?:[^\W\d]|{UNKNOWN_SIGN})+")
_RUSSIAN_UNKNOWN = re.compile(rf"{UNKNOWN_SIGN}(?=[а-я]+$)")  # before the small letters of a word, it can only be ё
_CLITIC_LETTERS = 2  # a part of a hyphenated word that is this short is a pronoun, as in the Romanian "i-a"
_ROMANIAN_CLITICS = re.compile(r"(se|le|s-\w+|l-\w+|le-\w+)\W*")  # before these, "i" is a pronoun and not "și"
_GREEK_NOMINATIVE_ARTICLES = ("ο", "ένας")  # the noun or adjective after one has a sigma, unless it is a foreign name
_GREEK_ADVERBS = ("πιο", "τόσο", "λιγότερο", "περισσότερο")


def restore_letters(text: str, language: str | None, before: str, after: str, writable: Container[str]) -> str:
    """Return a word with its lost letters, given its neighbours and the letters that the model can write."""
    code = "el" if "GREEK" in alphabets_in(text) else language
    if code not in _MISSING or _MISSING[code] in writable:
        return text
    if code == "ro" and text == "i" and _ROMANIAN_CLITICS.fullmatch(after):
        return text

    def restore_part(part: re.Match[str]) -> str:
        is_clitic = len(part[0]) <= _CLITIC_LETTERS and len(_LETTERS.findall(text)) > 1
        return part[0] if is_clitic else _restored(part[0], code, before)

    return _LETTERS.sub(restore_part, text)


def without_lost_letters(word: str, language: str) -> str:
    return "".join(letter for letter in word if letter not in LOST_LETTERS[language] + UNKNOWN_SIGN)


def _restored(word: str, language: str, before: str) -> str:
    whole = _whole_words(language).get(word.lower().replace(UNKNOWN_SIGN, ""))
    if whole and word.islower():
        word = whole
    elif whole and word.istitle() and word[0].lower() == whole[0]:  # a lost capital would have left a small letter
        word = whole.capitalize()
    if language == "el" and before.lower() in _GREEK_NOMINATIVE_ARTICLES and _may_be_greek_subject(word):
        return word + "ς"
    if language == "ru":
        opens_sentence = word.startswith(UNKNOWN_SIGN) and before[-1:] in ("", ".", "?", "!")
        return _RUSSIAN_UNKNOWN.sub("Ё" if opens_sentence else "ё", word)
    return word


def _may_be_greek_subject(word: str) -> bool:
    return word.islower() and word[-1] in "οόηήαά" and word not in _GREEK_ADVERBS


@cache
def _whole_words(language: str) -> dict[str, str]:
    lines = (files(__package__) / "data" / f"{language}.txt").read_text("utf-8").splitlines()
    return {without_lost_letters(word, language): word for word in lines if not word.startswith("#")}
