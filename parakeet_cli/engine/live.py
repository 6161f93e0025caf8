"""Running a session on live audio."""

import math
import time
from collections.abc import Callable, Generator

import numpy as np

from parakeet_cli.audio.decode.track import STALL_SECONDS
from parakeet_cli.audio.live.capture import Capture, Dropped
from parakeet_cli.engine.session import Session
from parakeet_cli.events import Event, Gap
from parakeet_cli.units import SAMPLE_RATE

_TICK_SECONDS = 0.025  # short beside the wait for an utterance's end


def run_live(
    session: Session, capture: Capture, partials: bool = False, tick: Callable[[], None] = lambda: None
) -> Generator[Event, None, None]:
    """Events until the capture is over, with a `tick` many times a second.

    An error of the source or the model is raised after the last words.
    """
    try:
        capture.start()
        heard_at = math.inf
        while not capture.is_over and not session.error:
            tick()
            block = capture.take(0)
            if block is None:  # caught up, so there may be time for a partial
                yield from session.poll(partials=partials)
                block = capture.take(_TICK_SECONDS)
            if isinstance(block, Dropped):
                end = round(session.position + block.samples / SAMPLE_RATE, 3)
                yield from session.feed(Gap(session.position, end, reason="dropped"))
                block = np.broadcast_to(np.float32(0), block.samples)  # keeps the clock
            if block is not None:
                yield from session.feed(block[:, None])
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > STALL_SECONDS:
                yield from session.flush()
                heard_at = math.inf
        session.end()
        while not session.is_drained():
            yield from session.poll(_TICK_SECONDS)
    finally:
        capture.close()
        session.close()
    if error := session.error or capture.error:
        raise error
