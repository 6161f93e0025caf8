"""Transcribing audio block by block, for a program that has its own source."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from parakeet_cli.audio.live.pcm import PcmDecoder
from parakeet_cli.engine.session import Session
from parakeet_cli.engine.stream import POLL_SECONDS
from parakeet_cli.errors import InputError, UsageError
from parakeet_cli.events import EndOfUtterance, Event, Segment, Words
from parakeet_cli.transcript.segments import Utterances
from parakeet_cli.transcript.tidying import Tidier
from parakeet_cli.units import MAX_SAMPLE, as_floats


class Stream:
    """Takes audio, and returns events. Use each stream from one thread at a time.

    If the model fails, the words before the failure are returned first, and the next call raises the error.
    """

    def __init__(self, session: Session, partials: bool, rate: int, channels: int, tidier: Tidier) -> None:
        self._decoder = PcmDecoder("the stream", rate, channels)
        self._session, self._partials = session, partials
        self._tidier, self._utterances = tidier, Utterances()
        self._unread: list[Event] = []
        self._ended = False

    def feed(self, block: ArrayLike | bytes) -> list[Event]:
        """Take samples as [time] or [time, channels], or 16-bit PCM as bytes, and return the events that are ready."""
        if self._ended:
            raise UsageError("this stream has ended; open another")
        if not isinstance(block, np.ndarray) and (data := _bytes_of(block)) is not None:
            return self._deliver(self._session.feed(self._decoder.push(data)))
        samples = as_floats(block)
        channels = self._decoder.channels
        columns = samples[:, None] if samples.ndim == 1 else samples
        if columns.shape[1:] != (channels,) or not (np.abs(samples) < MAX_SAMPLE).all():
            raise InputError(
                f"a block must be [time] or [time, {channels}], without NaN or infinity; check it, and `channels`"
            )
        return self._deliver(self._session.feed(self._decoder.convert(columns)))

    def poll(self, timeout: float = 0.0) -> list[Event]:
        """Return the events that are ready, waiting up to `timeout` seconds for one."""
        return self._deliver(self._session.poll(timeout, self._partials))

    def finish(self) -> list[Event]:
        """End the audio, and wait for the remaining events. If this raises, `poll` has the words before the failure."""
        self.end()
        while not self._session.is_drained():
            self._unread += self._session.poll(POLL_SECONDS)
        if self._session.error:
            raise self._session.error
        return self._deliver([])

    def end(self) -> None:
        """End the audio without waiting."""
        if not self._ended:
            self._unread += self._session.feed(self._decoder.push(b"", last=True))
        self._ended = True
        self._session.end()

    def is_drained(self) -> bool:
        """Return True if the audio has ended and every event has been returned.

        After a failure, `poll` raises instead.
        """
        return self._session.is_drained() and not self._unread and not self._session.error

    def cancel(self) -> None:
        """End the stream, and abandon the unfinished work."""
        self._ended = True
        self._session.close()

    close = cancel

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _deliver(self, new: list[Event]) -> list[Event]:
        events = [tidied for event in self._unread + new if (tidied := self._tidied(event))]
        self._unread = []
        if not events and self._session.error and self._session.is_drained():
            raise self._session.error
        return events

    def _tidied(self, event: Event) -> Event | None:
        if isinstance(event, Segment):  # its words have come already
            return None
        if isinstance(event, Words):
            if words := self._tidier.tidy(event):
                self._utterances.add(words)
            return words
        return self._utterances.close(event) if isinstance(event, EndOfUtterance) else event


def _bytes_of(block: Any) -> bytes | None:
    """Return the content of a buffer of bytes, such as sounddevice's raw streams give, or None for anything else."""
    try:
        view = memoryview(block)
    except TypeError:
        return None
    return view.tobytes() if view.itemsize == 1 else None
