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

# A number that begins with a multiplier may be multiplied by what stands before it: "a few hundred", "20 mil".
_MULTIPLIER = re.compile(r"hundred|thousand|hundert|tausend|honderd|duizend|tusind|cent|cien|cem|mil")
_QUANTIFIERS = _listed(
    "few several couple some many half quarter odd dozen of paar mehrere einige viele halb halbe quelques plusieurs "
    "demi varios varias unos unas medio qualche alcuni mezzo enkele alguns vários meio flere nogle par halv"
)
_AND_A_HALF = re.compile(
    r"and (a|one|three) (half|quarter|third)|y medi|et demi|e mezz|e mei|einhalb|en een half|og en halv"
)
_FRACTIONS = re.compile(
    r"hal(f|ves)|quarters?|thirds?|\w+ths|(hundred|thousand|million)th|\w+tel|\w+ièmes|tiers|quarts?|\w+ésim[oa]s|"
    r"\w+esimi|terci?[oç]s?|terzi|cuartos|quartos|quarti"
)
# These make one phrase of two numbers, which then has one style.
_LINKS = {
    "da": "til|eller|ud af", "de": "bis|oder|von", "en": "to|or|out of|through", "es": "a|o|hasta",
    "fr": "à|ou|sur", "it": "a|o|su", "nl": "tot|of|op de", "pt": "a|ou|até",
}  # fmt: skip
_BEFORE_THE_PRONOUN_ONE = _listed("no the this that which each every any some")

_ENGLISH_NAMES = _listed(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_ENGLISH_TENS = _listed("twenty thirty forty fifty sixty seventy eighty ninety")


@dataclass
class _Token:
    """A word with the interface that the library wants."""

    word: Word
    lead: str
    lower: str
    tail: str
    stays: bool = False

    @property
    def has_figures(self) -> bool:
        return self.lower[:1].isdigit()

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


def is_number(text: str, language: str | None) -> bool:
    """Return True for a word that ends in a figure, or is the name of a number."""
    if text[-1:].isdigit():
        return True
    code = language or "en"
    return bool(text and code in LANGUAGES and find_numbers(_Sentence([Word(text, 0, 0, 1)], code).tokens, code, 0))


def with_digits(words: Sequence[Word], language: str | None, spell_under: int | None = None) -> list[Word]:
    """Replace the words of each number with one word, which lasts as long as they did.

    Plain numbers under `spell_under` stay words. In English, those that the model wrote as figures become words too.
    """
    if language not in LANGUAGES:
        return list(words)
    sentence = _Sentence(words, language)
    numbers = _with_units(sentence, _expressions(sentence, spell_under or _SMALLEST))
    numbers = sorted(numbers + _in_figures_already(sentence, spell_under or 0), key=lambda number: number.start)
    written = list(words)
    for phrase in reversed(_phrases(sentence, numbers)):
        in_figures = all(number.figures for number in phrase) and any(number.is_certain for number in phrase)
        for number in reversed(phrase):
            first = sentence.tokens[number.start]
            if first.has_figures and not any(number.is_certain for number in phrase):
                written[number.start] = _spelt_out(sentence, number.start)
            elif in_figures and not first.has_figures:
                written[number.start : number.stop] = [_as_one_word(sentence, number)]
    return written


def _as_one_word(sentence: _Sentence, number: _Number) -> Word:
    tokens, figures = sentence.tokens[number.start : number.stop], number.figures or ""
    text = tokens[0].lead + figures + tokens[-1].tail.removeprefix("." * figures.endswith("."))
    confidence = round(fmean(token.word.confidence for token in tokens), 3)
    return replace(tokens[0].word, text=text, end=tokens[-1].word.end, confidence=confidence)


def _spelt_out(sentence: _Sentence, index: int) -> Word:
    token = sentence.tokens[index]
    tens, units = divmod(int(token.lower), 10)
    if tens < 2:
        name = _ENGLISH_NAMES[10 * tens + units]
    else:
        name = _ENGLISH_TENS[tens - 2] + (f"-{_ENGLISH_NAMES[units]}" if units else "")
    opens_sentence = not index or sentence.tokens[index - 1].tail.endswith((".", "?", "!"))
    return replace(token.word, text=token.lead + (name.capitalize() if opens_sentence else name) + token.tail)


def _in_figures_already(sentence: _Sentence, spell_under: int) -> list[_Number]:
    """List the numbers that the model wrote as figures. Those that could be spelt out are not certain."""
    numbers = []
    for index, token in enumerate(sentence.tokens):
        if token.has_figures:
            is_plain = re.fullmatch(r"0|[1-9]\d?", token.lower) and token.word.text.rstrip(",.?!;") == token.lower
            is_small = is_plain and sentence.language == "en" and int(token.lower) < spell_under
            has_unit = sentence.at(index + 1) in (*_UNITS, *_DAY_HALVES, "percent") or sentence.before(index) in _MONTHS
            numbers.append(_Number(index, index + 1, token.lower, is_certain=not is_small or has_unit))
    return numbers


def _phrases(sentence: _Sentence, numbers: list[_Number]) -> list[list[_Number]]:
    """Group the numbers that belong together, like those of "one to ten" and "two out of ten"."""
    phrases: list[list[_Number]] = []
    for number in numbers:
        if phrases and _are_linked(sentence, phrases[-1][-1], number):
            phrases[-1].append(number)
        else:
            phrases.append([number])
    return phrases


def _are_linked(sentence: _Sentence, first: _Number, second: _Number) -> bool:
    link = " ".join(token.lower for token in sentence.tokens[first.stop : second.start])
    before = sentence.before(first.start)
    is_pronoun = first.figures == "1" and before in _BEFORE_THE_PRONOUN_ONE
    is_article = second.figures == "1" and sentence.language != "en"  # "trois à une table"
    if is_pronoun or is_article or sentence.tokens[first.stop - 1].tail.strip(","):
        return False
    if not link:  # "two, three days"
        return bool(first.figures and first.figures.isdigit() and second.figures == str(int(first.figures) + 1))
    return link in _LINKS[sentence.language].split("|") or (before, link) == ("between", "and")


def _expressions(sentence: _Sentence, smallest_cardinal: int) -> list[_Number]:
    groups: list[list[_Number]] = []
    for found in find_numbers(sentence.tokens, sentence.language, 0):
        smallest = max(_SMALLEST_ORDINAL * found.is_ordinal, smallest_cardinal)
        is_small = found.value < smallest and found.value.is_integer()
        is_other_word = found.end - found.start == 1 and sentence.tokens[found.start].lower in _OTHER_WORDS
        number = _Number(found.start, found.end, found.text, is_certain=not is_small and not is_other_word)
        if groups and groups[-1][-1].stop == number.start and sentence.at(number.start):
            groups[-1].append(number)
        else:
            groups.append([number])
    numbers = [(_in_english if sentence.language == "en" else _elsewhere)(sentence, group) for group in groups]
    for index in range(len(numbers) - 1):
        if _share_a_multiplier(sentence, *numbers[index : index + 2]):
            numbers[index : index + 2] = [number._replace(figures=None) for number in numbers[index : index + 2]]
    return [number._replace(figures=None) if _is_part_of_more(sentence, number) else number for number in numbers]


def _is_part_of_more(sentence: _Sentence, number: _Number) -> bool:
    """Return True if the words around a number change its value, so that figures would say something else."""
    keys = [token.lower for token in sentence.tokens[number.start : number.stop]]
    before = sentence.before(number.start)
    after = [sentence.at(index) for index in range(number.stop, number.stop + 3)]
    if before[-1:].isdigit() or after[0][:1].isdigit():
        return True
    if _MULTIPLIER.match(keys[keys[0] == "a"]):
        is_bare = keys[0] != "a" and re.fullmatch(r"10+", number.figures or "")
        if is_bare or before in _QUANTIFIERS:
            return True
    is_fraction = _FRACTIONS.fullmatch(after[0]) or _FRACTIONS.fullmatch(keys[-1].rpartition("-")[2])
    is_a_share = keys[-1].endswith("th") and (before == "a" or keys[0].startswith("one"))  # "a tenth"
    has_a_half = _AND_A_HALF.match(" ".join(after)) or _AND_A_HALF.match(_words_from(sentence, number.start - 1))
    has_cents = before in _UNITS and before not in ("uhr", "uur", "heures") and after[0] not in ("cent", "cents")
    goes_on = after[0] in _CURRENCIES and is_number(after[1], sentence.language) and after[2] not in ("cent", "cents")
    return bool(is_fraction or is_a_share or has_a_half or has_cents or goes_on)  # the last two: "five dollars fifty"


def _words_from(sentence: _Sentence, start: int) -> str:
    return " ".join(token.lower for token in sentence.tokens[max(start, 0) : start + 3])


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
        if keys[0] in ("hundred", "thousand"):  # not "several hundred and five"
            return _Number(start - 1, stop, figures, is_certain=len(keys) > 1) if before == "a" else whole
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
        elif is_english and after in _CURRENCIES and _takes_a_sign(sentence, number, joined):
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


def _takes_a_sign(sentence: _Sentence, amount: _Number, earlier: list[_Number]) -> bool:
    """Return False for "five dollar bills", and for "two to three dollars", whose unit belongs to both numbers."""
    shares_unit = earlier and (earlier[-1].figures or "0")[0].isdigit() and _are_linked(sentence, earlier[-1], amount)
    return not shares_unit and not sentence.at(amount.stop + 1).startswith(("bill", "coin", "note"))
