"""Where the model's punctuation ends a sentence."""

import re

_STOP = re.compile(r"[.?!…][\"'»”)]*$")
# Titles, initials and dotted abbreviations, which the sentence usually outlives.
_ABBREVIATION = re.compile(r"(Mr|Mrs|Ms|Dr|Dra|Prof|St|Sr|Sra|Mme|Nr|vs|bzw|ca|[A-HJ-Z]|(\w\.)+\w)\.")


def ends_sentence(word: str) -> bool:
    return bool(_STOP.search(word)) and not _ABBREVIATION.fullmatch(word)
