"""Which gaps and overlaps are worth a warning. Most short ones have lost only a breath or an "mm"."""

from bisect import bisect_left
from collections.abc import Iterable

from parakeet_cli.events import Event, Mark, Overlap, Words

_DOUBTFUL = 0.65  # a word under this in an overlap is wrong, or stands for lost ones, more often than not
_NEAR_SECONDS = 0.3
_LONG_SECONDS = 2.0  # of speech without words, or of two at once
_LONG_NOISE_SECONDS = 5.0
_ALONE_SECONDS = 1.0  # speech this far from every word was an utterance of its own
_AROUND_SECONDS, _HEATED_SECONDS = 15.0, 4.0  # with this much speech marked on either side, most marks have lost words


class Losses:
    """Is shown one recording's events, and keeps only their times."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.marks: list[Mark] = []
        self._spoken: dict[int | None, list[tuple[float, float]]] = {}  # by channel
        self._doubtful: dict[int | None, list[tuple[float, float]]] = {}
        for event in events:
            self.note(event)

    def note(self, event: Event) -> None:
        if isinstance(event, Mark):
            self.marks.append(event)
        elif isinstance(event, Words):
            self._spoken.setdefault(event.channel, []).append((event.start, event.end))
            doubtful = ((word.start, word.end) for word in event.words if word.confidence < _DOUBTFUL)
            self._doubtful.setdefault(event.channel, []).extend(doubtful)

    def probable(self) -> tuple[Mark, ...]:
        for spans in (*self._spoken.values(), *self._doubtful.values()):
            spans.sort()
        speech = sorted((mark.start, mark.end) for mark in self.marks if isinstance(mark, Overlap) or mark.speech)
        return tuple(mark for mark in self.marks if self._is_probable(mark) or _is_heated(mark, speech))

    def _is_probable(self, mark: Mark) -> bool:
        seconds, spoken = mark.end - mark.start, self._spoken.get(mark.channel, [])
        if isinstance(mark, Overlap):
            return seconds >= _LONG_SECONDS or _is_near(mark, self._doubtful.get(mark.channel, []), _NEAR_SECONDS)
        if mark.reason != "no-words" or not spoken:
            return True
        if not mark.speech:
            return seconds >= _LONG_NOISE_SECONDS
        return seconds >= _LONG_SECONDS or not _is_near(mark, spoken, _ALONE_SECONDS)


def _is_heated(mark: Mark, speech: list[tuple[float, float]]) -> bool:
    first, stop = (bisect_left(speech, (time,)) for time in (mark.start - _AROUND_SECONDS, mark.end + _AROUND_SECONDS))
    return sum(end - start for start, end in speech[first:stop]) >= _HEATED_SECONDS


def _is_near(mark: Mark, spans: list[tuple[float, float]], seconds: float) -> bool:
    before = bisect_left(spans, (mark.end + seconds,))
    return before > 0 and spans[before - 1][1] > mark.start - seconds
