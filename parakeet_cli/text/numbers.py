"""`digits`: spoken numbers as figures. The library finds them; years, millions and doubtful cases are settled here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from text_to_num import find_numbers

from parakeet_cli.events import Word

LANGUAGES = ("da", "de", "en", "es", "fr", "it", "nl", "pt")  # those that the library has
_SMALLEST = 3  # "one" and "two" on their own are as often pronouns or articles
_SMALLEST_ORDINAL = 10  # "a third", "second thoughts"
_OTHER_WORDS = ("neuf", "cent", "ciento", "cien", "cento", "sei", "hundred", "thousand")  # if alone
_NEAR_WORDS = 1  # between a doubtful number and a sure one: "two or three"
_PAUSE_SECONDS = 1.0  # no number has a longer one inside it
_CENTURIES = range(11, 21)
_DECADES = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")
_PARTS = re.compile(r"(\W*)(.*?)(\W*)", re.DOTALL)
_MILLIONS = re.compile(r"([mb]illi[oa]|trilli|milh|bilh|mill[oó]n|mili[oa]|milj)\w*")


@dataclass
class _Token:
    """A word as the library wants it."""

    word: Word
    lead: str
    key: str
    tail: str
    stays: bool = False

    def text(self) -> str:
        return self.key

    def nt_separated(self, previous: "_Token") -> bool:
        return bool(previous.tail or self.lead) or self.word.start - previous.word.end > _PAUSE_SECONDS

    def not_a_number_part(self) -> bool:
        return self.stays


class _Number(NamedTuple):
    start: int
    stop: int
    figures: str
    is_sure: bool = True


def with_digits(words: Sequence[Word], language: str | None) -> list[Word]:
    """A number becomes one word, from the start of its first to the end of its last."""
    if language not in LANGUAGES:
        return list(words)
    tokens, written = _tokens(words, language), list(words)
    numbers = _numbers(tokens, language)
    later: _Number | None = None
    for number in reversed(numbers):
        if number.is_sure or (later and _are_listed(tokens, number, later)):
            later = number
            first, last, spoken = tokens[number.start], tokens[number.stop - 1], words[number.start : number.stop]
            text = first.lead + number.figures + last.tail.removeprefix("." * number.figures.endswith("."))
            confidence = round(fmean(word.confidence for word in spoken), 3)
            written[number.start : number.stop] = [
                replace(first.word, text=text, end=last.word.end, confidence=confidence)
            ]
    return written


def _tokens(words: Sequence[Word], language: str) -> list[_Token]:
    parts = [found for word in words if (found := _PARTS.fullmatch(word.text))]
    tokens = [_Token(word, found[1], found[2].lower(), found[3]) for word, found in zip(words, parts, strict=True)]
    for index, token in enumerate(tokens):
        before, after = tokens[max(index - 1, 0) : index], tokens[index + 1 : index + 2]
        if token.key == "oh" and before and not token.nt_separated(before[0]) and find_numbers(before, language, 0):
            token.key = "zero"
        if _MILLIONS.fullmatch(token.key):  # "3.5 million" keeps its word, unless more of the number follows
            token.stays = bool(token.tail) or not find_numbers(after, language, 0)
        token.stays |= token.key in ("hundreds", "thousands")
    return tokens


def _numbers(tokens: list[_Token], language: str) -> list[_Number]:
    numbers: list[_Number] = []
    for found in find_numbers(tokens, language, 0):
        first, after = tokens[found.start], tokens[found.end : found.end + 1]
        following = after[0].key if after and not after[0].nt_separated(tokens[found.end - 1]) else ""
        smallest = _SMALLEST_ORDINAL if found.is_ordinal else _SMALLEST
        is_doubtful = found.end - found.start == 1 and (found.value < smallest or first.key in _OTHER_WORDS)
        number = _Number(found.start, found.end, found.text, not is_doubtful or bool(_MILLIONS.fullmatch(following)))
        if language != "en":
            numbers.append(
                number._replace(is_sure=number.is_sure and (found.value != 1 or found.end - found.start > 1))
            )
        elif numbers and _is_year(tokens, numbers[-1], number):
            numbers[-1] = _Number(numbers[-1].start, number.stop, numbers[-1].figures + number.figures)
        elif following in _DECADES and found.value in _CENTURIES:
            numbers.append(_Number(found.start, found.end + 1, f"{found.text}{_DECADES.index(following) + 2}0s"))
        elif first.key in ("hundred", "thousand") and found.start and tokens[found.start - 1].key == "a":
            numbers.append(_Number(found.start - 1, found.end, found.text))
        else:
            numbers.append(number)
    return numbers


def _are_listed(tokens: Sequence[_Token], first: _Number, second: _Number) -> bool:
    """Whether they are counted off together, as neighbours in value and in place."""
    are_near = second.start - first.stop <= _NEAR_WORDS and not tokens[first.stop - 1].tail.strip(",")
    return are_near and first.figures.isdigit() and second.figures == str(int(first.figures) + 1)


def _is_year(tokens: Sequence[_Token], first: _Number, second: _Number) -> bool:
    """English says a year as two numbers: "eighteen sixty seven", "nineteen oh five"."""
    is_adjacent = first.stop == second.start and not tokens[second.start].nt_separated(tokens[first.stop - 1])
    if not (is_adjacent and first.figures.isdigit() and re.fullmatch(r"\d\d", second.figures)):
        return False
    is_counting = int(second.figures) == int(first.figures) + 1 and first.figures not in ("19", "20")
    is_time = int(first.figures) < 13 and int(second.figures) < 60
    return int(first.figures) in _CENTURIES and not is_counting and not is_time
