"""Reading a pipe on a thread of its own, so that results and Ctrl-C do not wait for it."""

import queue
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from typing import TypeVar

T = TypeVar("T")
_WAIT_SECONDS = 0.1


def in_background(items: Generator[T, None, None]) -> Generator[T | None, None, None]:
    """The same items and errors, with None whenever a tenth of a second passes without one."""
    waiting: queue.Queue[T | Exception] = queue.Queue(maxsize=64)
    closed = threading.Event()

    def put(item: T | Exception) -> bool:
        while not closed.is_set():
            with suppress(queue.Full):
                waiting.put(item, timeout=_WAIT_SECONDS)
                return True
        return False

    def read() -> None:
        try:
            with closing(items):
                all(map(put, items))
            put(StopIteration())
        except Exception as error:
            put(error)

    threading.Thread(target=read, name="parakeet-reader", daemon=True).start()
    try:
        while True:
            try:
                item = waiting.get(timeout=_WAIT_SECONDS)
            except queue.Empty:
                yield None
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        closed.set()
