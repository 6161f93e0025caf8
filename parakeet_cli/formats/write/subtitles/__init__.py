"""Writing subtitles as SRT, WebVTT and ASS."""

import html
import math
import re
from itertools import pairwise

from parakeet_cli.events import EndOfUtterance, Event, Segment, Word
from parakeet_cli.formats.write.subtitles.cues import Cue, break_segment, cues_as_read, marked_up
from parakeet_cli.formats.write.subtitles.lines import CueWord
from parakeet_cli.formats.write.subtitles.schedule import Schedule
from parakeet_cli.formats.write.writer import TurnLabels, Writer
from parakeet_cli.text.function_words import LanguageFromText

_KEPT_CUES = 4  # cues are held back in case they are joined, which seldom reaches further; live, only one is

NAME_SEPARATOR = " / "  # in a cue of two speakers
# No escape works in every player, so these signs become their full-width forms. The joiner tells those from the user's.
_ESCAPES = {"\\": "\\\u2060", "{": "\uff5b\u2060", "}": "\uff5d\u2060"}
_NAME_ESCAPES = {",": "\uff0c\u2060", NAME_SEPARATOR: " /\u2060 "}


def timestamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


class SrtWriter(Writer):
    def _begin(self) -> None:
        self._schedule = Schedule(self._style)
        self._turns = TurnLabels()
        self._text_language = LanguageFromText()
        self._count = 0
        self._in_their_cues: list[Word] = []

    def write(self, event: Event) -> None:
        has_time = isinstance(event, Segment) and any(word.aligned for word in event.words)
        if isinstance(event, Segment) and event.words[0].cue and self._style.keeps_cues and not self._style.lines:
            self._in_their_cues += event.words
        elif isinstance(event, Segment) and has_time:
            language = event.language or self._text_language.after(word.text for word in event.words)
            self._schedule.add(break_segment(event, self._label(event), language, self._style))
            horizon = event.start if self._info.labelled else math.inf
            self._show(self._schedule.release(horizon, keep=1 if self._info.live else _KEPT_CUES))
        elif isinstance(event, EndOfUtterance) and self._info.live:
            self._show(self._schedule.release_all(event.time))

    def close(self, duration: float) -> None:
        self._show([*cues_as_read(self._in_their_cues, self._label), *self._schedule.release_all(duration)])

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
            return (f"<{timestamp(word.start, '.')}>" if is_timed else "") + _vtt_text(word.text)

        voices = [
            (None if self._style.no_names else speaker, "\n".join(marked_up(line, written) for line in lines))
            for speaker, lines in cue.timed_lines(self._style)
        ]
        text = "\n".join(f"<v {_vtt_text(speaker)}>{said}</v>" if speaker else said for speaker, said in voices)
        return f"{timestamp(cue.start, '.')} --> {timestamp(cue.end, '.')}\n{text}"


def _srt_text(word: CueWord) -> str:
    """Keep players from seeing a tag or an arrow in a word.

    SRT has no escapes, so an invisible word joiner is inserted.
    """
    return re.sub(r"[<{\\]|--(?=>)", "\\g<0>\u2060", word.text)


def _vtt_text(text: str) -> str:
    return html.escape(text, quote=False).replace("{", "{\u2060")  # players hide {\...}


def _escaped(text: str, escapes: dict[str, str] = _ESCAPES) -> str:
    for sign, twin in escapes.items():
        text = text.replace(sign, twin)
    return text


def unescaped(text: str) -> str:
    return _escaped(text, {twin: sign for sign, twin in (_ESCAPES | _NAME_ESCAPES).items()})


class AssWriter(SrtWriter):
    def _begin(self) -> None:
        import pysubs2

        super()._begin()
        self._file = pysubs2.SSAFile()
        self._file.info |= {"PlayResX": "384", "PlayResY": "288"}
        self._file.styles["Default"].secondarycolor = pysubs2.Color(160, 160, 160)  # of words that are still to come

    def close(self, duration: float) -> None:
        super().close(duration)
        self._sink(self._file.to_string("ass"))

    def _label(self, segment: Segment) -> str:
        return ""

    def _show(self, cues: list[Cue]) -> None:
        import pysubs2

        for cue in cues:
            speakers = [voice.speaker or "" for voice in cue.voices]
            is_named = any(speakers) and not self._style.no_names
            name = NAME_SEPARATOR.join(_escaped(speaker, _NAME_ESCAPES) for speaker in speakers) * is_named
            self._file.append(
                pysubs2.SSAEvent(round(1000 * cue.start), round(1000 * cue.end), self._text(cue), name=name)
            )

    def _text(self, cue: Cue) -> str:
        r"""Each `\k` is the time until the next, in hundredths, and the first counts from the cue's start."""
        lines = [line for _, own in cue.timed_lines(self._style) for line in own]
        times = [round(100 * time) for time in (cue.start, *(word.start for line in lines for word in line), cue.end)]
        tags = iter((f"{{\\k{b - a}}}" if self._style.words else "") for a, b in pairwise(times))
        lead = next(tags).replace("{\\k0}", "")
        rows = (marked_up(line, lambda word: next(tags) + _escaped(word.text), "{{\\i1}}{}{{\\i0}}") for line in lines)
        return lead + "\\N".join(rows)
