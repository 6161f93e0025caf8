"""The backlog between a live source and the model. The source never waits for the model."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

from parakeet_cli.events import Gap
from parakeet_cli.units import SAMPLE_RATE, Floats

BACKLOG_SECONDS = 60
_AHEAD_SECONDS = 10  # a source this far ahead of the clock is a recording, and can wait
_CLOSE_SECONDS = 0.2  # several blocks of any live source


@dataclass(frozen=True)
class Dropped:
    """Stands for audio that was dropped because the backlog was full."""

    samples: int


class Capture:
    """Reads `blocks` on a thread. `tap` is called with every block, even one that is then dropped.

    If the source has a `stopping` event, `stop` sets that, and the source is read to its end.
    """

    def __init__(
        self,
        blocks: Iterator[Floats | Gap],
        tap: Callable[[Floats], None] = lambda block: None,
        backlog_seconds: float = BACKLOG_SECONDS,
        stopping: threading.Event | None = None,
    ) -> None:
        self.error: Exception | None = None  # what ended the source, if anything did
        self.began = 0.0
        self._limit = backlog_seconds * SAMPLE_RATE
        self._waiting: deque[Floats | Gap | Dropped] = deque()
        self._size = 0
        self._stopped, self._stopping = False, stopping
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._read, args=(blocks, tap), name="parakeet-capture", daemon=True)

    def start(self) -> None:
        """Start reading, unless that has already begun."""
        if self._thread.ident is None:
            self.began = time.monotonic()
            self._thread.start()

    def wait_for_audio(self) -> None:
        """Wait for the first block. If the source fails first, raise its error."""
        with self._changed:
            while not self._waiting and not self._stopped:
                self._changed.wait(_CLOSE_SECONDS)
        if self.error and not self._waiting:
            raise self.error

    def stop(self) -> None:
        """Take no more audio. Safe in a signal handler."""
        if self._stopping and self._thread.is_alive():
            self._stopping.set()
        else:
            self._stopped = True

    def close(self) -> None:
        """Stop, and let the thread end. One that is waiting on a silent pipe ends with the pipe's next block."""
        self.stop()
        self._stopped = True
        with self._changed:
            self._changed.notify_all()
        if self._thread.is_alive():
            self._thread.join(_CLOSE_SECONDS)

    @property
    def is_over(self) -> bool:
        return self._stopped and not self._waiting

    def take(self, timeout: float) -> Floats | Gap | Dropped | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, timeout):
                return None
            item = self._waiting.popleft()
            self._size -= 0 if isinstance(item, Dropped | Gap) else len(item)
            self._changed.notify_all()
            return item

    def _read(self, blocks: Iterator[Floats | Gap], tap: Callable[[Floats], None]) -> None:
        count, can_wait = 0, False
        try:
            for block in blocks:
                if self._stopped:
                    break
                if isinstance(block, Gap):
                    self._waiting.append(block)
                    continue
                tap(block)
                count += len(block)
                can_wait |= count / SAMPLE_RATE - (time.monotonic() - self.began) > _AHEAD_SECONDS
                self._put(block, can_wait)
        except Exception as error:
            self.error = error
        self._stopped = True
        if isinstance(blocks, Generator):
            blocks.close()  # lets go of the device

    def _put(self, block: Floats, can_wait: bool) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not can_wait or self._stopped or self._size < self._limit)
            last = self._waiting[-1] if self._waiting else None
            # One long gap is better than many short ones.
            if isinstance(last, Dropped) and self._size > self._limit / 2:
                self._waiting[-1] = Dropped(last.samples + len(block))
            elif self._size >= self._limit:
                self._waiting.append(Dropped(len(block)))
            else:
                self._waiting.append(block)
                self._size += len(block)
            self._changed.notify_all()
