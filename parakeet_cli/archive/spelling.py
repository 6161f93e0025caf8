"""Which spellings count as the same in a search. The page's Find has the same rules, in `page/finding.js`."""

import re
import unicodedata
from itertools import pairwise

_MARK = "-"  # stands for any punctuation in a folded text
# Letters that Unicode does not take apart. Й and ї are letters of their own, and not accented ones.
_PLAIN_LETTERS = {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "й": "й", "ї": "ї"}
_PLAIN_LETTERS["ʼ"] = _MARK  # the Ukrainian apostrophe, which Unicode counts as a letter


class _Folding(dict[int, str]):
    """A table for `str.translate` that is filled as characters turn up."""

    def __missing__(self, code: int) -> str:
        self[code] = _PLAIN_LETTERS.get(letter := chr(code).casefold()) or "".join(
            _PLAIN_LETTERS.get(part, part.casefold()) if part.isalnum() or letter in " \n" else _MARK
            for part in unicodedata.normalize("NFKD", letter)
            if not unicodedata.combining(part)
        )
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    """Take away case and accents, and turn all punctuation into hyphens. Spaces and line ends stay."""
    return text.translate(_FOLDING)


def letters_of(folded_text: str) -> bytes:
    """Leave out the spaces and marks. A text can match only if it has a phrase's letters, which is quick to test."""
    return folded_text.encode().translate(None, b" -")


def pattern_of(phrase: str) -> re.Pattern[str]:
    """Match the phrase's whole words in a folded text. A mark inside a word may be there or not, as in "e-mail"."""
    text = folded(" ".join(unicodedata.normalize("NFC", phrase).split()))
    letters = list(re.finditer(r"[^ -]", text))
    pattern = re.escape(letters[0][0]) + "(?<![^ \n-].)"
    for before, after in pairwise(letters):
        between = text[before.end() : after.start()]
        if before[0].isdigit() and after[0].isdigit():  # 1,000 is 1000, but 1.5 is not 15
            is_group = len(re.split(r"\D", text[after.start() :])[0]) % 3 == 0
            pattern += "[ -]?" if is_group else "[ -]+" if between else ""
        else:
            pattern += "[ -]+" if " " in between else "[ -]*" if between else "-?"
        pattern += re.escape(after[0])
    return re.compile(pattern + "(?![^ \n-])")
