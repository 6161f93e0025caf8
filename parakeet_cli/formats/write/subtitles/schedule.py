"""Timing cues so that they are in order, never overlap, and last long enough to read. Times here are milliseconds."""

import math
from typing import NamedTuple

from parakeet_cli.formats.cue_rules import reading_seconds
from parakeet_cli.formats.style import Style
from parakeet_cli.formats.write.subtitles.cues import Cue, joined, parts_a_phrase

_GAP = 84  # two frames at 24 a second, so that the eye sees the change
_DRIFT = 199  # a cue may come this much before or after its first word
_CROWDED = 400  # the least that a cue gets when another channel talks over it
_NEVER = 10**15


class _Slot(NamedTuple):
    start: int
    end: int
    shortfall: int  # by how much it is too brief to read


def _milliseconds(seconds: float) -> int:
    return round(min(seconds * 1000, _NEVER))


class Schedule:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._waiting: list[Cue] = []
        self._free_from = 0
        self._shortest = math.ceil(1000 * style.min_cue_seconds - 1e-6)

    def add(self, cues: list[Cue]) -> None:
        self._waiting = sorted([*self._waiting, *cues], key=lambda cue: cue.start)

    def release(self, horizon: float, keep: int) -> list[Cue]:
        """Return the final cues, given that none will be added before `horizon`.

        The last `keep` may still be joined.
        """
        self._join_hurried(horizon, _NEVER, is_last=False)
        return self._take(sum(cue.start <= horizon for cue in self._waiting) - keep, _NEVER)

    def release_all(self, until: float) -> list[Cue]:
        """Return all the remaining cues. None is shown past `until`."""
        self._join_hurried(math.inf, _milliseconds(until), is_last=True)
        return self._take(len(self._waiting), _milliseconds(until))

    def _take(self, count: int, until: int) -> list[Cue]:
        slots = self._slots(until)[: max(count, 0)]
        ready = [self._waiting.pop(0).shown_from(slot.start / 1000, slot.end / 1000) for slot in slots]
        self._free_from = slots[-1].end + _GAP if slots else self._free_from
        return ready

    def _join_hurried(self, horizon: float, until: int, is_last: bool) -> None:
        """Join each cue that is too brief to read with a neighbour, preferably one of the same speaker.

        Reading speed alone is not worth a line that ends on an article.
        """
        while True:
            known = sum(cue.start <= horizon for cue in self._waiting)
            slots = self._slots(until)[: known - (not is_last)]
            hurried = [index for index, slot in enumerate(slots) if slot.shortfall]
            choices = [
                (index, len(both.voices), len(both.text) / (both.end - both.start + 1e-3), first, both)
                for index in hurried
                for first in (index - 1, index)
                if 0 <= first < known - 1
                and (both := joined(self._waiting[first], self._waiting[first + 1], self._style))
                and (slots[index].end - slots[index].start < self._shortest or not parts_a_phrase(both, self._style))
            ]
            if not choices:
                return
            *_, first, both = min(choices, key=lambda choice: choice[:4])
            self._waiting[first : first + 2] = [both]

    def _slots(self, until: int) -> list[_Slot]:
        slots: list[_Slot] = []
        for index, cue in enumerate(self._waiting):
            following = self._waiting[index + 1 : index + 2]
            free_from = slots[-1].end + _GAP if slots else self._free_from
            slots.append(self._slot(cue, free_from, _milliseconds(following[0].start) if following else None, until))
        return slots

    def _slot(self, cue: Cue, free_from: int, next_start: int | None, until: int) -> _Slot:
        """Time a cue. For reading time it is first held longer, then begun early, and only then delays the next one."""
        said, ended = _milliseconds(cue.start), _milliseconds(cue.end)
        shortest = self._shortest
        longest = _milliseconds(self._style.max_cue_seconds)
        needed = min(max(shortest, math.ceil(1000 * reading_seconds(cue.text, self._style) - 1e-6)), longest)
        start = max(said, free_from)
        if next_start is None:
            free_until = latest = max(until, ended)
        elif next_start < ended:  # two channels at once: the next one waits
            free_until = latest = ended
        else:
            free_until, latest = next_start - _GAP, next_start + _DRIFT - _GAP
        end = min(max(ended, start + needed), free_until, start + longest)
        start = max(min(start, end - needed), said - _DRIFT, free_from)
        shortfall = max(needed - (end - start), 0)
        least = _CROWDED if start > said + _DRIFT else 1
        return _Slot(start, max(end, min(start + shortest, latest), start + least), shortfall)
