"""Replacing whole words and phrases: the user's own list, and punctuation that was dictated."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

from parakeet_cli.events import EndOfUtterance, Event, Progress, Segment, Transcript, Word, Words
from parakeet_cli.text.spoken_marks import (
    ALSO_WORDS,
    BREAK,
    NAMES_OF_MARKS,
    comes_before_nouns,
    is_article,
    sentence_goes_on,
)
from parakeet_cli.text.words import LeftBehind, capitalised, split_punctuation, spread
from parakeet_cli.transcript.segments import is_break

PAUSE_SECONDS = 2.0  # no phrase has a longer one inside it
_OPENERS = ("(", "“", "„", "«", "¿", "¡")
_STOPS = (".", "?", "!")
# A listed phrase keeps what an apostrophe joins to it: "Jon's", "l'Europe".
_JOINED_BEFORE = re.compile(r"(?:[cdjlmnst]|qu|jusqu|un|dell|all|nell|sull|dall)['’](?=\w)", re.IGNORECASE)
_JOINED_AFTER = re.compile(r"(?<=\w)['’](?:s|ll|d|ve|re)$", re.IGNORECASE)

Phrase = tuple[str, ...]


class Rewritten(NamedTuple):
    source: int  # the index of the word that it begins at
    word: Word


def phrase_of(text: str) -> Phrase:
    """Normalise a phrase, so that case, hyphens and the punctuation around each word do not count."""
    keys = (split_punctuation(word)[1].casefold().replace("’", "'") for word in text.replace("-", " ").split())
    return tuple(filter(None, keys))


class _Output:
    """The rewritten words so far, and what is waiting to be given to the next one."""

    def __init__(self) -> None:
        self.words: list[Rewritten] = []
        self._left_behind = LeftBehind()
        self.opens_paragraph = False
        self._is_last_unchanged = False  # the last word still has the model's own punctuation

    @property
    def last(self) -> Word | None:
        return self.words[-1].word if self.words else None

    def add_words(self, source: int, words: list[Word]) -> None:
        for word in words:
            text = self._left_behind.add_to(word.text)
            paragraph = self.opens_paragraph or word.paragraph
            self.words.append(Rewritten(source, replace(word, text=text, paragraph=paragraph)))
            self.opens_paragraph, self._is_last_unchanged = False, True

    def add_punctuation(self, mark: str, end: float) -> None:
        """Add a dictated mark. It replaces the punctuation that the model put there."""
        if mark in _OPENERS:
            self._left_behind.opening += mark
            return
        self.opens_paragraph |= mark.endswith(BREAK)
        self._left_behind.needs_capital |= mark.endswith((*_STOPS, BREAK))
        if self.last and (closing := mark.rstrip(BREAK)):
            keeps_punctuation = closing in ")”" and not self._is_last_unchanged  # as in "full stop, close quote"
            text = self.last.text if keeps_punctuation else self.last.text.rstrip(",.?!;:")
            self._change_last(replace(self.last, text=text + closing, end=end))

    def remove(self, first: Word, last: Word) -> None:
        self.opens_paragraph |= bool(first.paragraph)
        before = self.last
        if not before or before.text.endswith(_STOPS) or before.speaker != first.speaker:
            self._left_behind.remove(first.text, last.text, None, previous_is_first=False)
            return
        # Earlier words may have gone out already, so a capital has to show where a sentence begins.
        text = self._left_behind.remove(first.text, last.text, before.text, not before.text[0].islower())
        if text is not None and text != before.text:
            self._change_last(replace(before, text=text))

    def _change_last(self, word: Word) -> None:
        self.words[-1] = self.words[-1]._replace(word=word)
        self._is_last_unchanged = False


class Replacements:
    def __init__(self, listed: Mapping[str, str], spoken_punctuation: bool) -> None:
        self._listed = {phrase_of(old): new.split() for old, new in listed.items()}
        self._marks = {
            code: {phrase_of(name): mark for mark, names in table.items() for name in names.split("|")}
            for code, table in (NAMES_OF_MARKS if spoken_punctuation else {}).items()
        }
        phrases = [*self._listed, *(phrase for table in self._marks.values() for phrase in table)]
        self._first_words_of_marks = {phrase[:1] for table in self._marks.values() for phrase in table}
        self._may_change_the_last = bool(self._marks) or not all(self._listed.values())
        self._beginnings = {phrase[:count] for phrase in phrases for count in range(1, len(phrase))}

    def rewrite(self, words: Sequence[Word], may_go_on: bool = False) -> tuple[list[Rewritten], int]:
        """Return the rewritten words, and how many of the given ones they use up.

        If more words may follow, the last ones are left unused while they could still change.
        """
        output, used = self._apply(words, may_go_on)
        if may_go_on and self._may_change_the_last:
            return _before_the_last(output.words, words, self._first_words_of_marks)
        return output.words, used

    def ends_with_break(self, words: Sequence[Word]) -> bool:
        """Return True if "new line" or the like comes after the last word that is written."""
        return self._apply(words, may_go_on=False)[0].opens_paragraph

    def _apply(self, words: Sequence[Word], may_go_on: bool) -> tuple[_Output, int]:
        output = _Output()
        index = 0
        while index < len(words):
            count, new, may_be_longer = self._match(words, index, output.last)
            if isinstance(new, str) and _name_of(words[index : index + count]) in ALSO_WORDS:
                may_be_longer |= self._may_yet_be_a_mark(words, index + count)
                new, count = (None, 1) if self._is_ordinary(words, index, count, output.last, new) else (new, count)
            if may_be_longer and may_go_on:
                break
            first = words[index]
            last = words[index + count - 1]
            if isinstance(new, str) and (output.last or new in (*_OPENERS, BREAK)):
                output.add_punctuation(new, last.end)
            elif new == []:
                output.remove(first, last)
            else:
                output.add_words(index, _replaced([new] if isinstance(new, str) else new, first, last, output.last))
            index += count
        return output, index

    def _match(
        self, words: Sequence[Word], index: int, before: Word | None
    ) -> tuple[int, list[str] | str | None, bool]:
        """Find the longest phrase at this index.

        Return its length, its new words or its punctuation mark, and whether later words could make a longer one.
        """
        code = words[index].language or "en"
        marks = {} if is_article(before, code) else self._marks.get(code, {})
        best: tuple[int, list[str] | str | None] = 1, None
        for at in range(index, len(words)):
            is_apart = words[at].start - words[at - 1].end > PAUSE_SECONDS or words[at].speaker != words[index].speaker
            if at > index and is_apart:
                return *best, False
            phrase = phrase_of(" ".join(word.text for word in words[index : at + 1]))
            prefix, inner, suffix = _split_at_apostrophes(words[index : at + 1])
            if phrase in self._listed or phrase in marks:
                best = at + 1 - index, self._listed.get(phrase, marks.get(phrase))
            elif new := self._listed.get(inner):
                best = at + 1 - index, (prefix + " ".join(new) + suffix).split()
            if phrase not in self._beginnings and inner not in self._beginnings:
                return *best, False
        return *best, True

    def _may_yet_be_a_mark(self, words: Sequence[Word], index: int) -> bool:
        return index == len(words) or self._match(words, index, None)[2]

    def _is_ordinary(self, words: Sequence[Word], index: int, count: int, before: Word | None, mark: str) -> bool:
        """Return True if the name of a mark may here be an ordinary word. It then stays."""
        code = words[index].language or "en"
        if comes_before_nouns(before, code):
            return True
        after = index + count
        if after == len(words) or isinstance(self._match(words, after, None)[1], str):  # another mark follows
            return False
        return sentence_goes_on(before, words[after - 1], words[after], mark)


def replacements_for(listed: Mapping[str, str], spoken_punctuation: bool) -> Replacements | None:
    """Return the replacements, or None if there is nothing to replace."""
    return Replacements(listed, spoken_punctuation) if listed or spoken_punctuation else None


def _name_of(words: Sequence[Word]) -> str:
    return " ".join(phrase_of(" ".join(word.text for word in words)))


def _split_at_apostrophes(words: Sequence[Word]) -> tuple[str, Phrase, str]:
    """Split a phrase into an elided word before it, the phrase itself, and an ending such as "'s"."""
    text = " ".join(split_punctuation(word.text)[1] for word in words)
    prefix = found[0] if (found := _JOINED_BEFORE.match(text)) else ""
    suffix = found[0] if (found := _JOINED_AFTER.search(text)) else ""
    return prefix, phrase_of(text.removeprefix(prefix).removesuffix(suffix)), suffix


def _before_the_last(
    done: list[Rewritten], words: Sequence[Word], beginnings: set[Phrase]
) -> tuple[list[Rewritten], int]:
    """Cut the result before its last unchanged word that begins no mark. Starting again from there changes nothing."""
    for count in reversed(range(len(done))):
        source, word = done[count]
        if word == words[source] and phrase_of(word.text)[:1] not in beginnings:
            return done[:count], source
    return [], 0


def _replaced(texts: list[str] | None, first: Word, last: Word, before: Word | None) -> list[Word]:
    if not texts:
        return [first]
    (lead, bare, _) = split_punctuation(first.text)
    tail = split_punctuation(last.text)[2]
    new = list(texts)
    if bare[:1].isupper() and new[0].islower() and (not before or before.text.endswith(_STOPS)):
        new[0] = capitalised(new[0])
    new[0] = lead + new[0]
    new[-1] += tail.removeprefix(".") if new[-1].endswith(".") else tail
    return spread(new, replace(first, confidence=1.0), first.start, last.end)


class Replacer:
    """Replaces phrases in one channel. It holds back only words that may yet begin a phrase, or get a dictated mark."""

    def __init__(self, replacements: Replacements, channel: int | None) -> None:
        self._replacements, self._channel = replacements, channel
        self._waiting: list[Word] = []

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, Words):
            self._waiting += event.words
            return self._release(may_go_on=True)
        if isinstance(event, EndOfUtterance):
            return [*self.finish(), event]
        if isinstance(event, Progress) and self._waiting:
            is_over = event.time > self._waiting[-1].end + PAUSE_SECONDS
            return [*self.finish(), event] if is_over else [Progress(min(event.time, self._waiting[0].start))]
        return [event]

    def finish(self) -> list[Event]:
        return self._release(may_go_on=False)

    def _release(self, may_go_on: bool) -> list[Event]:
        words, used = self._replacements.rewrite(self._waiting, may_go_on)
        self._waiting = self._waiting[used:]
        turns = groupby((word for _, word in words), key=lambda word: word.speaker)
        return [Words(tuple(turn), self._channel) for _, turn in turns]


def replaced_in(transcript: Transcript, replacements: Replacements) -> Transcript:
    """Replace phrases in a finished transcript. Segments break where they did, except beside a changed word."""
    segments: list[Segment] = []
    for channel in dict.fromkeys(segment.channel for segment in transcript.segments):
        owners = [s for s in transcript.segments if s.channel == channel for _ in s.words]
        old = [word for s in transcript.segments if s.channel == channel for word in s.words]
        new, starts = replacements.rewrite(old)[0], [0]
        for index, ((before, first), (after, second)) in enumerate(pairwise(new), 1):
            is_changed = (first, second) != (old[before], old[after]) or after != before + 1
            if is_break(first, second) if is_changed else owners[before] is not owners[after]:
                starts.append(index)
        for start, stop in pairwise([*starts, len(new)] if new else []):
            owner = owners[new[stop - 1].source]
            words = tuple(word for _, word in new[start:stop])
            is_its_end = stop == len(new) or owners[new[stop].source] is not owner
            segments.append(replace(owner, words=words) if is_its_end else Segment(words, channel))
    return replace(transcript, segments=tuple(sorted(segments, key=lambda s: (s.start, s.channel or 0))))
