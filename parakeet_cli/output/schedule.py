"""When each cue is shown: in order, never two at once, and long enough to read."""

import math
from dataclasses import replace

from parakeet_cli.output.cues import Cue

MIN_CUE_SECONDS = 0.8
_CROWDED_SECONDS = 0.4  # the least that a cue gets when another channel talks over it


class Schedule:
    def __init__(self, max_cue_seconds: float) -> None:
        self._longest = max_cue_seconds
        self._waiting: list[Cue] = []
        self._free_from = 0.0

    def add(self, cues: list[Cue]) -> None:
        self._waiting = sorted([*self._waiting, *cues], key=lambda cue: cue.start)

    def release(self, horizon: float, limit: float = math.inf) -> list[Cue]:
        """The cues whose times are settled, if none is added before `horizon` or is held past `limit`."""
        ready = []
        while self._waiting:
            cue = self._waiting[0]
            following = self._waiting[1].start if len(self._waiting) > 1 else math.inf
            start = max(cue.start, self._free_from)
            spoken = min(
                max(cue.end, start + (_CROWDED_SECONDS if start > cue.start else 0.001)), start + self._longest
            )
            end = max(spoken, min(start + MIN_CUE_SECONDS, following, limit))
            if end > horizon:
                break
            self._free_from = round(end, 3)
            ready.append(replace(self._waiting.pop(0), start=start, end=self._free_from))
        return ready
