"""A segment's words, as someone may have corrected them: in `words`, in `text`, or in both."""

import logging
from dataclasses import replace

from parakeet_cli.events import Word
from parakeet_cli.formats.read.documents import Record, records, seconds, text
from parakeet_cli.formats.write.records import check_of, crc_of
from parakeet_cli.options import is_numbered
from parakeet_cli.text.words import common_runs, retyped, spread
from parakeet_cli.units import clock

_DISORDER_SECONDS = 1.0  # words that overlap by more have a mistyped time
_LONGEST_WORD_SECONDS = 5.0
_log = logging.getLogger(__name__)


def is_as_written(segment: Record, texts: list[str]) -> bool | None:
    """None if the segment cannot show it. Before there was a `crc`, one change in 256 kept the same `check`."""
    if crc := (text(segment, "crc") or "").partition(":")[2]:
        return crc == crc_of(" ".join(" ".join(texts).split()))
    check = (text(segment, "check") or "").partition(":")[2]
    return check == check_of(texts) if check else None


def read_words(segment: Record, older_text: str, earliest: float, warn: bool) -> list[Word]:
    """The segment's checksums tell which side was changed. Where they cannot, an `older_text` of the whole may."""

    def note(message: str) -> None:
        if warn:
            _log.warning("%s, at %s: %s", segment.path, clock(words[0].start), message)

    words, typed = _listed_words(segment), (text(segment, "text") or "").split()
    if not words and "words" in segment and is_as_written(segment, typed) is not False:  # they were removed
        return []
    if not words:  # one that was added by hand
        start = seconds(segment, "start", earliest)
        like = Word("", 0, 0, 1.0, language=text(segment, "language"), speaker=text(segment, "speaker"))
        return spread(typed, like, start, max(seconds(segment, "end", start), start))
    listed, span = [word.text for word in words], (words[0].start, words[-1].end)
    if "text" in segment and typed != listed:
        is_text_old, are_words_old = is_as_written(segment, typed), is_as_written(segment, listed)
        is_unclear = is_text_old is None or (is_text_old and are_words_old)
        is_text_newer = " ".join(listed) in older_text if is_unclear else not is_text_old
        if is_text_old is False and are_words_old is False:
            note('both "text" and "words" were changed, and "text" is taken; if "words" is right, remove "text"')
        elif is_unclear and not is_text_newer:
            note('"text" and "words" differ, and "words" is taken; if "text" is right, remove "words"')
        words = retyped(words, typed) if is_text_newer else words
    elif (round(seconds(segment, "start", span[0]), 3), round(seconds(segment, "end", span[1]), 3)) != span:
        note('the segment\'s times are not those of its words, which are taken; change the times in "words"')
    if words and segment.get("paragraph") is not None:
        words[0] = replace(words[0], paragraph=bool(segment["paragraph"]))
    check = (text(segment, "check") or "").partition(":")[2]
    return _sure_where_changed(words, check) if check else words


def _listed_words(segment: Record) -> list[Word]:
    items, language, speaker = records(segment, "words", []), text(segment, "language"), text(segment, "speaker")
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
        parts = said.split()
        for place, part in enumerate(parts):
            times = (round(start + (end - start) * share / len(parts), 3) for share in (place, place + 1))
            words.append(replace(like, text=part, start=next(times), end=next(times)))
    return words


def _sure_where_changed(words: list[Word], check: str) -> list[Word]:
    """A word that someone has corrected is no longer doubtful."""
    if check == check_of(word.text for word in words):
        return words
    written = [check[at : at + 2] for at in range(0, len(check), 2)]
    runs = common_runs([check_of([word.text]) for word in words], written)
    kept = {first + n for first, _, size in runs for n in range(size)}
    return [word if index in kept else replace(word, confidence=1.0) for index, word in enumerate(words)]
