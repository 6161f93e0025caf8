"""Deciding which gaps and overlaps have probably lost words, and warning of them.

Most short ones have lost only a breath or an "mm".
"""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from parakeet_cli.events import Event, Gap, Overlap, PossibleLoss, Words
from parakeet_cli.units import clock

_DOUBTFUL = 0.65  # a word under this in an overlap is wrong, or stands for lost ones, more often than not
_NEAR_SECONDS = 0.3
_LONG_SECONDS = 2.0  # of speech without words, or of two at once
_LONG_NOISE_SECONDS = 5.0
_ALONE_SECONDS = 1.0  # speech this far from every word was an utterance of its own
# If this much speech is lost within that distance, most losses there are real.
_AROUND_SECONDS, _CROWDED_SECONDS = 15.0, 4.0

_NAMED = 5
# Damage is an error, and has its own line.
_CAUSES = {
    "no-words": "sound without words",
    "dropped": "no audio was recorded",
    "language": "speech in a language that the model does not know (if it should, give --language)",
    "unscripted": "speech that the text lacks",
    "overlap": "people talk at once, so words may be missing,",
}
_log = logging.getLogger(__name__)


class LossReport:
    """Collects one recording's gaps and overlaps, and the times of its words, by which it judges them."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.all: list[PossibleLoss] = []
        self._spoken: dict[int | None, list[tuple[float, float]]] = {}  # by channel
        self._doubtful: dict[int | None, list[tuple[float, float]]] = {}
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        if isinstance(event, PossibleLoss):
            self.all.append(event)
        elif isinstance(event, Words):
            self._spoken.setdefault(event.channel, []).append((event.start, event.end))
            doubtful = ((word.start, word.end) for word in event.words if word.confidence < _DOUBTFUL)
            self._doubtful.setdefault(event.channel, []).extend(doubtful)

    def probable(self) -> tuple[PossibleLoss, ...]:
        """Return the gaps and overlaps that have probably lost words."""
        for spans in (*self._spoken.values(), *self._doubtful.values()):
            spans.sort()
        speech = sorted((loss.start, loss.end) for loss in self.all if isinstance(loss, Overlap) or loss.speech)
        return tuple(loss for loss in self.all if self._is_probable(loss) or _is_crowded(loss, speech))

    def _is_probable(self, loss: PossibleLoss) -> bool:
        seconds = loss.end - loss.start
        spoken = self._spoken.get(loss.channel, [])
        if isinstance(loss, Overlap):
            return seconds >= _LONG_SECONDS or _is_near(loss, self._doubtful.get(loss.channel, []), _NEAR_SECONDS)
        if loss.reason != "no-words" or not spoken:
            return True
        if not loss.speech:
            return seconds >= _LONG_NOISE_SECONDS
        return seconds >= _LONG_SECONDS or not _is_near(loss, spoken, _ALONE_SECONDS)


def _is_crowded(loss: PossibleLoss, speech: list[tuple[float, float]]) -> bool:
    first, stop = (bisect_left(speech, (time,)) for time in (loss.start - _AROUND_SECONDS, loss.end + _AROUND_SECONDS))
    return sum(end - start for start, end in speech[first:stop]) >= _CROWDED_SECONDS


def _is_near(loss: PossibleLoss, spans: list[tuple[float, float]], seconds: float) -> bool:
    before = bisect_left(spans, (loss.end + seconds,))
    return before > 0 and spans[before - 1][1] > loss.start - seconds


def _may_be_a_phrase(loss: PossibleLoss) -> bool:
    """Return True for a gap that may have lost its words because noise hid its language."""
    is_speech = isinstance(loss, Gap) and loss.reason == "no-words" and loss.speech
    return is_speech and loss.end - loss.start >= _LONG_SECONDS


def span_of(gap: PossibleLoss) -> str:
    return f"{clock(gap.start)}-{clock(gap.end)}" + (f" (channel {gap.channel})" if gap.channel else "")


def warn_of_losses(losses: Sequence[PossibleLoss], name: str) -> None:
    """Log one warning, which names the longest stretches of each cause."""
    parts = []
    for reason, cause in _CAUSES.items():
        alike = [loss for loss in losses if (loss.reason if isinstance(loss, Gap) else "overlap") == reason]
        longest = sorted(alike, key=lambda loss: (loss.start - loss.end, loss.start, loss.channel or 0))[:_NAMED]
        spans = ", ".join(span_of(loss) for loss in sorted(longest, key=lambda loss: (loss.start, loss.channel or 0)))
        more = (
            f" and {len(alike) - len(longest)} shorter (all are in the JSON formats)"
            if len(alike) > len(longest)
            else ""
        )
        hint = " (if that is speech in noise, --language may help)" if any(map(_may_be_a_phrase, alike)) else ""
        parts += [f"{cause} at {spans}{more}{hint}"] if alike else []
    if parts:
        _log.warning("%s: %s", name, "; ".join(parts))
