"""Tidying words as they come: removing disfluencies, writing numbers as digits, and renaming speakers."""

from dataclasses import replace
from typing import TypeVar

from parakeet_cli.events import Words
from parakeet_cli.options import Tidying
from parakeet_cli.text import numbers
from parakeet_cli.text.disfluencies import without_disfluencies
from parakeet_cli.text.function_words import LanguageFromText
from parakeet_cli.text.words import capitalised_after

AnyWords = TypeVar("AnyWords", bound=Words)


class Tidier:
    """Tidies the words of one recording."""

    def __init__(self, tidying: Tidying) -> None:
        self._tidying = tidying
        self._text_language = LanguageFromText()
        self._last_texts: dict[object, str] = {}  # live text comes twice, as `Words` and as segments

    def tidy(self, event: AnyWords) -> AnyWords | None:
        """Return the event with its words tidied, or None if none is left."""
        tidying, words = self._tidying, list(event.words)
        if tidying.clean or tidying.digits or tidying.digits_from:
            language = event.language or self._text_language.after(word.text for word in words)
            if tidying.clean and (words := without_disfluencies(words, language)):
                kind = type(event), event.channel
                first = capitalised_after(self._last_texts.get(kind, ""), words[0].text, language)
                words[0] = replace(words[0], text=first)
                self._last_texts[kind] = words[-1].text
            if tidying.digits or tidying.digits_from:
                words = numbers.with_digits(words, language, tidying.digits_from)
        if name := tidying.rename.get(event.speaker or "") or tidying.rename.get(str(event.channel or "")):
            words = [replace(word, speaker=name) for word in words]
        return replace(event, words=tuple(words)) if words else None
