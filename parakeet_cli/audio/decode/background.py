"""Reading a pipe on a thread of its own, so that results and Ctrl-C do not wait for it."""

import queue
import threading
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


def in_background(items: Iterator[T]) -> Iterator[T | None]:
    """The same items and errors, with None whenever a tenth of a second passes without one."""
    waiting: queue.Queue[T | Exception] = queue.Queue(maxsize=64)

    def read() -> None:
        try:
            for item in items:
                waiting.put(item)
            waiting.put(StopIteration())
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = waiting.get(timeout=0.1)
        except queue.Empty:
            yield None
            continue
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            raise item
        yield item
