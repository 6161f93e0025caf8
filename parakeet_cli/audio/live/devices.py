"""Recording one or more devices as the channels of one stream.

Each is put on the computer's clock. That keeps them in step, and shows where one of them has lost audio.
"""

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
from parakeet_cli.audio.live.microphone import WATCHDOG_SECONDS, Microphone, found_again, timed_blocks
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
_GIVE_UP_SECONDS = WATCHDOG_SECONDS + 2  # without any audio; this leaves time to open a device again
_log = logging.getLogger(__name__)

_Arrivals = queue.SimpleQueue[tuple[int, float, Floats] | MicrophoneError]  # a device's index, the time and a block


class _Side:
    """One device's samples. Positions are counted in samples of the computer's clock."""

    def __init__(self, is_alone: bool) -> None:
        self._is_alone = is_alone
        self.skew = 0  # how far the computer's clock is ahead of a device that is alone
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
        arrival -= self.skew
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
        elif self._is_alone:  # it has nothing to keep in step with, so its samples stay as they are
            self.skew += lag
        elif lag < -_LATE_SAMPLES:  # it came so late that its place has gone
            samples = samples[-lag:]
        else:
            samples = self._without_drift(samples, lag)
        self.has_begun = True
        self._lay(samples)
        return silence

    def release(self) -> range:
        """Add the samples that are held back, without waiting for more."""
        return self.push(self._held[:0], math.inf) if len(self._held) else range(0)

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
        self._sides = [_Side(is_alone=len(may_be_silent) == 1) for _ in may_be_silent]
        self._may_be_silent = may_be_silent

    def push(self, index: int, seconds: float, block: Floats) -> Iterator[Floats | Gap]:
        """Take a block that arrived at the time `seconds`, and yield what is ready. A long gap comes in pieces."""
        yield from self._gap_unless_brief(index, self._sides[index].push(block, seconds * SAMPLE_RATE))
        latest = max(side.end for side in self._sides)
        for other, side in enumerate(self._sides):
            yield from self._gap(other, side.pad_to(latest - _PATIENCE_SAMPLES))
        yield from self._take(min(len(side.ready) for side in self._sides))

    def finish(self, seconds: float = 0.0) -> Iterator[Floats | Gap]:
        """Yield all that is left. A side that has not reached the time `seconds` gets a gap."""
        for index, side in enumerate(self._sides):
            yield from self._gap_unless_brief(index, side.release())
        end = max(round(seconds * SAMPLE_RATE) - self._sides[0].skew, *(side.end for side in self._sides))
        for index, side in enumerate(self._sides):
            yield from self._gap_unless_brief(index, range(side.end, end))
        latest = max(side.end for side in self._sides)
        for side in self._sides:
            side.pad_to(latest)
        yield from self._take(len(self._sides[0].ready))

    def _gap_unless_brief(self, index: int, silence: range) -> list[Gap]:
        return self._gap(index, silence) if len(silence) >= MIN_LOSS_SECONDS * SAMPLE_RATE else []

    def _gap(self, index: int, silence: range) -> list[Gap]:
        if not silence or self._may_be_silent[index] or not self._sides[index].has_begun:
            return []
        start, end = (round(position / SAMPLE_RATE, 3) for position in (silence.start, silence.stop))
        return [Gap(start, end, index + 1 if len(self._sides) > 1 else None, reason="dropped")]

    def _take(self, count: int) -> Iterator[Floats]:
        if count:
            block = np.column_stack([side.ready[:count] for side in self._sides])
            for side in self._sides:
                side.ready = side.ready[count:]
            yield block


def record(microphones: Sequence[Microphone], stopping: threading.Event) -> Iterator[Floats | Gap]:
    """Record until `stopping` is set, or until no device has sent anything for some seconds."""
    arrived: _Arrivals = queue.SimpleQueue()
    sides = Sides([microphone.may_send_nothing for microphone in microphones])
    for index, microphone in enumerate(microphones):
        arguments = index, microphone, arrived, stopping
        threading.Thread(target=_listen, args=arguments, name="parakeet-device", daemon=True).start()
    began = math.inf
    silent_seconds = 0.0
    try:
        while not (stopping.is_set() and arrived.empty()):
            try:
                item = arrived.get(timeout=_RETRY_SECONDS)
            except queue.Empty:
                silent_seconds += _RETRY_SECONDS
                if silent_seconds < _GIVE_UP_SECONDS:
                    continue
                names = " and ".join(microphone.name for microphone in microphones)
                item = MicrophoneError(f"{names} stopped sending audio; check the device and the sound server")
            if isinstance(item, MicrophoneError):
                yield from sides.finish()
                raise item
            index, arrival, block = item
            silent_seconds = 0.0
            if began == math.inf:
                began = arrival - len(block) / SAMPLE_RATE
            yield from sides.push(index, arrival - began, block)
        yield from sides.finish(max(time.monotonic() - began, 0))
    finally:
        stopping.set()


def _listen(index: int, microphone: Microphone, arrived: _Arrivals, stopping: threading.Event) -> None:
    """Pass one device's blocks on. Once it has worked, it is opened again and again whenever it fails."""
    has_worked = is_gone = False
    while not stopping.is_set():
        try:
            with closing(timed_blocks(found_again(microphone) if is_gone else microphone)) as blocks:
                for arrival, block in blocks:
                    arrived.put((index, arrival, block))
                    if stopping.is_set():
                        return
                    if is_gone:
                        _log.info("%s is back", microphone.name)
                    has_worked, is_gone = True, False
        except MicrophoneError as error:
            if not has_worked:
                return arrived.put(error)
            if not is_gone and not stopping.is_set():
                _log.warning("%s has gone; it is used again if it returns", microphone.name)
            stopping.wait(_RETRY_SECONDS if is_gone else 0)
            is_gone = True
