"""Running a stream on live audio."""

from collections.abc import Callable, Generator

import numpy as np

from parakeet_cli.audio.live.capture import Capture, Dropped
from parakeet_cli.events import Event, Gap
from parakeet_cli.pipeline.stream import Stream
from parakeet_cli.units import SAMPLE_RATE

_TICK_SECONDS = 0.025


def run_live(stream: Stream, capture: Capture, tick: Callable[[], None] = lambda: None) -> Generator[Event, None, None]:
    """Events until the capture is over, with a `tick` many times a second.

    An error of the source is raised after the last words.
    """
    position = 0
    try:
        while not capture.is_over:
            tick()
            item = capture.take(0)
            if item is None:  # caught up, so there may be time for a partial
                yield from stream.poll()
                item = capture.take(_TICK_SECONDS)
            if isinstance(item, Dropped):
                start, position = position, position + item.samples
                yield Gap(round(start / SAMPLE_RATE, 3), round(position / SAMPLE_RATE, 3), dropped=True)
                yield from stream.feed(np.zeros(item.samples, np.float32))  # keeps the clock
            elif item is not None:
                position += len(item)
                yield from stream.feed(item)
        stream.end()
        while not stream.is_drained():
            yield from stream.poll(_TICK_SECONDS)
    finally:
        capture.stop()
        stream.cancel()
    if capture.error:
        raise capture.error
