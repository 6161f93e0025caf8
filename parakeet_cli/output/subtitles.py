"""SRT and WebVTT."""

import html
import math
import re

from parakeet_cli.events import EndOfUtterance, Event, Segment
from parakeet_cli.output.cues import Cue, break_segment
from parakeet_cli.output.schedule import Schedule
from parakeet_cli.output.writer import Writer


def _timestamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


class SrtWriter(Writer):
    def _begin(self) -> None:
        self._schedule = Schedule(self._style.max_cue_seconds)
        self._count = 0

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            self._schedule.add(break_segment(event, self._style))
            self._show(self._schedule.release(event.start if self._info.labelled else event.end))
        elif isinstance(event, EndOfUtterance) and not self._info.labelled:
            self._show(self._schedule.release(math.inf, limit=event.time))

    def close(self, duration: float) -> None:
        self._show(self._schedule.release(math.inf, limit=duration))

    def _show(self, cues: list[Cue]) -> None:
        for cue in cues:
            self._count += 1
            self._sink(self._block(cue) + "\n\n")

    def _block(self, cue: Cue) -> str:
        # SRT has no escapes. An invisible word joiner keeps players from seeing a tag or an arrow.
        text = re.sub(r"[<{\\]|--(?=>)", "\\g<0>\u2060", "\n".join(cue.lines))
        return f"{self._count}\n{_timestamp(cue.start, ',')} --> {_timestamp(cue.end, ',')}\n{text}"


class VttWriter(SrtWriter):
    def _begin(self) -> None:
        super()._begin()
        self._sink("WEBVTT\n\n")

    def _block(self, cue: Cue) -> str:
        text = html.escape("\n".join(cue.lines), quote=False).replace("{", "{\u2060")  # players hide {\...}
        return f"{_timestamp(cue.start, '.')} --> {_timestamp(cue.end, '.')}\n{text}"
