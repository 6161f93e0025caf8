"""TSV and CSV: a row for each sentence, or for each word."""

import csv
import io

from parakeet_cli.events import Event, Segment
from parakeet_cli.formats.style import EOU_MARK
from parakeet_cli.formats.write.writer import Writer


def _cell(text: str) -> str:
    """On one line, and nothing that a spreadsheet takes for a formula."""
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
                text = said.text + EOU_MARK * (event.eou and self._style.eou and said in (event, event.words[-1]))
                times = f"{said.start:.3f}", f"{said.end:.3f}"
                self._row(*times, text, str(event.channel or ""), event.speaker or "", self._info.file or "")

    def _row(self, start: str, end: str, text: str, channel: str, speaker: str, file: str) -> None:
        cells = [start, end, text] + [channel] * self._info.labelled + [speaker] * self._info.speakers
        cells += [file] * (self._info.position is not None)
        line = io.StringIO()
        csv.writer(line, delimiter=self._delimiter, lineterminator=self._line_end).writerow(map(_cell, cells))
        self._sink(line.getvalue())


class CsvWriter(TsvWriter):
    _delimiter, _line_end = ",", "\r\n"

    def _begin(self) -> None:
        if not self._info.position:
            self._sink("\ufeff")  # without it, Excel does not read UTF-8
        super()._begin()
