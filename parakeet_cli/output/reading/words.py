"""A record's words, as someone may have corrected them: changed, split, emptied, or added without times."""

import unicodedata
from typing import Any

from parakeet_cli.events import Word
from parakeet_cli.options import MAX_SECONDS
from parakeet_cli.output.reading.documents import Record


def seconds(record: Record, key: str, default: float | None = None) -> float:
    value = record.get(key, default)
    if not isinstance(value, int | float) or isinstance(value, bool) or not 0 <= value <= MAX_SECONDS:
        record.refuse(f'"{key}" must be a number of seconds' + (f", not {value!r:.30}" if key in record else ""))
    return value


def text(record: Record, key: str) -> str | None:
    """On one line, and without the characters that no text has."""
    value = record.get(key)
    if not isinstance(value, str | None):
        record.refuse(f'"{key}" must be text in quotes, not {value!r:.30}')
    shown = (letter for letter in " ".join((value or "").split()) if unicodedata.category(letter) not in ("Cc", "Cs"))
    return unicodedata.normalize("NFC", "".join(shown)).strip() or None


def records(record: Record, key: str, default: Any = None) -> list[Record]:
    value = record.get(key, default)
    if not isinstance(value, list) or not all(isinstance(item, Record) for item in value):
        record.refuse(f'"{key}" must be a list of objects')
    return value


def read_words(segment: Record) -> list[Word]:
    items, language, speaker = records(segment, "words"), text(segment, "language"), text(segment, "speaker")
    agree = len({text(item, "speaker") for item in items if "speaker" in item}) <= 1
    words: list[Word] = []
    for index, item in enumerate(items):
        if "word" not in item:
            item.refuse('a word needs "word"')
        start = seconds(item, "start", words[-1].end if words else segment.get("start"))
        later = (after["start"] for after in items[index + 1 :] if isinstance(after.get("start"), int | float))
        end = seconds(item, "end") if "end" in item else max(next(later, seconds(segment, "end", start)), start)
        if end < start:
            item.refuse(f"a word ends at {end}, before its start at {start}")
        confidence = item.get("confidence", 1.0)
        if not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
            item.refuse('"confidence" must be a number from 0 to 1')
        own = text(item, "speaker")
        name = (speaker or own) if agree else (own or speaker)  # so that either can be corrected alone
        parts = (text(item, "word") or "").split()
        for place, part in enumerate(parts):
            times = (round(start + (end - start) * share / len(parts), 3) for share in (place, place + 1))
            words.append(Word(part, next(times), next(times), confidence, language=language, speaker=name))
    return words
