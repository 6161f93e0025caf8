"""What the two kinds of stream have in common."""

from dataclasses import dataclass
from typing import Protocol

from parakeet_cli.events import Event
from parakeet_cli.units import Floats


@dataclass(frozen=True)
class Origin:
    """Where a stream's audio lies in its recording."""

    start: float = 0.0
    channel: int | None = None


class ChannelStream(Protocol):
    """One channel's 16 kHz samples in; its words, gaps and utterance ends out."""

    @property
    def error(self) -> BaseException | None:
        """What failed in the model. The stream then ends, with the words that it had before."""

    def feed(self, samples: Floats) -> None: ...

    def end(self) -> None:
        """There is no more audio."""

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        """The events that are ready, waiting up to `timeout` seconds for work in hand."""

    def cancel(self) -> None:
        """Abandon the work in hand."""

    def is_drained(self) -> bool:
        """Whether the last event has been returned."""
