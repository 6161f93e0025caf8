"""Reading a JSON segment's words, which someone may have corrected in `words`, in `text`, or in both."""

import logging
from dataclasses import replace

from parakeet_cli.events import Word
from parakeet_cli.formats.read.json_objects import Record, records, seconds, text
from parakeet_cli.formats.write.json_formats import check_of, crc_of
from parakeet_cli.options import is_numbered
from parakeet_cli.text.words import common_runs, retyped, spread
from parakeet_cli.units import clock

_DISORDER_SECONDS = 1.0  # words that overlap by more have a mistyped time
_LONGEST_WORD_SECONDS = 5.0
_log = logging.getLogger(__name__)


def is_as_written(segment: Record, texts: list[str]) -> bool | None:
    """Return whether the texts match the segment's checksum, or None if it has none.

    Older files have only a `check`, which misses one change in 256.
    """
    if crc := (text(segment, "crc") or "").partition(":")[2]:
        return crc == crc_of(" ".join(" ".join(texts).split()))
    check = (text(segment, "check") or "").partition(":")[2]
    return check == check_of(texts) if check else None


def read_words(segment: Record, older_text: str, earliest: float, warn: bool) -> list[Word]:
    """Return the segment's words.

    Its checksums show which field was corrected, or else the document's `older_text` may.
    """

    def warn_of(message: str) -> None:
        if warn:
            _log.warning("%s, at %s: %s", segment.path, clock(words[0].start), message)

    words = _listed_words(segment)
    typed = (text(segment, "text") or "").split()
    if not words and "words" in segment and is_as_written(segment, typed) is not False:  # they were removed
        return []
    if not words:  # one that was added by hand
        start = seconds(segment, "start", earliest)
        like = Word("", 0, 0, 1.0, language=text(segment, "language"), speaker=text(segment, "speaker"))
        return spread(typed, like, start, max(seconds(segment, "end", start), start))
    listed = [word.text for word in words]
    span = (words[0].start, words[-1].end)
    if "text" in segment and typed != listed:
        is_text_old, are_words_old = is_as_written(segment, typed), is_as_written(segment, listed)
        is_unclear = is_text_old is None or (is_text_old and are_words_old)
        is_text_newer = " ".join(listed) in older_text if is_unclear else not is_text_old
        if is_text_old is False and are_words_old is False:
            warn_of('both "text" and "words" were changed, and "text" is taken; if "words" is right, remove "text"')
        elif is_unclear and not is_text_newer:
            warn_of('"text" and "words" differ, and "words" is taken; if "text" is right, remove "words"')
        words = retyped(words, typed) if is_text_newer else words
    elif (round(seconds(segment, "start", span[0]), 3), round(seconds(segment, "end", span[1]), 3)) != span:
        warn_of('the segment\'s times are not those of its words, which are taken; change the times in "words"')
    if words and segment.get("paragraph") is not None:
        words[0] = replace(words[0], paragraph=bool(segment["paragraph"]))
    check = (text(segment, "check") or "").partition(":")[2]
    return _confident_where_corrected(words, check) if check else words


def _listed_words(segment: Record) -> list[Word]:
    items = records(segment, "words", [])
    language = text(segment, "language")
    speaker = text(segment, "speaker")
    agree = len({text(item, "speaker") for item in items if "speaker" in item}) <= 1
    written = (text(segment, "crc") or text(segment, "check") or "").partition(":")[0]
    is_renamed = not written or not crc_of(speaker or "").endswith(written)  # so that either can be corrected alone
    words: list[Word] = []
    for index, item in enumerate(items):
        if "word" not in item:
            item.refuse('a word needs "word"')
        start = seconds(item, "start", words[-1].end if words else segment.get("start"))
        later = (after["start"] for after in items[index + 1 :] if isinstance(after.get("start"), int | float))
        end = seconds(item, "end") if "end" in item else max(next(later, seconds(segment, "end", start)), start)
        said = text(item, "word") or ""
        if end < start:
            item.refuse(f"the word {said!r} ends at {end}, before its start at {start}")
        if words and words[-1].end > start + _DISORDER_SECONDS:
            item.refuse(f"the word {words[-1].text!r} ends at {words[-1].end}, after {said!r} starts at {start}")
        outside = max(seconds(segment, "start", start) - start, end - seconds(segment, "end", end))
        if min(outside, end - start) > _LONGEST_WORD_SECONDS:
            item.refuse(f"the word {said!r} lasts from {start} to {end}, far outside its segment")
        confidence = item.get("confidence", 1.0)
        if not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
            item.refuse('"confidence" must be a number from 0 to 1')
        own = text(item, "speaker")
        is_number = bool(own and is_numbered(own) and crc_of(own).endswith(written))
        name = (speaker or own) if (is_renamed or is_number) and agree else (own or speaker)
        like = Word("", 0, 0, confidence, language=language, speaker=name, aligned=item.get("aligned") is not False)
        like = replace(like, original=text(item, "original"))
        parts = said.split()
        for place, part in enumerate(parts):
            times = (round(start + (end - start) * share / len(parts), 3) for share in (place, place + 1))
            words.append(replace(like, text=part, start=next(times), end=next(times)))
    return words


def _confident_where_corrected(words: list[Word], check: str) -> list[Word]:
    """Give full confidence to the words that someone has corrected."""
    if check == check_of(word.text for word in words):
        return words
    written = [check[at : at + 2] for at in range(0, len(check), 2)]
    runs = common_runs([check_of([word.text]) for word in words], written)
    kept = {first + n for first, _, size in runs for n in range(size)}
    return [word if index in kept else replace(word, confidence=1.0, original=None) for index, word in enumerate(words)]
