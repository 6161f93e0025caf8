"""A segment's words, as someone may have corrected them: in `words`, in `text`, or in both."""

import logging
from dataclasses import replace

from parakeet_cli.events import Word
from parakeet_cli.formats.read.documents import Record, records, seconds, text
from parakeet_cli.formats.write.records import check_of
from parakeet_cli.text.words import common_runs, retyped, spread
from parakeet_cli.units import clock

_DISORDER_SECONDS = 1.0  # words that overlap by more have a mistyped time
_LONGEST_WORD_SECONDS = 5.0
_log = logging.getLogger(__name__)


def read_words(segment: Record, older_text: str, earliest: float, warn: bool) -> list[Word]:
    """The segment's `check` tells which side was changed. Without one, only an `older_text` of the whole can."""

    def note(message: str) -> None:
        if warn:
            _log.warning("%s, at %s: %s", segment.path, clock(words[0].start), message)

    speaker_check, _, check = (text(segment, "check") or "").partition(":")
    words, typed = _listed_words(segment, speaker_check), (text(segment, "text") or "").split()
    if not words and "words" in segment and check in ("", check_of(typed)):  # they were removed
        return []
    if not words:  # one that was added by hand
        start = seconds(segment, "start", earliest)
        like = Word("", 0, 0, 1.0, language=text(segment, "language"), speaker=text(segment, "speaker"))
        return spread(typed, like, start, max(seconds(segment, "end", start), start))
    listed, span = [word.text for word in words], (words[0].start, words[-1].end)
    if "text" in segment and typed != listed:
        is_text_newer = check_of(typed) != check if check else " ".join(listed) in older_text
        if check and is_text_newer and check_of(listed) != check:
            note('both "text" and "words" were changed, and "text" is taken; if "words" is right, remove "text"')
        elif not check and not is_text_newer:
            note('"text" and "words" differ, and "words" is taken; if "text" is right, remove "words"')
        words = retyped(words, typed) if is_text_newer else words
    elif (round(seconds(segment, "start", span[0]), 3), round(seconds(segment, "end", span[1]), 3)) != span:
        note('the segment\'s times are not those of its words, which are taken; change the times in "words"')
    if words and segment.get("paragraph") is not None:
        words[0] = replace(words[0], paragraph=bool(segment["paragraph"]))
    return _sure_where_changed(words, check) if check else words


def _listed_words(segment: Record, speaker_check: str) -> list[Word]:
    items, language, speaker = records(segment, "words", []), text(segment, "language"), text(segment, "speaker")
    agree = len({text(item, "speaker") for item in items if "speaker" in item}) <= 1
    is_renamed = speaker_check != check_of([speaker or ""])  # so that either can be corrected alone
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
        name = (speaker or own) if is_renamed and agree else (own or speaker)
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
