"""Running a stream under asyncio, without blocking the event loop."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from numpy.typing import ArrayLike

from parakeet_cli.api.stream import Stream
from parakeet_cli.errors import ParakeetError
from parakeet_cli.events import Event

_TICK_SECONDS = 0.02  # short beside the wait for an utterance's end


async def events_of(stream: Stream, blocks: AsyncIterable[ArrayLike | bytes]) -> AsyncGenerator[Event, None]:
    """Yield the events of these blocks. They go on being read while the caller is busy with an event.

    An error of the source or of the model is raised after the last words.
    """
    thread = ThreadPoolExecutor(1, "parakeet-stream")  # a stream takes one call at a time
    ready: deque[Event] = deque()

    def in_thread(call: Callable[[], list[Event] | None]) -> Awaitable[None]:
        return asyncio.get_running_loop().run_in_executor(thread, lambda: ready.extend(call() or ()))

    async def feed_all() -> None:
        async for block in blocks:
            await in_thread(partial(stream.feed, block))

    feeding = asyncio.create_task(feed_all())
    try:
        while not (feeding.done() and stream.is_drained()):
            if feeding.done():
                await in_thread(stream.end)
            await in_thread(stream.poll)
            if not ready:
                await asyncio.sleep(_TICK_SECONDS)
            while ready:
                yield ready.popleft()
        await feeding
    except ParakeetError:
        while ready:
            yield ready.popleft()
        raise
    finally:
        feeding.cancel()
        thread.submit(stream.close)
        thread.shutdown(wait=False)
        await asyncio.gather(feeding, return_exceptions=True)
