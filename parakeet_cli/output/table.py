"""TSV: a row for each sentence."""

from parakeet_cli.events import Event, Segment
from parakeet_cli.output.style import EOU_MARK
from parakeet_cli.output.writer import Writer


def _cell(text: str) -> str:
    """Text that a spreadsheet takes neither for a formula nor for more than one cell."""
    plain = " ".join(text.split())
    plain = "'" + plain if plain.startswith(("=", "+", "-", "@")) else plain
    return '"' + plain.replace('"', '""') + '"' if '"' in plain else plain


class TsvWriter(Writer):
    def _begin(self) -> None:
        if not self._info.position:
            self._row("start", "end", "text", "channel", "speaker", "file")

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            text = event.text + EOU_MARK * (event.eou and self._style.eou)
            times = f"{event.start:.3f}", f"{event.end:.3f}"
            self._row(*times, text, str(event.channel or ""), event.speaker or "", self._info.file or "")

    def _row(self, start: str, end: str, text: str, channel: str, speaker: str, file: str) -> None:
        cells = [start, end, text] + [channel] * self._info.labelled + [speaker] * self._info.speakers
        cells += [file] * (self._info.position is not None)
        self._sink("\t".join(map(_cell, cells)) + "\n")
