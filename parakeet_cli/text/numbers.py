"""Writing spoken numbers as figures, for the option `digits`.

The library finds them, and their meaning is settled here.

Numbers that follow one another are one expression, which is written whole or not at all. The words stay if there is
doubt.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from text_to_num import find_numbers

from parakeet_cli.events import Word

LANGUAGES = ("da", "de", "en", "es", "fr", "it", "nl", "pt")  # those that the library has
_SMALLEST = 3  # "one" and "two" on their own are as often pronouns or articles
_SMALLEST_ORDINAL = 10  # "a third", "second thoughts"
_PAUSE_SECONDS = 1.0  # no number has a longer one inside it
_CENTURIES = range(11, 21)
_PARTS = re.compile(r"(\W*)(.*?)(\W*)", re.DOTALL)
_MILLIONS = re.compile(r"([mb]illi[oa]|trilli|milh|bilh|mill[oó]n|mili[oa]|milj)\w*")


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# On their own, these are also other words, or mean "many": "Gib acht", "Grazie mille".
_OTHER_WORDS = _listed(
    "neuf cent cents ciento cien cento cem sei venti sette acht elf vier hundred thousand hundert tausend honderd "
    "duizend hundrede tusind mil mille zero"
)
_UNITS = _listed("uhr uur heures euro euros dollar dollars cents o'clock")  # after which any number is one
_PERCENT = {
    "da": "procent", "de": "prozent", "en": "percent|per cent", "es": "por ciento", "fr": "pour cent|pourcent",
    "it": "per cento|percento", "nl": "procent", "pt": "por cento",
}  # fmt: skip
_CURRENCIES = {"dollar": "$", "dollars": "$", "euro": "€", "euros": "€"}  # pounds may be a weight
_DECADES = _listed("twenties thirties forties fifties sixties seventies eighties nineties")
_MONTHS = _listed("january february march april may june july august september october november december")
_BEFORE_YEARS = (*_MONTHS, *_listed("in since of from until till by before after year early late between and to"))
_AFTER_PRICES = (*_CURRENCIES, *_listed("a an per each plus pounds apiece"))
_DAY_HALVES = _listed("am pm a.m p.m")


@dataclass
class _Token:
    """A word with the interface that the library wants."""

    word: Word
    lead: str
    lower: str
    tail: str
    stays: bool = False

    def text(self) -> str:
        return self.lower

    def nt_separated(self, previous: "_Token") -> bool:
        return bool(previous.tail or self.lead) or self.word.start - previous.word.end > _PAUSE_SECONDS

    def not_a_number_part(self) -> bool:
        return self.stays


class _Number(NamedTuple):
    start: int
    stop: int
    figures: str | None  # None if the words must stay
    is_certain: bool = True


class _Sentence:
    def __init__(self, words: Sequence[Word], language: str) -> None:
        self.language, self.tokens = language, []
        for word in words:
            lead, bare, tail = found.groups() if (found := _PARTS.fullmatch(word.text)) else ("", word.text, "")
            self.tokens.append(_Token(word, lead, bare.lower(), tail))
        for index, token in enumerate(self.tokens):
            if token.lower == "oh" and (self._is_number(index - 1, index) or self.before(index) == "point"):
                token.lower = "zero"
            if _MILLIONS.fullmatch(token.lower):  # "3.5 million" keeps its word, unless more of the number follows
                token.stays = not self._is_number(index + 1, index + 1)
            token.stays |= token.lower in ("hundreds", "thousands") or self.percent_words(index - 1) == 2

    def before(self, index: int) -> str:
        """Return the word before that index, unless punctuation or a pause separates them."""
        return self.tokens[index - 1].lower if self._are_joined(index) else ""

    def at(self, index: int) -> str:
        """Return the word at that index, unless punctuation or a pause separates it from the one before."""
        return self.tokens[index].lower if self._are_joined(index) else ""

    def percent_words(self, index: int) -> int:
        names = [name.split() for name in _PERCENT[self.language].split("|")]
        return next((len(name) for name in names if name == [self.at(index + n) for n in range(len(name))]), 0)

    def _are_joined(self, index: int) -> bool:
        return 0 < index < len(self.tokens) and not self.tokens[index].nt_separated(self.tokens[index - 1])

    def _is_number(self, index: int, joint: int) -> bool:
        return self._are_joined(joint) and bool(find_numbers(self.tokens[index : index + 1], self.language, 0))


def digits_in(text: str, language: str | None) -> int:
    """Count the digits of a word that is all figures, or is the name of a digit. Any other word has none."""
    if not any(map(str.isalpha, text)):
        return sum(map(str.isdigit, text))
    code = language or "en"
    if code not in LANGUAGES:
        return 0
    found = find_numbers(_Sentence([Word(text, 0, 0, 1)], code).tokens, code, 0)
    return int(any(number.value < 10 and not number.is_ordinal for number in found))


def with_digits(words: Sequence[Word], language: str | None) -> list[Word]:
    """Replace the words of each number with one word, which lasts as long as they did."""
    if language not in LANGUAGES:
        return list(words)
    sentence = _Sentence(words, language)
    written = list(words)
    later: _Number | None = None
    for number in reversed(_with_units(sentence, _expressions(sentence))):
        if number.figures and (number.is_certain or (later and _are_listed(sentence, number, later))):
            later = number
            spoken = words[number.start : number.stop]
            first = sentence.tokens[number.start]
            last = sentence.tokens[number.stop - 1]
            text = first.lead + number.figures + last.tail.removeprefix("." * number.figures.endswith("."))
            confidence = round(fmean(word.confidence for word in spoken), 3)
            written[number.start : number.stop] = [
                replace(first.word, text=text, end=last.word.end, confidence=confidence)
            ]
    return written


def _expressions(sentence: _Sentence) -> list[_Number]:
    groups: list[list[_Number]] = []
    for found in find_numbers(sentence.tokens, sentence.language, 0):
        smallest = _SMALLEST_ORDINAL if found.is_ordinal else _SMALLEST
        is_word = found.value < smallest or sentence.tokens[found.start].lower in _OTHER_WORDS
        number = _Number(found.start, found.end, found.text, found.end - found.start > 1 or not is_word)
        if groups and groups[-1][-1].stop == number.start and sentence.at(number.start):
            groups[-1].append(number)
        else:
            groups.append([number])
    numbers = [(_in_english if sentence.language == "en" else _elsewhere)(sentence, group) for group in groups]
    for index in range(len(numbers) - 1):
        if _share_a_multiplier(sentence, *numbers[index : index + 2]):
            numbers[index : index + 2] = [number._replace(figures=None) for number in numbers[index : index + 2]]
    return numbers


def _elsewhere(sentence: _Sentence, group: list[_Number]) -> _Number:
    return group[0] if len(group) == 1 else _Number(group[0].start, group[-1].stop, None)


def _in_english(sentence: _Sentence, group: list[_Number]) -> _Number:
    start = group[0].start
    stop = group[-1].stop
    parts = [number.figures or "" for number in group]
    keys = [t.lower for t in sentence.tokens[start:stop]]
    before = sentence.before(start)
    after = sentence.at(stop)
    figures = "".join(parts)
    whole = _Number(start, stop, None)
    if len(group) == 1:
        is_duration = keys[-1] == "second" and after not in ("", "of", "century") and before not in _MONTHS
        is_moment = (before, *keys[:2]) == ("at", "one", "point")  # "at one point five people left"
        if is_duration or is_moment or before == "point" or after == "point":
            return whole
        if after in _DECADES and figures.isdigit() and int(figures) in _CENTURIES:
            return _Number(start, stop + 1, f"{figures}{_DECADES.index(after) + 2}0s")
        if keys[0] in ("hundred", "thousand") and len(keys) > 1:  # not "several hundred and five"
            return _Number(start - 1, stop, figures) if before == "a" else whole
        return group[0]
    if not figures.isdigit() or "hundred" in keys or "thousand" in keys:
        return whole
    is_pair = len(parts) == 2 and len(parts[1]) == 2
    is_counting = all(int(b) == int(a) + 1 for a, b in pairwise(parts))
    if is_pair and 0 < int(parts[0]) <= 12 and int(parts[1]) < 60:
        return whole._replace(figures=":".join(parts)) if after in _DAY_HALVES else whole
    if is_pair and int(parts[0]) in _CENTURIES and (not is_counting or int(parts[0]) >= 19):
        is_year = (before in _BEFORE_YEARS or not before) and after not in _AFTER_PRICES
        return whole._replace(figures=figures) if is_year else whole
    is_spelt_out = len(keys) > 2 and all(int(part) < 10 for part in parts) and not is_counting and len(set(keys)) > 1
    return whole._replace(figures=figures) if is_spelt_out else whole


def _share_a_multiplier(sentence: _Sentence, first: _Number, second: _Number) -> bool:
    """Return True for a range like "five to ten thousand", which may begin at 5 or at 5000."""
    low = (first.figures or "").replace(",", ".")
    high = second.figures or ""
    is_near = second.start - first.stop <= 2 and not sentence.tokens[first.stop - 1].tail.strip(",")
    if not (is_near and re.fullmatch(r"[\d.]+", low) and high.isdigit()):
        return False
    has_unit = sentence.at(first.stop) in _UNITS or sentence.percent_words(first.stop)
    return not has_unit and any(int(high) % times == 0 and 0 < float(low) * times < int(high) for times in (100, 1000))


def _with_units(sentence: _Sentence, numbers: list[_Number]) -> list[_Number]:
    joined: list[_Number] = []
    for number in numbers:
        start, stop, figures, _ = number
        after = sentence.at(stop)
        is_english = sentence.language == "en"
        if not figures or not re.fullmatch(r"\d+([.,]\d+)?", figures):
            joined.append(number)
        elif count := sentence.percent_words(stop):
            joined.append(
                _Number(start, stop + count, figures + ("%" if sentence.language in "en it nl pt" else "\xa0%"))
            )
        elif is_english and after in _CURRENCIES and not sentence.at(stop + 1).startswith(("bill", "coin", "note")):
            joined.append(_Number(start, stop + 1, _CURRENCIES[after] + figures))
        elif after in ("cent", "cents") and len(figures) <= 2 and joined and _takes_cents(sentence, joined[-1], start):
            joined[-1] = _Number(joined[-1].start, stop + 1, f"{joined[-1].figures}.{figures:0>2}")
        else:
            is_counted = after in (*_UNITS, *_DAY_HALVES * is_english) or _MILLIONS.fullmatch(after)
            joined.append(number._replace(is_certain=True) if is_counted and (is_english or figures != "1") else number)
    return joined


def _takes_cents(sentence: _Sentence, amount: _Number, start: int) -> bool:
    between = [sentence.at(index) for index in range(amount.stop, start)]
    return bool(re.fullmatch(r"[$€]\d+", amount.figures or "") and sentence.at(start)) and between in ([], ["and"])


def _are_listed(sentence: _Sentence, first: _Number, second: _Number) -> bool:
    """Return True for neighbouring numbers that are counted off together, like "two or three"."""
    are_near = second.start - first.stop <= 1 and not sentence.tokens[first.stop - 1].tail.strip(",")
    counted = re.fullmatch(r"(\d+)\s?%?", second.figures or "")
    return bool(are_near and counted and first.figures == str(int(counted[1]) - 1))
