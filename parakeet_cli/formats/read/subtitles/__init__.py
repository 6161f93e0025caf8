"""Reading subtitle files as transcripts, checking them, and rewriting their times."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.errors import InputError
from parakeet_cli.events import CuePlace, Picture, Segment, Transcript, Word
from parakeet_cli.formats.cue_rules import CueChecker, ShownCue
from parakeet_cli.formats.read.labels import label_of, names_in
from parakeet_cli.formats.read.subtitles.parsers import Stamp, Subtitle, read_ass, read_blocks
from parakeet_cli.formats.read.subtitles.ttml import read_ttml
from parakeet_cli.formats.style import SUBTITLE_FORMATS, Style
from parakeet_cli.formats.write.subtitles import timestamp
from parakeet_cli.system.textfile import TextFile, read_file
from parakeet_cli.text.words import shared_times

_LIMIT_MB = 50

Span = tuple[float, float]


class Subtitles(NamedTuple):
    format: str
    source: TextFile
    cues: list[Subtitle]  # in the order of the file

    @property
    def times(self) -> list[Span]:
        return [(cue.start.seconds, cue.end.seconds) for cue in self.cues]

    def transcript(self, times: Sequence[Span] | None = None) -> Transcript:
        """Make a segment for each speaker in each cue. Its words share the cue's time."""
        segments = []
        for number, (cue, (start, end)) in enumerate(zip(self.cues, times or self.times, strict=True)):
            start, end = max(start, 0), max(end, start, 0)
            places = (CuePlace(start, number, end, row) for row in range(len(cue.lines)))
            words = [replace(word, cue=place) for place, line in zip(places, cue.lines, strict=True) for word in line]
            spans = shared_times([word.text for word in words], start, end)
            timed = (replace(word, start=first, end=last) for word, (first, last) in zip(words, spans, strict=True))
            segments += [Segment(tuple(run)) for _, run in groupby(timed, key=lambda word: word.speaker)]
        segments.sort(key=lambda segment: segment.start)
        return Transcript(tuple(segments), (), max((segment.end for segment in segments), default=0.0), "")

    def retimed(self, times: Sequence[Span]) -> TextFile:
        """Return the file with only its times changed.

        A library would drop the settings and notes that it does not know.
        """
        changes: list[tuple[Stamp, float]] = []
        for cue, (was, until), (start, end) in zip(self.cues, self.times, times, strict=True):
            stretch = (end - start) / max(until - was, 1e-3)
            changes += [(cue.start, start), (cue.end, end)]
            changes += [(stamp, max(start + (stamp.seconds - was) * stretch, 0)) for stamp in cue.inner]
        parts, done = [], 0
        for stamp, seconds in changes:
            if round(seconds, 3) != stamp.seconds:
                parts += [self.source.text[done : stamp.at], self._written(seconds)]
                done = stamp.at + stamp.length
        return self.source._replace(text="".join(parts) + self.source.text[done:])

    def _written(self, seconds: float) -> str:
        if self.format == "ass":
            return timestamp(round(seconds, 2), ".")[:-1].removeprefix("0")
        return timestamp(seconds, "," if self.format == "srt" else ".")


def is_subtitles(path: Path) -> bool:
    return path.suffix.lower() in SUBTITLE_FORMATS


def read_subtitles(path: Path, warn: bool = True) -> Subtitles:
    """Read subtitles as speech: without the repeats of rolling captions, and with labels turned into speakers."""
    shown = read_as_shown(path, warn)
    return shown._replace(cues=_with_speakers(_unrolled(shown.cues)))


def read_as_shown(path: Path, warn: bool = True) -> Subtitles:
    format = SUBTITLE_FORMATS[path.suffix.lower()]
    source = read_file(path, _LIMIT_MB, guess=True, warn=warn)
    if format == "ttml":
        cues = read_ttml(path, source.text)
    else:
        cues = read_ass(path, source.text) if format == "ass" else read_blocks(path, source.text, format == "vtt")
    if not cues:
        raise InputError(f"{path} has no cues; check that it is an SRT, VTT, ASS or TTML file")
    return Subtitles(format, source, cues)


class CheckedCue(NamedTuple):
    number: int  # its place in the file, from 1
    start: float
    faults: list[str]


def check_subtitles(path: Path, style: Style, picture: Picture | None) -> list[CheckedCue]:
    """Check each cue that shows any text, in order of time."""
    subtitles = read_as_shown(path)
    checker = CueChecker(style, picture, rounding=0.01 if subtitles.format == "ass" else 0.001)
    numbered = sorted(enumerate(subtitles.cues, 1), key=lambda pair: pair[1].start.seconds)
    shown = [(n, ShownCue(cue.start.seconds, cue.end.seconds, list(map(_text, cue.lines)))) for n, cue in numbered]
    return [CheckedCue(number, max(cue.start, 0), checker.faults_of(cue)) for number, cue in shown if cue.lines]


def _unrolled(cues: list[Subtitle]) -> list[Subtitle]:
    """Remove the repeated lines of rolling captions, in which most cues begin with the end of the one before."""
    texts = [list(map(_text, cue.lines)) for cue in cues]
    repeats = [0] + [
        max(n for n in range(len(new) + 1) if not n or old[-n:] == new[:n]) for old, new in pairwise(texts)
    ]
    rolls = any(0 < count < len(cue.lines) for count, cue in zip(repeats, cues, strict=True))
    if not rolls or 2 * sum(map(bool, repeats)) <= len(cues):
        return cues
    return [cue._replace(lines=cue.lines[count:]) for count, cue in zip(repeats, cues, strict=True)]


def _with_speakers(cues: list[Subtitle]) -> list[Subtitle]:
    """Turn `Name:` labels into speakers, if the cues have them from the start or throughout."""
    lines = [line for cue in cues for line in cue.lines]
    if any(line[0].speaker for line in lines):
        return [cue._replace(lines=_undashed(cue.lines)) for cue in cues]
    texts = [_text(line) for cue in cues for line in _undashed(cue.lines)]
    names = names_in(texts)
    labelled = [label_of(text)[0] in names for text in texts]
    if not names or not (labelled[0] or 2 * sum(labelled) > len(cues)):
        return cues
    named, speaker = [], None
    for cue in cues:
        own = []
        for line in _undashed(cue.lines):
            label, rest = label_of(_text(line))
            if label in names:
                speaker, kept = label, rest.split()
                line = [
                    replace(word, text=text) for word, text in zip(line[len(line) - len(kept) :], kept, strict=True)
                ]
            own += [[replace(word, speaker=speaker) for word in line]] if line else []
        named.append(cue._replace(lines=own))
    return named


def _undashed(lines: list[list[Word]]) -> list[list[Word]]:
    """Remove the dashes that mark two speakers in one cue."""
    is_dialogue = len(lines) > 1 and all(len(line) > 1 and line[0].text == "-" for line in lines)
    return [line[1:] for line in lines] if is_dialogue else lines


def _text(line: Sequence[Word]) -> str:
    return " ".join(word.text for word in line)
