"""Longest first, so that no long file is left running alone at the end."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress

from parakeet_cli.batch.task import Task, open_source
from parakeet_cli.errors import ParakeetError


def longest_first(tasks: Sequence[Task]) -> list[Task]:
    """Opening every file would take long, so a length is its size times the seconds in a byte of its kind."""
    seconds_per_byte: dict[str, float] = {}

    def seconds(task: Task) -> float:
        kind = task.source.suffix.lower()
        with suppress(OSError, ParakeetError):
            size = os.path.getsize(task.source)
            if kind not in seconds_per_byte:
                with closing(open_source(task)) as recording:
                    seconds_per_byte[kind] = (recording.duration or 1) / size
            return size * seconds_per_byte[kind]
        return 0.0

    return sorted(tasks, key=seconds, reverse=True)
