"""Scripts: which one a language uses, and which tokens belong to it."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from parakeet_cli.errors import (
    UsageError,
)
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.units import Floats

LATIN = "LATIN"
_OTHER_SCRIPTS = {"bg": "CYRILLIC", "ru": "CYRILLIC", "uk": "CYRILLIC", "el": "GREEK"}


def script_for(language: str, supported: Sequence[str]) -> str:
    """The script of a code such as `de` or `pt-BR`."""
    code = language.lower().replace("_", "-").partition("-")[0]
    if code not in supported:
        message = f"this model has no language {language!r}; use one of {' '.join(supported)}"
        raise UsageError(message)
    return _OTHER_SCRIPTS.get(code, LATIN)


def scripts_in(text: str) -> set[str]:
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha())
    return {name if name in _OTHER_SCRIPTS.values() else LATIN for name in names}


@cache
def script_mask(vocabulary: Vocabulary, script: str) -> Floats:
    """Added to the token scores, it rules out the letters of other scripts."""
    return np.array([-np.inf if scripts_in(text) - {script} else 0 for text in vocabulary.texts], np.float32)
