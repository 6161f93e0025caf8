"""The two orders in which a session can give its events."""

import math
from collections.abc import Sequence

from parakeet_cli.events import EndOfUtterance, Event, Gap, Progress, Segment
from parakeet_cli.pipeline.assembly.segments import Segmenter


class BySegment:
    """Segments in the place of words, each after the gaps that begin before its last word."""

    def __init__(self, channels: Sequence[int | None], eou_silence: float) -> None:
        self._segmenter = Segmenter(channels, patience=2 * eou_silence + 1)  # longer than any wait for an utterance end
        self._gaps: list[Gap] = []

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, Gap):
            self._gaps.append(event)
        ordered = self._ordered(self._segmenter.push(event))
        return [*ordered, event] if isinstance(event, Progress) else ordered

    @property
    def held_from(self) -> float:
        return self._segmenter.held_from

    def finish(self) -> list[Event]:
        return self._ordered(self._segmenter.finish()) + in_order([], self._gaps)

    def _ordered(self, segments: list[Segment]) -> list[Event]:
        events: list[Event] = []
        for segment in segments:
            due = [gap for gap in self._gaps if _precedes(gap, segment)]
            self._gaps = [gap for gap in self._gaps if not _precedes(gap, segment)]
            events += in_order([segment], due)
        return events


class ByWord:
    """Every event as soon as it is known, and each segment too once it is complete."""

    def __init__(self) -> None:
        self._segmenter = Segmenter(patience=math.inf)  # only the end of an utterance closes live speech

    def push(self, event: Event) -> list[Event]:
        return [*self._segmenter.push(event), event]

    def finish(self) -> list[Event]:
        return [*self._segmenter.finish()]


def in_order(segments: Sequence[Segment], gaps: Sequence[Gap]) -> list[Event]:
    """The events of a transcript, as `BySegment` gives them."""
    events: list[Event] = []
    waiting = sorted(gaps, key=lambda gap: (gap.start, gap.channel or 0))
    for segment in segments:
        events += [*(gap for gap in waiting if _precedes(gap, segment)), segment]
        waiting = [gap for gap in waiting if not _precedes(gap, segment)]
        if segment.eou:
            events.append(EndOfUtterance(segment.eou_time or segment.end, segment.channel))
    return [*events, *waiting]


def _precedes(gap: Gap, segment: Segment) -> bool:
    return gap.start < segment.words[-1].start and gap.channel in (None, segment.channel)
