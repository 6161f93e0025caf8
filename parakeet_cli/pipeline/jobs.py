"""What a stream asks of the workers that run its model."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from parakeet_cli.models.interface import Cancel

T = TypeVar("T")


@dataclass(frozen=True)
class Job(Generic[T]):
    future: Future[T] = field(default_factory=Future)
    switch: Cancel = field(default_factory=Cancel)

    def cancel(self) -> None:
        """Keep the job from starting, or stop it where it is."""
        self.future.cancel()
        self.switch.set()


class Submit(Protocol):
    def __call__(self, work: Callable[[Cancel], T], partial: bool = False) -> Job[T]:
        """Never waits. Jobs start in the order given, but one for `partial` text only when a worker is idle."""
