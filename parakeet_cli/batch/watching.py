"""Following folders: each recording is handed on once it has stopped growing, and again whenever it has changed."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from parakeet_cli.batch.find import recordings_in
from parakeet_cli.batch.sources import RECORDING, Sources, sources_at

SETTLE_SECONDS = 3.0  # a writer that pauses for longer only has its file transcribed twice
_LOOK_SECONDS = 0.5
_IDLE_FACTOR = 50  # of the time that a look takes, so that a large tree costs 2% of a core


def settled_in(folders: Sequence[Path]) -> Iterator[tuple[set[Path], list[Path]]]:
    """For ever: the recordings that are ready, and all that are there."""
    since: dict[Path, tuple[Sources, float]] = {}  # how each has looked, since when
    handed: dict[Path, Sources] = {}
    while True:
        began = time.monotonic()
        looks = {path: sources_at({RECORDING: path}) for folder in folders for path in recordings_in(folder)[0]}
        since = {p: since[p] if p in since and since[p][0] == look else (look, began) for p, look in looks.items()}
        handed = {path: look for path, look in handed.items() if looks.get(path) == look}
        ready = {path for path, (_, first) in since.items() if began - first >= SETTLE_SECONDS and path not in handed}
        handed |= {path: looks[path] for path in ready}
        pause = max(_LOOK_SECONDS, _IDLE_FACTOR * (time.monotonic() - began))
        if ready:
            yield ready, list(looks)
        else:
            time.sleep(pause)
