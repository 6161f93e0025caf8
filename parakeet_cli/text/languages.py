"""Languages by code, name and alphabet, and the words that give one away."""

import re
import unicodedata
from collections.abc import Sequence

from parakeet_cli.errors import UsageError

NAMES = {
    "bg": "Bulgarian", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English", "es": "Spanish",
    "et": "Estonian", "fi": "Finnish", "fr": "French", "hr": "Croatian", "hu": "Hungarian", "it": "Italian",
    "lt": "Lithuanian", "lv": "Latvian", "mt": "Maltese", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese",
    "ro": "Romanian", "ru": "Russian", "sk": "Slovak", "sl": "Slovenian", "sv": "Swedish", "uk": "Ukrainian",
}  # fmt: skip
LATIN = "LATIN"
_OTHER_ALPHABETS = {"bg": "CYRILLIC", "ru": "CYRILLIC", "uk": "CYRILLIC", "el": "GREEK"}
# Common English words that are no words in the other 24 languages.
_ENGLISH = re.compile(
    r"\b(the|and|that|with|this|which|what|they|their|there|you|your|from|were|would|been|because|when|it's|about)\b"
)
# The encoder takes each of these for a neighbour, since no recordings of them were at hand. Their spelling tells.
_SPELLINGS = {
    "uk": re.compile(r"[іїєґ]"),
    "bg": re.compile(r"^(?!.*[ыэё]).*(ъ(?![еюя])|\b(се|са|че|ще|това|като)\b)"),
    "da": re.compile(r"[æø]|\b(og|ikke|jeg|hvor|hvad)\b"),
    "sk": re.compile(r"[ľĺŕ]|\b(sú|alebo|ktor[ýáéíú]\w*|veľmi|môže\w*|keď)\b"),
}


def language_code(language: str | None, supported: Sequence[str]) -> str | None:
    """Return the code for a code, a tag such as `pt-BR`, or an English name. `auto` gives None."""
    if language is None or (wanted := str(language).strip().casefold()) == "auto":
        return None
    by_name = {name.casefold(): code for code, name in NAMES.items()} | {"slovene": "sl"}
    code = by_name.get(wanted, re.split(r"[-_]", wanted)[0])
    if code not in supported:
        raise UsageError(f"this model has no language {language!r}; use auto or one of {' '.join(supported)}")
    return code


def alphabet_of(code: str) -> str:
    return _OTHER_ALPHABETS.get(code, LATIN)


def alphabets_in(text: str) -> set[str]:
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in set(text) if letter.isalpha())
    return {name if name in _OTHER_ALPHABETS.values() else LATIN for name in names}


def has_english(text: str) -> bool:
    return bool(_ENGLISH.search(text.lower()))


def language_from_spelling(text: str) -> str | None:
    """Detect Bulgarian, Danish, Slovak or Ukrainian from the text. Capitalised words may be foreign names."""
    common = " ".join(word for word in text.split() if not word[0].isupper())
    return next((code for code, spelling in _SPELLINGS.items() if spelling.search(common)), None)
