"""Subtitle files: their cues as a transcript, and the same file with other times."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.errors import InputError, reason
from parakeet_cli.events import Segment, Transcript, Word
from parakeet_cli.formats.write.subtitles import timestamp
from parakeet_cli.text.words import spread
from parakeet_cli.textfile import read_lines
from parakeet_cli.units import from_clock

EXTENSIONS = {".srt": "srt", ".vtt": "vtt", ".ass": "ass", ".ssa": "ass"}
_LIMIT_MB = 50
_STAMP = r"(?:\d+:)?\d\d?:\d\d?[.,]\d{1,3}"
_TIMING = re.compile(
    rf"^(?:[ \t]*|(?:Dialogue|Comment):[^,\n]*, *)({_STAMP})(?:[ \t]*-->[ \t]*|, *)({_STAMP})", re.MULTILINE
)


class Subtitle(NamedTuple):
    start: float
    end: float
    text: str  # without styling
    speaker: str | None = None


class Subtitles(NamedTuple):
    format: str
    source: str
    cues: list[Subtitle]  # in the order of the file

    def transcript(self, times: Sequence[tuple[float, float]] | None = None) -> Transcript:
        """A segment for each cue, whose words share its time."""
        segments = [
            Segment(tuple(spread(cue.text.split(), Word("", 0, 0, 1.0, speaker=cue.speaker), start, max(end, start))))
            for cue, (start, end) in zip(self.cues, times or [cue[:2] for cue in self.cues], strict=True)
            if cue.text.split()
        ]
        segments.sort(key=lambda segment: segment.start)
        return Transcript(tuple(segments), (), max((segment.end for segment in segments), default=0.0), "")

    def retimed(self, times: Sequence[tuple[float, float]]) -> str:
        """Only the times are rewritten: a library would drop the settings, names and notes that it does not know."""
        matches, parts = list(_TIMING.finditer(self.source)), []
        for found, following, cue, (start, end) in zip(matches, [*matches[1:], None], self.cues, times, strict=True):
            rest = self.source[found.end() : following.start(1) if following else None]
            if (start, end) == cue[:2]:
                parts += [self.source[found.start(1) : found.end()], rest]
                continue
            for stamp in set(re.findall(rf"<({_STAMP})>", rest)):  # of words that are lit in turn
                share = (_seconds(stamp) - cue.start) / max(cue.end - cue.start, 1e-3)
                rest = rest.replace(f"<{stamp}>", f"<\0{self._stamp(start + share * (end - start))}>")
            between = self.source[found.end(1) : found.start(2)]
            parts += [self._stamp(start), between, self._stamp(end), rest.replace("\0", "")]
        return self.source[: matches[0].start(1)] + "".join(parts)

    def _stamp(self, seconds: float) -> str:
        if self.format == "ass":
            return timestamp(round(seconds, 2), ".")[:-1].removeprefix("0")
        return timestamp(seconds, "," if self.format == "srt" else ".")


def is_subtitles(path: Path) -> bool:
    return path.suffix.lower() in EXTENSIONS


def read_subtitles(path: Path) -> Subtitles:
    import pysubs2

    format, source = EXTENSIONS[path.suffix.lower()], "\n".join(read_lines(path, _LIMIT_MB))
    timings = list(_TIMING.finditer(source))
    for number, line in enumerate(source.split("\n"), 1):
        if re.match(r"\W*\d+:.*->", line) and not _TIMING.match(line):
            raise InputError(
                f"{path} line {number} has no times such as 00:01:02,500 --> 00:01:04,000; correct it there"
            )
    try:
        if format == "ass":
            events = pysubs2.SSAFile.from_string(source, "ssa" if "[V4 Styles]" in source else "ass").events
            said = [("" if e.is_comment or e.is_drawing else e.plaintext, e.name) for e in events]
        else:
            ends = [*(found.start() for found in timings[1:]), len(source)]
            said = [
                _said(source[found.end() : end], format, end == len(source))
                for found, end in zip(timings, ends, strict=False)
            ]
        cues = [
            Subtitle(_seconds(found[1]), _seconds(found[2]), text.replace("\u2060", ""), name.strip() or None)
            for found, (text, name) in zip(timings, said, strict=True)
        ]
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise InputError(f"cannot read the cues of {path} ({reason(error)}); save it again as SRT") from None
    if not cues:
        raise InputError(f"{path} has no cues; check that it is an SRT, VTT or ASS file")
    return Subtitles(format, source, cues)


def _said(block: str, format: str, is_last: bool) -> tuple[str, str]:
    """The text and the voice of one cue. The library would take the names and notes between cues for text."""
    import pysubs2

    lines = block.partition("\n")[2]
    if format == "vtt":
        lines = re.split(r"(?:^|\n)\s*\n", lines)[0]
    elif not is_last:  # the next cue's number
        lines = re.sub(r"(^|\n)\s*\d+[ \t]*\n$", "", lines)
    voice = re.search(r"<v(?:\.\S+)? ([^>]*)>", lines)
    cue = "1\n00:00:00,000 --> 00:00:01,000\n" + re.sub(rf"<{_STAMP}>", "", lines) + "\n\n2\n"
    text = pysubs2.SSAFile.from_string(cue, "srt").events[0].plaintext
    return (html.unescape(text), html.unescape(voice[1]) if voice else "") if format == "vtt" else (text, "")


def _seconds(stamp: str) -> float:
    return round(from_clock(stamp.replace(",", ".")), 3)
