"""Writing subtitles as SRT, WebVTT, ASS and TTML, and for a video's track."""

import html
import math
import re
from collections import Counter
from itertools import groupby, pairwise
from typing import NamedTuple
from xml.etree import ElementTree

from parakeet_cli.events import EndOfUtterance, Event, Segment, Word
from parakeet_cli.formats.cue_rules import CueChecker, FrameRules, ShownCue, layout_faults
from parakeet_cli.formats.write.subtitles.cues import Cue, break_segment, cue_as_read, marked_up, words_by_cue
from parakeet_cli.formats.write.subtitles.framing import on_frames
from parakeet_cli.formats.write.subtitles.lines import CueWord
from parakeet_cli.formats.write.subtitles.schedule import Schedule
from parakeet_cli.formats.write.writer import TurnLabels, Writer
from parakeet_cli.text.function_words import LanguageFromText

_KEPT_CUES = 4  # cues are held back in case they are joined, which seldom reaches further; live, only one is

NAME_SEPARATOR = " / "  # in a cue of two speakers
# No escape works in every player, so these signs become their full-width forms. The joiner tells those from the user's.
_ESCAPES = {"\\": "\\\u2060", "{": "\uff5b\u2060", "}": "\uff5d\u2060"}
_NAME_ESCAPES = {",": "\uff0c\u2060", NAME_SEPARATOR: " /\u2060 "}
_ASS_ITALICS = "{{\\i1}}{}{{\\i0}}"
TTML = "http://www.w3.org/ns/ttml"
_XML = "{http://www.w3.org/XML/1998/namespace}"


def timestamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


class CueWriter(Writer):
    """Makes the cues that every subtitle format shows, and counts those that break a limit."""

    def _begin(self) -> None:
        self.count = self.misfits = 0
        self._schedule = Schedule(self._style)
        self._checker = CueChecker(self._style, self._info.picture)
        self._turns = TurnLabels()
        self._text_language = LanguageFromText()
        self._languages = Counter[str]()
        self._in_their_cues: list[Word] = []
        self._for_frames: list[Cue] = []

    @property
    def language(self) -> str | None:
        """Return the language that the user gave, or else that of most of the words."""
        return self._info.language or max(self._languages, key=self._languages.__getitem__, default=None)

    def write(self, event: Event) -> None:
        has_time = isinstance(event, Segment) and any(word.aligned for word in event.words)
        if isinstance(event, Segment) and event.words[0].cue and self._style.keeps_cues and not self._style.lines:
            self._in_their_cues += event.words
        elif isinstance(event, Segment) and has_time:
            self._schedule.add(break_segment(event, self._label(event), self._language_of(event), self._style))
            horizon = event.start if self._info.labelled else math.inf
            self._take(self._schedule.release(horizon, keep=1 if self._info.live else _KEPT_CUES))
        elif isinstance(event, EndOfUtterance) and self._info.live:
            self._take(self._schedule.release_all(event.time))

    def close(self, duration: float) -> None:
        for words in words_by_cue(self._in_their_cues):
            self._keep_or_mend([Segment(tuple(run)) for _, run in groupby(words, key=lambda word: word.speaker)])
        if self._in_their_cues:  # subtitles do not say where their recording ends
            duration += self._style.max_cue_seconds
        self._take(self._schedule.release_all(duration))
        rules = FrameRules(self._style, self._info.picture)
        for cue in on_frames(self._for_frames, rules, self._style, duration):
            self._show_checked(cue)

    def _keep_or_mend(self, segments: list[Segment]) -> None:
        """Handle a cue that was read from subtitles, which has a segment for each speaker."""
        style = self._style
        labels, languages = list(map(self._label, segments)), list(map(self._language_of, segments))
        cue = cue_as_read(segments, labels)
        if not style.mends_cues:
            self.count += 1
            self._show(cue)
            return
        if any(layout_faults(cue.plain_lines(style), style)) or cue.end - cue.start > style.max_cue_seconds:
            for segment, label, language in zip(segments, labels, languages, strict=True):
                self._schedule.add(break_segment(segment, label, language, style))
        else:
            self._schedule.add([cue])
        self._take(self._schedule.release(cue.start, keep=_KEPT_CUES))

    def _language_of(self, segment: Segment) -> str | None:
        language = self._info.language or segment.language
        language = language or self._text_language.after(word.text for word in segment.words)
        self._languages.update({language: len(segment.words)} if language else {})
        return language

    def _label(self, segment: Segment) -> str:
        return "" if self._style.no_names else self._turns.label(segment)

    def _take(self, scheduled: list[Cue]) -> None:
        if self._style.is_on_frames:  # those are timed all together, at the end
            self._for_frames += scheduled
        else:
            for cue in scheduled:
                self._show_checked(cue)

    def _show_checked(self, cue: Cue) -> None:
        self.count += 1
        self.misfits += bool(self._checker.faults_of(ShownCue(cue.start, cue.end, cue.plain_lines(self._style))))
        self._show(cue)

    def _show(self, cue: Cue) -> None:
        raise NotImplementedError

    def _lines(self, cue: Cue) -> list[list[CueWord]]:
        return [line for _, own in cue.timed_lines(self._style) for line in own]


class SrtWriter(CueWriter):
    def _show(self, cue: Cue) -> None:
        text = "\n".join(marked_up(line, _srt_text) for line in self._lines(cue))
        self._sink(f"{self.count}\n{timestamp(cue.start, ',')} --> {timestamp(cue.end, ',')}\n{text}\n\n")


class TrackCue(NamedTuple):
    start: int  # in milliseconds
    end: int
    srt: str  # the text as SRT has it
    runs: tuple[tuple[str, bool], ...]  # the plain text in stretches, each of which is in italics or not


class SubtitleTrack(NamedTuple):
    cues: list[TrackCue]
    language: str | None


class TrackWriter(CueWriter):
    """Gathers the cues for a video's track. It gives its sink nothing."""

    def _begin(self) -> None:
        super()._begin()
        self._cues: list[TrackCue] = []

    @property
    def track(self) -> SubtitleTrack:
        return SubtitleTrack(self._cues, self.language)

    def _show(self, cue: Cue) -> None:
        lines, runs = self._lines(cue), []
        for line in lines:
            for place, (is_italic, words) in enumerate(groupby(line, key=lambda word: word.italic)):
                runs += [(" " if place else "\n", False), (" ".join(word.text for word in words), is_italic)]
        srt = "\n".join(marked_up(line, _srt_text) for line in lines)
        self._cues.append(TrackCue(round(1000 * cue.start), round(1000 * cue.end), srt, tuple(runs[1:])))


class VttWriter(CueWriter):
    def _begin(self) -> None:
        super()._begin()
        self._sink("WEBVTT\n\n")

    def _label(self, segment: Segment) -> str:
        return ""  # every cue has a voice tag

    def _show(self, cue: Cue) -> None:
        def written(word: CueWord) -> str:
            is_timed = self._style.words and cue.start < word.start < cue.end
            return (f"<{timestamp(word.start, '.')}>" if is_timed else "") + _vtt_text(word.text)

        voices = [
            (None if self._style.no_names else speaker, "\n".join(marked_up(line, written) for line in lines))
            for speaker, lines in cue.timed_lines(self._style)
        ]
        text = "\n".join(f"<v {_vtt_text(speaker)}>{said}</v>" if speaker else said for speaker, said in voices)
        self._sink(f"{timestamp(cue.start, '.')} --> {timestamp(cue.end, '.')}\n{text}\n\n")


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


class AssWriter(CueWriter):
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

    def _show(self, cue: Cue) -> None:
        import pysubs2

        speakers = [voice.speaker or "" for voice in cue.voices]
        is_named = any(speakers) and not self._style.no_names
        name = NAME_SEPARATOR.join(_escaped(speaker, _NAME_ESCAPES) for speaker in speakers) * is_named
        self._file.append(pysubs2.SSAEvent(round(1000 * cue.start), round(1000 * cue.end), self._text(cue), name=name))

    def _text(self, cue: Cue) -> str:
        r"""Each `\k` is the time until the next, in hundredths, and the first counts from the cue's start."""
        lines = self._lines(cue)
        times = [round(100 * time) for time in (cue.start, *(word.start for line in lines for word in line), cue.end)]
        tags = iter((f"{{\\k{b - a}}}" if self._style.words else "") for a, b in pairwise(times))
        lead = next(tags).replace("{\\k0}", "")
        rows = (marked_up(line, lambda word: next(tags) + _escaped(word.text), _ASS_ITALICS) for line in lines)
        return lead + "\\N".join(rows)


class TtmlWriter(CueWriter):
    """Writes TTML through pysubs2, which takes the text of ASS."""

    def _begin(self) -> None:
        import pysubs2

        super()._begin()
        self._file = pysubs2.SSAFile()

    def _show(self, cue: Cue) -> None:
        import pysubs2

        rows = (marked_up(line, lambda word: _escaped(word.text), _ASS_ITALICS) for line in self._lines(cue))
        self._file.append(pysubs2.SSAEvent(round(1000 * cue.start), round(1000 * cue.end), "\\N".join(rows)))

    def close(self, duration: float) -> None:
        """Add what a valid document needs and pysubs2 leaves out: its language, and a place at the bottom."""
        super().close(duration)
        root = ElementTree.fromstring(self._file.to_string("ttml"))
        head, body = root
        style = head[0][0]
        style.set(f"{_XML}id", style.attrib.pop("id"))
        root.set(f"{_XML}lang", self.language or "")
        for element in root.iter():  # the prefixes are given by hand, since ElementTree would keep them for everyone
            element.tag = element.tag.removeprefix(f"{{{TTML}}}")
            element.attrib = {key.replace(f"{{{TTML}#styling}}", "tts:"): value for key, value in element.items()}
        root.attrib |= {"xmlns": TTML, "xmlns:tts": f"{TTML}#styling"}
        place = {"origin": "10% 10%", "extent": "80% 80%", "displayAlign": "after", "textAlign": "center"}
        region = {f"{_XML}id": "bottom"} | {f"tts:{name}": value for name, value in place.items()}
        ElementTree.SubElement(ElementTree.SubElement(head, "layout"), "region", region)
        body.set("region", "bottom")
        self._sink(f'<?xml version="1.0" encoding="UTF-8"?>\n{unescaped(ElementTree.tostring(root, "unicode"))}\n')
