"""Where the work went, summed over threads, for `bench` and `--verbose`."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Stats:
    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)  # by stage
        self.frames: Counter[str] = Counter()  # "encoded" in all, and "repaired" of those
        self._lock = threading.Lock()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            with self._lock:
                self.seconds[stage] += time.perf_counter() - began

    def count(self, kind: str, frames: int) -> None:
        with self._lock:
            self.frames[kind] += frames
