"""The formats for analysis tools: TSV and CSV, RTTM for diarization, and Praat's TextGrid."""

import csv
import io
import tempfile
from pathlib import Path, PurePath

from parakeet_cli.errors import InputError, temporary_files
from parakeet_cli.events import Event, Segment, Transcript, Word
from parakeet_cli.formats.style import EOU_MARK
from parakeet_cli.formats.write.documents import speaker_of
from parakeet_cli.formats.write.writer import WholeWriter, Writer

_PAUSE_SECONDS = 0.5  # a shorter one is part of the turn

_SHORTEST_SECONDS = 0.001  # an interval needs a length


def _cell(text: str) -> str:
    """Put the text on one line, and keep a spreadsheet from taking it for a formula."""
    plain = " ".join(text.split())
    return "'" + plain if plain.startswith(("=", "+", "-", "@")) else plain


class TsvWriter(Writer):
    _delimiter, _line_end = "\t", "\n"

    def _begin(self) -> None:
        if not self._info.position:
            self._row("start", "end", "text", "channel", "speaker", "file")

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            for said in event.words if self._style.words else [event]:
                text = said.text + (
                    EOU_MARK if event.eou and self._style.eou and said in (event, event.words[-1]) else ""
                )
                times = f"{said.start:.3f}", f"{said.end:.3f}"
                self._row(*times, text, str(event.channel or ""), event.speaker or "", self._info.file or "")

    def _row(self, start: str, end: str, text: str, channel: str, speaker: str, file: str) -> None:
        cells = (
            [start, end, text] + ([channel] if self._info.labelled else []) + ([speaker] if self._info.speakers else [])
        )
        cells += [file] if self._info.position is not None else []
        line = io.StringIO()
        csv.writer(line, delimiter=self._delimiter, lineterminator=self._line_end).writerow(map(_cell, cells))
        self._sink(line.getvalue())


class CsvWriter(TsvWriter):
    _delimiter, _line_end = ",", "\r\n"

    def _begin(self) -> None:
        if not self._info.position:
            self._sink("\ufeff")  # without it, Excel does not read UTF-8
        super()._begin()


def _field(text: str) -> str:
    return "_".join(text.split())


class RttmWriter(Writer):
    def _begin(self) -> None:
        self._open: dict[int | None, tuple[Word, Word]] = {}  # the first and last word of each channel's turn

    def write(self, event: Event) -> None:
        if not isinstance(event, Segment):
            return
        if not self._info.speakers:
            raise InputError("RTTM needs speakers, and this transcript has none; transcribe with `speakers`")
        for word in (word for word in event.words if word.aligned):
            first, last = self._open.get(event.channel, (word, word))
            if word.speaker != last.speaker or word.start - last.end >= _PAUSE_SECONDS:
                self._line(event.channel, first, last)
                first = word
            self._open[event.channel] = first, word

    def close(self, duration: float) -> None:
        for channel, (first, last) in self._open.items():
            self._line(channel, first, last)

    def _line(self, channel: int | None, first: Word, last: Word) -> None:
        recording = _field(PurePath(self._info.file or "").stem) or "recording"
        speaker = _field(first.speaker or "<NA>")
        times = f"{first.start:.3f} {last.end - first.start:.3f}"
        self._sink(f"SPEAKER {recording} {channel or 1} {times} <NA> <NA> {speaker} <NA> <NA>\n")


class TextGridWriter(WholeWriter):
    def _whole(self, transcript: Transcript) -> str:
        from praatio import textgrid
        from praatio.utilities.constants import Interval

        tiers: dict[str, list[Interval]] = {}
        for segment in transcript.segments:
            intervals = tiers.setdefault(speaker_of(segment) or "speech", [])
            for said in segment.words if self._style.words else [segment]:
                start = max(said.start, intervals[-1].end if intervals else 0.0)
                intervals.append(Interval(start, round(max(said.end, start + _SHORTEST_SECONDS), 3), said.text))
        end = max([transcript.duration, _SHORTEST_SECONDS, *(intervals[-1].end for intervals in tiers.values())])
        grid = textgrid.Textgrid(0, end)
        for name, intervals in (tiers or {"speech": []}).items():
            grid.addTier(textgrid.IntervalTier(name, intervals, 0, end))
        with temporary_files(), tempfile.TemporaryDirectory() as folder:  # the library writes only to a path
            grid.save(str(path := Path(folder, "grid")), "long_textgrid", includeBlankSpaces=True)
            return path.read_text("utf-8")
