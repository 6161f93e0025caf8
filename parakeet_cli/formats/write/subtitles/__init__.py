"""SRT and WebVTT."""

import html
import math
import re

from parakeet_cli.events import EndOfUtterance, Event, Segment
from parakeet_cli.formats.write.subtitles.cues import Cue, break_segment, marked_up
from parakeet_cli.formats.write.subtitles.lines import CueWord
from parakeet_cli.formats.write.subtitles.schedule import Schedule
from parakeet_cli.formats.write.writer import TurnLabels, Writer
from parakeet_cli.text.function_words import LanguageGuess

_KEPT_CUES = 4  # joining seldom reaches further back. Live, only the last is kept


def timestamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


class SrtWriter(Writer):
    def _begin(self) -> None:
        self._schedule, self._turns, self._guess = Schedule(self._style), TurnLabels(), LanguageGuess()
        self._count = 0

    def write(self, event: Event) -> None:
        if isinstance(event, Segment) and any(
            word.aligned for word in event.words
        ):  # else it has no time to be shown at
            language = event.language or self._guess.after(word.text for word in event.words)
            self._schedule.add(break_segment(event, self._label(event), language, self._style))
            horizon = event.start if self._info.labelled else math.inf
            self._show(self._schedule.release(horizon, keep=1 if self._info.live else _KEPT_CUES))
        elif isinstance(event, EndOfUtterance) and self._info.live:
            self._show(self._schedule.release_all(event.time))

    def close(self, duration: float) -> None:
        self._show(self._schedule.release_all(duration))

    def _label(self, segment: Segment) -> str:
        return "" if self._style.no_names else self._turns.label(segment)

    def _show(self, cues: list[Cue]) -> None:
        for cue in cues:
            self._count += 1
            self._sink(self._block(cue) + "\n\n")

    def _block(self, cue: Cue) -> str:
        text = "\n".join(marked_up(line, _srt_text) for _, lines in cue.timed_lines(self._style) for line in lines)
        return f"{self._count}\n{timestamp(cue.start, ',')} --> {timestamp(cue.end, ',')}\n{text}"


class VttWriter(SrtWriter):
    def _begin(self) -> None:
        super()._begin()
        self._sink("WEBVTT\n\n")

    def _label(self, segment: Segment) -> str:
        return ""  # every cue has a voice tag

    def _block(self, cue: Cue) -> str:
        def written(word: CueWord) -> str:
            is_timed = self._style.words and cue.start < word.start < cue.end
            return f"<{timestamp(word.start, '.')}>" * is_timed + _vtt_text(word.text)

        voices = [
            (None if self._style.no_names else speaker, "\n".join(marked_up(line, written) for line in lines))
            for speaker, lines in cue.timed_lines(self._style)
        ]
        text = "\n".join(f"<v {_vtt_text(speaker)}>{said}</v>" if speaker else said for speaker, said in voices)
        return f"{timestamp(cue.start, '.')} --> {timestamp(cue.end, '.')}\n{text}"


def _srt_text(word: CueWord) -> str:
    """SRT has no escapes. An invisible word joiner keeps players from seeing a tag or an arrow."""
    return re.sub(r"[<{\\]|--(?=>)", "\\g<0>\u2060", word.text)


def _vtt_text(text: str) -> str:
    return html.escape(text, quote=False).replace("{", "{\u2060")  # players hide {\...}
