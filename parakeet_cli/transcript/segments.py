"""Grouping words into segments, and ordering those among a session's other events."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from parakeet_cli.events import EndOfUtterance, Event, Gap, PossibleLoss, Progress, Segment, Transcript, Word, Words
from parakeet_cli.text.words import ends_sentence

_PAUSE_SECONDS = 2.0  # nobody pauses longer inside a sentence, whatever the punctuation says
_MAX_WORDS = 100  # speech without punctuation still has to come out


class Segmenter:
    """Keeps a segment open until the next word or `patience` seconds, since an EOU marker may still end it."""

    def __init__(self, channels: Sequence[int | None] = (None,), patience: float = 0.0) -> None:
        self._open: dict[int | None, list[Word]] = {channel: [] for channel in channels}
        self._closed: list[tuple[float, int, int, Segment]] = []
        self._count = 0  # keeps the heap from comparing segments
        self._patience = max(patience, _PAUSE_SECONDS)
        self._time = 0.0

    def push(self, event: Event) -> list[Segment]:
        if isinstance(event, Words):
            for word in event.words:
                self._add(word, event.channel)
        elif isinstance(event, EndOfUtterance):
            self._close(event.channel, event)
        elif isinstance(event, Progress):
            self._time = event.time
            for channel, words in self._open.items():
                if words and event.time - words[-1].end > self._patience:
                    self._close(channel)
        if len(self._open) == 1:
            return self._release(math.inf)
        return self._release(min([self._time, *self._open_starts()]))

    @property
    def held_from(self) -> float:
        """Return the start of the first word that has not been returned yet."""
        return min([math.inf, *self._open_starts(), *(start for start, *_ in self._closed)])

    def finish(self) -> list[Segment]:
        for channel in self._open:
            self._close(channel)
        return self._release(math.inf)

    def _open_starts(self) -> list[float]:
        return [words[0].start for words in self._open.values() if words]

    def _add(self, word: Word, channel: int | None) -> None:
        words = self._open[channel]
        if words and is_break(words[-1], word):
            self._close(channel)
        elif len(words) >= _MAX_WORDS:
            cut = max(range(_MAX_WORDS // 2, _MAX_WORDS), key=lambda i: words[i].start - words[i - 1].end)
            self._open[channel] = words[:cut]
            self._close(channel)
            self._open[channel] = words[cut:]
        self._open[channel].append(word)

    def _close(self, channel: int | None, end: EndOfUtterance | None = None) -> None:
        words, self._open[channel] = self._open[channel], []
        if words:
            self._count += 1
            segment = Segment(tuple(words), channel)
            segment = segment.ended_by(end) if end else segment
            # Ties go by channel, not by arrival.
            heapq.heappush(self._closed, (words[0].start, channel or 0, self._count, segment))

    def _release(self, before: float) -> list[Segment]:
        ready = []
        while self._closed and self._closed[0][0] < before:
            ready.append(heapq.heappop(self._closed)[-1])
        return ready


def by_speaker(segment: Segment, words: Sequence[Word]) -> list[Segment]:
    """Give the segment these words, and split it wherever their speaker changes."""
    runs = [tuple(run) for _, run in groupby(words, key=lambda word: word.speaker)]
    return [*(Segment(run, segment.channel) for run in runs[:-1]), replace(segment, words=runs[-1])]


def is_break(before: Word, after: Word) -> bool:
    """Return True if a new segment begins between these words."""
    is_apart = after.start - before.end > _PAUSE_SECONDS or after.speaker != before.speaker or bool(after.paragraph)
    return is_apart or ends_sentence(before.text, after.text, before.language)


class BySegment:
    """Returns segments in place of words, each after the gaps and overlaps that begin before its last word."""

    def __init__(self, channels: Sequence[int | None], eou_silence: float) -> None:
        self._segmenter = Segmenter(channels, patience=2 * eou_silence + 1)  # longer than any wait for an utterance end
        self._losses: list[PossibleLoss] = []

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, PossibleLoss):
            self._losses.append(event)
        ordered = _among(self._segmenter.push(event), self._losses)
        return [*ordered, event] if isinstance(event, Progress) else ordered

    @property
    def held_from(self) -> float:
        return self._segmenter.held_from

    def finish(self) -> list[Event]:
        """Return all that is held. More events may be pushed afterwards."""
        losses, self._losses = self._losses, []
        return in_order(self._segmenter.finish(), losses)


class Utterances:
    """Gathers each channel's words, to give every end of an utterance its text and times."""

    def __init__(self) -> None:
        self._open: dict[int | None, tuple[list[str], float, float]] = {}  # the texts, the start and the end

    def add(self, words: Words) -> None:
        texts, start, _ = self._open.get(words.channel, ([], words.start, words.end))
        texts.append(words.text)
        self._open[words.channel] = texts, start, words.end

    def close(self, marker: EndOfUtterance) -> EndOfUtterance:
        texts, start, end = self._open.pop(marker.channel, ([], marker.time, marker.time))
        return replace(marker, text=" ".join(texts), start=start, end=end)


class ByWord:
    """Returns every event as soon as it is known, and also each segment once it is complete."""

    def __init__(self, channels: Sequence[int | None] = (None,)) -> None:
        self._segmenter = Segmenter(channels, patience=math.inf)  # only the end of an utterance closes live speech
        self._utterances = Utterances()

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, Words):
            self._utterances.add(event)
        elif isinstance(event, EndOfUtterance):
            event = self._utterances.close(event)
        return [*self._segmenter.push(event), event]

    def finish(self) -> list[Event]:
        return [*self._segmenter.finish()]


def events_of(transcript: Transcript) -> list[Event]:
    return in_order(transcript.segments, [*transcript.gaps, *transcript.overlaps])


def in_order(segments: Sequence[Segment], losses: Sequence[PossibleLoss]) -> list[Event]:
    """Merge segments with gaps and overlaps, in the order that `BySegment` gives them."""
    waiting = list(losses)
    return [*_among(segments, waiting), *waiting]


def take_due(losses: list[PossibleLoss], words: Words) -> list[PossibleLoss]:
    """Remove and return the gaps and overlaps that belong before or among these words."""
    due: list[PossibleLoss] = []
    later: list[PossibleLoss] = []
    for loss in losses:
        is_due = loss.start < (words.words[-1].start if isinstance(loss, Gap) else words.end)
        (due if is_due and loss.channel in (None, words.channel) else later).append(loss)
    losses[:] = later
    return due


def _among(segments: Sequence[Segment], losses: list[PossibleLoss]) -> list[Event]:
    losses.sort(key=lambda loss: (loss.start, loss.channel or 0, isinstance(loss, Gap)))
    events: list[Event] = []
    for segment in segments:
        events += [*take_due(losses, segment), segment]
        if segment.eou:
            time = segment.eou_time or segment.end
            events.append(EndOfUtterance(time, segment.channel, probability=segment.eou_probability))
    return events
