"""Where the model's punctuation ends a sentence."""

import re

import sentencex

from parakeet_cli.text.languages import scripts_in

_CLOSERS = "\"'»”)"
_ORDINAL_LANGUAGES = ("cs", "da", "de", "et", "fi", "hr", "hu", "lv", "pl", "sk", "sl")  # which write "3." for "third"
_ORDINAL = re.compile(r"\d{1,2}\.")
_INITIALS = re.compile(r"[^\W\d]\.|(\w{1,2}\.){2,}")
_TITLE = re.compile(r"(Mr|Mrs|Ms|Dr|Dra|Prof|St|Sr|Sra|Mme|Nr|vs|bzw|ca)\.")  # in any language, or if it is not known


def ends_sentence(word: str, following: str | None = None, language: str | None = None) -> bool:
    """Without the `following` word, only an end that is certain counts."""
    bare, opening = word.rstrip(_CLOSERS), (following or "").lstrip("\"'«“(¿¡")
    is_greek_question = bare.endswith((";", "\u037e")) and (language == "el" or "GREEK" in scripts_in(bare))
    if not (bare.endswith((".", "?", "!", "…")) or is_greek_question) or opening[:1].islower():
        return False
    if not bare.endswith(".") or bare != word:
        return True
    if _TITLE.fullmatch(word):
        return False
    is_ordinal = language in _ORDINAL_LANGUAGES and _ORDINAL.fullmatch(word)
    is_abbreviation = len(sentencex.segment(language or "en", f"Name name {word} Name name")) == 1
    if word != "I." and (is_ordinal or is_abbreviation or _INITIALS.fullmatch(word)):
        return opens_sentences(opening, language or "en")  # and so is no name or noun that belongs to this word
    return True


def opens_sentences(word: str, language: str) -> bool:
    from stopwordsiso import stopwords

    return not _INITIALS.fullmatch(word) and word.rstrip(",.?!").casefold() in stopwords(language)
