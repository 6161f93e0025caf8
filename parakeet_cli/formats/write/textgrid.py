"""Praat's TextGrid, which ELAN imports too: a tier for each speaker."""

import tempfile
from pathlib import Path

from parakeet_cli.errors import temporary_files
from parakeet_cli.events import Transcript
from parakeet_cli.formats.write.paragraphs import speaker_of
from parakeet_cli.formats.write.writer import WholeWriter

_SHORTEST_SECONDS = 0.001  # an interval needs a length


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
