"""Recording several devices as the channels of one stream. Each has its own clock, so all are put on the computer's."""

import logging
import math
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from parakeet_cli.audio.decode.track import MIN_LOSS_SECONDS, stretched
from parakeet_cli.audio.live.microphone import Microphone, found_again, timed_blocks
from parakeet_cli.errors import MicrophoneError
from parakeet_cli.events import Gap
from parakeet_cli.units import SAMPLE_RATE, Floats

_LATE_SAMPLES = SAMPLE_RATE // 10  # further behind the clock, audio has been lost or held up
_CATCH_UP_SAMPLES = SAMPLE_RATE // 2  # audio that was only held up arrives within this
_PATIENCE_SAMPLES = SAMPLE_RATE  # no side waits longer for another
_STEADY_BLOCKS = 50  # the promptest of this many blocks shows the device's clock without the delays of delivery
_STEERING_SAMPLES = 5 * SAMPLE_RATE
_USUAL_VOICE = 0.1  # stands for the loudest block until someone speaks
_PAUSE, _FADING = 0.1, 0.995  # of the loudest block, which is forgotten over some ten seconds
_IN_STEP_SAMPLES = SAMPLE_RATE // 50  # less is left alone
_RETRY_SECONDS = 0.5
_log = logging.getLogger(__name__)


class _Side:
    """One device's samples. Positions are counted in samples of the computer's clock."""

    def __init__(self) -> None:
        self.ready = np.zeros(0, np.float32)
        self.end = 0  # the position of the end of `ready`
        self.has_begun = False
        self._held = np.zeros(0, np.float32)
        self._held_since = self._held_start = math.inf
        self._lags: deque[int] = deque(maxlen=_STEADY_BLOCKS)  # as they would be without any stretching
        self._added = 0  # by stretching
        self._loudest = _USUAL_VOICE

    def push(self, block: Floats, arrival: float) -> range:
        """Add a block, and return the span of the silence that had to be inserted before it."""
        self._held = np.concatenate([self._held, block])
        self._held_start = min(self._held_start, arrival - len(self._held))
        self._held_since, lag = min(self._held_since, arrival), round(self._held_start - self.end)
        if lag > _LATE_SAMPLES and arrival - self._held_since < _CATCH_UP_SAMPLES:
            return range(0)
        samples, self._held = self._held, self._held[:0]
        self._held_since = self._held_start = math.inf
        silence = range(0)
        if lag > _LATE_SAMPLES or not self.has_begun:
            silence = self.pad_to(self.end + lag)
        elif lag < -_LATE_SAMPLES:  # it came so late that its place has gone
            samples = samples[-lag:]
        else:
            samples = self._without_drift(samples, lag)
        self.has_begun = True
        self._lay(samples)
        return silence

    def pad_to(self, position: int) -> range:
        silence = range(self.end, position)
        if silence:
            self._lay(np.zeros(len(silence), np.float32))
            self._lags.clear()
        return silence if self.has_begun else range(0)

    def _without_drift(self, samples: Floats, lag: int) -> Floats:
        """Stretch the samples to make up drift: at once in a pause, and otherwise too slowly to change the voice."""
        loudness = float(samples.std())
        self._loudest = max(loudness, self._loudest * _FADING)
        self._lags.append(lag + self._added)
        if abs(drift := min(self._lags) - self._added) <= _IN_STEP_SAMPLES:
            return samples
        share = 1 if loudness <= _PAUSE * self._loudest else len(samples) / _STEERING_SAMPLES
        count = max(round(drift * share), -len(samples) // 2)
        self._added += count
        return stretched(samples[:, None], len(samples) + count)[:, 0]

    def _lay(self, samples: Floats) -> None:
        self.ready, self.end = np.concatenate([self.ready, samples]), self.end + len(samples)


class Sides:
    """Joins the devices' blocks into blocks [samples, sides]. A side that sends nothing gets silence, and a gap."""

    def __init__(self, may_be_silent: Sequence[bool]) -> None:
        self._sides = [_Side() for _ in may_be_silent]
        self._may_be_silent = may_be_silent

    def push(self, index: int, seconds: float, block: Floats) -> Iterator[Floats | Gap]:
        """Take a block that arrived at the time `seconds`, and yield what is ready. A long gap comes in pieces."""
        silences = [(index, self._sides[index].push(block, seconds * SAMPLE_RATE))]
        latest = max(side.end for side in self._sides)
        silences += [(other, side.pad_to(latest - _PATIENCE_SAMPLES)) for other, side in enumerate(self._sides)]
        for other, silence in silences:
            is_brief = other == index and len(silence) < MIN_LOSS_SECONDS * SAMPLE_RATE
            if silence and not is_brief and not self._may_be_silent[other]:
                start, end = (round(position / SAMPLE_RATE, 3) for position in (silence.start, silence.stop))
                yield Gap(start, end, other + 1, reason="dropped")
        yield from self._take(min(len(side.ready) for side in self._sides))

    def rest(self) -> Iterator[Floats]:
        latest = max(side.end for side in self._sides)
        for side in self._sides:
            side.pad_to(latest)
        return self._take(len(self._sides[0].ready))

    def _take(self, count: int) -> Iterator[Floats]:
        if count:
            block = np.column_stack([side.ready[:count] for side in self._sides])
            for side in self._sides:
                side.ready = side.ready[count:]
            yield block


def record_all(microphones: Sequence[Microphone], stopping: threading.Event) -> Iterator[Floats | Gap]:
    """Record until `stopping` is set. A device that vanishes is looked for again, unless it was the last one."""
    arrived: queue.SimpleQueue[tuple[int, float, Floats] | MicrophoneError] = queue.SimpleQueue()
    gone: set[int] = set()

    def listen(index: int, microphone: Microphone) -> None:
        has_begun = False
        while not stopping.is_set():
            try:
                with closing(timed_blocks(found_again(microphone) if index in gone else microphone)) as blocks:
                    for arrival, block in blocks:
                        if stopping.is_set():
                            return
                        if index in gone:
                            gone.remove(index)
                            _log.info("%s is back", microphone.name)
                        has_begun = True
                        arrived.put((index, arrival, block))
            except MicrophoneError as error:
                is_news = index not in gone
                gone.add(index)
                if not has_begun or len(gone) == len(microphones):
                    return arrived.put(error)
                if is_news:
                    _log.warning(
                        "%s has gone; the other side goes on, and it is taken up if it returns", microphone.name
                    )
                stopping.wait(_RETRY_SECONDS)

    began = time.monotonic()
    sides = Sides([microphone.is_output for microphone in microphones])
    for numbered in enumerate(microphones):
        threading.Thread(target=listen, args=numbered, name="parakeet-device", daemon=True).start()
    try:
        while not stopping.is_set():
            try:
                item = arrived.get(timeout=_RETRY_SECONDS)
            except queue.Empty:
                continue
            if isinstance(item, MicrophoneError):
                yield from sides.rest()
                raise item
            index, arrival, block = item
            yield from sides.push(index, arrival - began, block)
        yield from sides.rest()
    finally:
        stopping.set()
