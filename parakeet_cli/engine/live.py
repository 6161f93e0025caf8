"""Running a session on live audio."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

import numpy as np

from parakeet_cli.audio.crosstalk import Crosstalk
from parakeet_cli.audio.decode.track import STALL_SECONDS
from parakeet_cli.audio.live.capture import Capture, Dropped
from parakeet_cli.engine.session import Session
from parakeet_cli.events import Event, Gap
from parakeet_cli.units import SAMPLE_RATE, Floats

_TICK_SECONDS = 0.025  # short beside the wait for an utterance's end
_GAP_OVER_SECONDS = 2.0  # a side's gap that has not grown for this long is whole


def run_live(
    session: Session, capture: Capture, partials: bool = False, tick: Callable[[], None] = lambda: None
) -> Generator[Event, None, None]:
    """Yield events until the capture is over, and call `tick` many times a second.

    An error of the source or of the model is raised after the last words.
    """
    feeder = _Feeder(session)
    last_audio_at = math.inf
    try:
        capture.start()
        while not capture.is_over and not session.error:
            tick()
            item = capture.take(0)
            if item is None:  # caught up, so there may be time for a partial
                yield from session.poll(partials=partials)
                item = capture.take(_TICK_SECONDS)
            if item is not None:
                yield from feeder.feed(item)
                last_audio_at = time.monotonic()
            elif time.monotonic() - last_audio_at > STALL_SECONDS:
                yield from session.flush()
                last_audio_at = math.inf
        yield from feeder.end()
        while not session.is_drained():
            yield from session.poll(_TICK_SECONDS)
    finally:
        capture.close()
        session.close()
    if error := session.error or capture.error:
        raise error


class _Feeder:
    """Removes the crosstalk between sides, and joins the pieces of each side's gaps."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._sides = len(session.channels)
        self._crosstalk = Crosstalk(self._sides) if self._sides > 1 else None
        self._gaps: dict[int | None, Gap] = {}
        self._samples = 0

    def feed(self, item: Floats | Gap | Dropped) -> Iterator[Event]:
        if isinstance(item, Gap):
            self._gaps[item.channel] = replace(self._gaps.get(item.channel, item), end=item.end)
            return
        if isinstance(item, Dropped):
            start, end = (round(at / SAMPLE_RATE, 3) for at in (self._samples, self._samples + item.samples))
            yield from self._session.feed(Gap(start, end, reason="dropped"))
            item = np.broadcast_to(np.float32(0), (item.samples, self._sides))  # keeps the clock
        self._samples += len(item)
        yield from self._session.feed(self._crosstalk.push(item) if self._crosstalk else item)
        yield from self._gaps_before(self._session.position - _GAP_OVER_SECONDS)

    def end(self) -> Iterator[Event]:
        if self._crosstalk:
            yield from self._session.feed(self._crosstalk.push(np.zeros((0, self._sides), np.float32), last=True))
        yield from self._gaps_before(math.inf)
        self._session.end()

    def _gaps_before(self, seconds: float) -> Iterator[Event]:
        for gap in [gap for gap in self._gaps.values() if gap.end < seconds]:
            yield from self._session.feed(self._gaps.pop(gap.channel))
