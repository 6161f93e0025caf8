"""The final sigma, for a model that cannot write it."""

from functools import cache
from importlib.resources import files

from parakeet_cli.text.words import parts_of

FINAL_SIGMA = "ς"
_NOMINATIVE_ARTICLES = ("ο", "ένας")  # the masculine noun or adjective after one has it, unless it is a foreign name
_ADVERBS = ("πιο", "τόσο", "λιγότερο", "περισσότερο")


def with_final_sigma(text: str, before: str) -> str:
    """The word with one, if that is its usual form, or the word before calls for it."""
    lead, bare, tail = parts_of(text)
    if not "ά" <= bare[-1:] <= "ώ":  # a small Greek letter
        return text
    is_subject = before.lower() in _NOMINATIVE_ARTICLES and bare.islower() and bare[-1] in "οόηήαά"
    has_one = (is_subject and bare not in _ADVERBS) or bare.casefold() in _stems()
    return lead + bare + FINAL_SIGMA * has_one + tail


@cache
def _stems() -> frozenset[str]:
    return frozenset((files(__package__) / "final_sigmas.txt").read_text("utf-8").splitlines())
