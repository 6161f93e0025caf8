"""Sharing a machine's GPUs between processes: those of one command, a cluster's workers, or several commands."""

import hashlib
import tempfile
from functools import cache
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def claim_gpu(gpus: int) -> int:
    """Each process takes the first free place, and keeps it for as long as it lives."""
    return _place()[0] % gpus


@cache
def _place() -> tuple[int, BaseFileLock]:
    user = hashlib.sha256(bytes(Path.home())).hexdigest()[:8]
    places = count()
    while True:
        lock = FileLock(
            Path(tempfile.gettempdir(), f"parakeet-{user}-gpu-{(place := next(places))}"), thread_local=False
        )
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        return place, lock
