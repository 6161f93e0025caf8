"""Following folders: each recording is handed on once it has stopped growing, and again whenever it has changed."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from parakeet_cli.batch.find import recordings_in, warn_of_unknown

SETTLE_SECONDS = 3.0  # a writer that pauses for longer only has its file transcribed twice
_IDLE_FACTOR = 50  # of the time that a scan takes, so that a large tree costs 2% of a core
_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.5, 30.0
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 5.0, 600.0  # the wait doubles from one to the other


@dataclass
class _Seen:
    stamp: tuple[int, ...]
    due: float  # when it is to be handed on
    retry_seconds: float = _FIRST_RETRY_SECONDS
    error: str = ""  # the last that was reported


class Watcher:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._seen = dict[Path, _Seen]()
        self._unknown = set[Path]()

    def __iter__(self) -> Iterator[tuple[set[Path], list[Path]]]:
        """Yield, for ever, the recordings that are ready, and all that are there."""
        while True:
            began = time.monotonic()
            self._scan()
            pause = min(max(_IDLE_FACTOR * (time.monotonic() - began), _MIN_PAUSE_SECONDS), _MAX_PAUSE_SECONDS)
            if ready := {path for path, seen in self._seen.items() if seen.due <= began}:
                for path in ready:
                    self._seen[path].due = math.inf
                yield ready, list(self._seen)
            else:
                time.sleep(pause)

    def retry(self, path: Path, error: str) -> bool:
        """Yield a file again after a wait. Return True if its error differs from the last one."""
        seen = self._seen[path]
        is_new, seen.error, seen.due = error != seen.error, error, time.monotonic() + seen.retry_seconds
        seen.retry_seconds = min(2 * seen.retry_seconds, _LAST_RETRY_SECONDS)
        return is_new

    def _scan(self) -> None:
        earlier, self._seen = self._seen, {}
        for recordings, unknown in map(recordings_in, self._folders):
            warn_of_unknown([path for path in unknown if path not in self._unknown])
            self._unknown.update(unknown)
            for path in recordings:
                stamp, seen = _stamp(path), earlier.get(path)
                is_same = seen and seen.stamp == stamp
                self._seen[path] = seen if seen and is_same else _Seen(stamp, time.monotonic() + SETTLE_SECONDS)


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        facts = path.stat()
        return facts.st_size, facts.st_mtime_ns, facts.st_ino
    return ()
