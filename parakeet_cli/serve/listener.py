"""Feeding a session from a connection, without blocking the other connections."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import ExitStack
from typing import TypeVar

from parakeet_cli.engine.batcher import JobQueue, Priority
from parakeet_cli.engine.session import Session
from parakeet_cli.engine.stream import POLL_SECONDS
from parakeet_cli.events import Event
from parakeet_cli.options import Options
from parakeet_cli.serve.protocol import Refusal
from parakeet_cli.serve.service import Service
from parakeet_cli.units import SAMPLE_RATE, Floats

T = TypeVar("T")
_TICK_SECONDS = 0.02  # short beside the wait for an utterance's end
_AHEAD_SECONDS = 30  # audio this far ahead of the clock is a recording, and must not hold up live speech


class Listener:
    """One connection's session. If it `ends_turns`, it is live. Otherwise it gives the same text as a file would."""

    def __init__(
        self, service: Service, options: Options, start: float, ends_turns: bool, fixed_wait: float | None = None
    ) -> None:
        self._fixed_wait = fixed_wait
        self.ends_turns, self.position = ends_turns, start
        self._service = service
        self._options = options
        self._start = start
        self._began = time.monotonic()
        self._queue = JobQueue(service.engine.batcher, live=True)
        self._session: Session | None = None
        self._held = ExitStack()
        self._held.enter_context(service.transcription())

    async def feed(self, samples: Floats) -> list[Event]:
        self.position += len(samples) / SAMPLE_RATE
        if not self.ends_turns:  # its text is kept until the end
            self._service.require_within_length(self.position - self._start)
        if self.position - self._start > time.monotonic() - self._began + _AHEAD_SECONDS:
            self._queue.priority = Priority.FILE
        return await self._service.in_thread(self._feed, samples)

    def poll(self, partials: bool = False) -> list[Event]:
        return self._session.poll(0, partials) if self._session else []

    async def finish(self) -> list[Event]:
        try:
            return await self._service.in_thread(self._finish)
        finally:
            self.close()

    def close(self) -> None:
        self._held.close()
        if self._session:
            self._session.close()

    def _feed(self, samples: Floats) -> list[Event]:
        self._session = self._session or Session(
            self._service.engine,
            self._options,
            start=self._start,
            live=self.ends_turns,
            by_word=True,
            queue=self._queue,
            fixed_wait=self._fixed_wait,
        )
        if self._session.error:
            raise self._session.error
        return self._session.feed(samples)

    def _finish(self) -> list[Event]:
        events: list[Event] = []
        if self._session:
            self._session.end()
            while not self._session.is_drained():
                events += self._session.poll(POLL_SECONDS)
            if self._session.error:
                raise self._session.error
        return events


async def with_ticks(service: Service, receive: Callable[[], Awaitable[T]]) -> AsyncGenerator[T | None, None]:
    """Yield a connection's messages, and None whenever there is none for a moment."""
    while True:
        waiting = asyncio.ensure_future(receive())
        since = time.monotonic()
        try:
            while not (await asyncio.wait([waiting], timeout=_TICK_SECONDS))[0]:
                if time.monotonic() - since > service.settings.idle_seconds:
                    raise Refusal(
                        f"nothing came for {service.settings.idle_seconds:g} s; connect again", 408, "timeout"
                    )
                yield None
        finally:
            waiting.cancel()
        yield waiting.result()
