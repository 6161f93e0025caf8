"""`transcribe --eou`: the words come from the usual pass over the file, and the EOU markers from a live pass."""

import math
from collections import deque

from parakeet_cli.engine.stream import ChannelStream
from parakeet_cli.events import EndOfUtterance, Event, Progress, Words
from parakeet_cli.units import Floats

_EARLY_SECONDS = 0.16  # the two passes may time a word's start this far apart


class FileEouStream:
    def __init__(self, file: ChannelStream, live: ChannelStream, channel: int | None) -> None:
        self._file, self._live, self._channel = file, live, channel
        self._held: deque[Event] = deque()  # until the live stream has come that far
        self._ends: deque[EndOfUtterance] = deque()
        self._known = self._reached = 0.0
        self._is_open = self.is_drained = False
        self.error: BaseException | None = None

    def feed(self, samples: Floats) -> None:
        self._file.feed(samples)
        self._live.feed(samples)

    def end(self) -> None:
        self._file.end()
        self._live.end()

    def flush(self) -> list[Event]:
        return self._merged(self._file.flush(), self._live.flush(), is_last=True)

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        self.error = self._file.error or self._live.error
        if self.error:
            self.cancel()
        file_events = self._file.poll(timeout)
        live_events = self._live.poll(timeout)
        self.error = self._file.error or self._live.error
        self.is_drained = self._file.is_drained and self._live.is_drained
        return self._merged(file_events, live_events, self.is_drained)

    def cancel(self) -> None:
        self._file.cancel()
        self._live.cancel()

    def _merged(self, file_events: list[Event], live_events: list[Event], is_last: bool) -> list[Event]:
        for event in live_events:
            if isinstance(event, EndOfUtterance):
                self._ends.append(event)
            elif isinstance(event, Progress):
                self._known = event.time
        for event in file_events:
            self._held += (
                [Words((word,), event.channel) for word in event.words] if isinstance(event, Words) else [event]
            )
        events: list[Event] = []
        while self._held and (is_last or _time_of(self._held[0]) <= self._known):
            event = self._held.popleft()
            events += [*self._ends_until(_time_of(event)), event]
            self._is_open |= isinstance(event, Words)
            self._reached = event.time if isinstance(event, Progress) else self._reached
        if is_last:  # the file may end with words that the live pass missed
            self._ends.append(EndOfUtterance(self._reached, self._channel))
            events += self._ends_until(math.inf)
        return events

    def _ends_until(self, time: float) -> list[Event]:
        """Return the EOU marker that is due by that time, if there have been words since the last one."""
        events: list[Event] = []
        while self._ends and self._ends[0].time <= time:
            end = self._ends.popleft()
            if self._is_open:
                events, self._is_open = [end], False
        return events


def _time_of(event: Event) -> float:
    if isinstance(event, Words):
        return min(event.start + _EARLY_SECONDS, event.end)
    return event.time if isinstance(event, Progress) else -math.inf
