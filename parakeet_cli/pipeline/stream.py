"""The interface of a recording that is being recognised."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.errors import ExitCode, ParakeetError
from parakeet_cli.events import Event
from parakeet_cli.units import MAX_SAMPLE, SAMPLE_RATE, Floats, as_floats


class Stream(ABC):
    """Audio in, events out. Use each stream from one thread at a time."""

    _ended = False

    def feed(self, block: NDArray[Any]) -> list[Event]:
        """Take any number of mono 16 kHz samples, and return the events that are ready."""
        samples = as_floats(block)
        if self._ended:
            raise ParakeetError("this stream has ended; open another", ExitCode.USAGE)
        if samples.ndim != 1 or not (np.abs(samples) < MAX_SAMPLE).all():
            raise ParakeetError("a block must be a one-dimensional array without NaN or infinite samples")
        return [e for at in range(0, len(samples), SAMPLE_RATE) for e in self._take(samples[at : at + SAMPLE_RATE])]

    def finish(self) -> list[Event]:
        """End the audio, and wait for the remaining events."""
        self.end()
        events = self.poll()
        while not self.is_drained():
            events += self.poll(0.1)
        return events

    def end(self) -> None:
        """End the audio without waiting."""
        if not self._ended:
            self._ended = True
            self._flush()

    @abstractmethod
    def poll(self, timeout: float = 0.0) -> list[Event]:
        """The events that have become ready, waiting up to `timeout` seconds for work in hand."""

    @abstractmethod
    def cancel(self) -> None:
        """End the stream, and abandon the work in hand."""

    @abstractmethod
    def _take(self, samples: Floats) -> list[Event]: ...

    @abstractmethod
    def _flush(self) -> None: ...

    @abstractmethod
    def is_drained(self) -> bool:
        """Whether the audio has ended and every event has been returned."""
