"""Advanced SubStation Alpha, with the speaker in each event's name."""

import re
from itertools import pairwise

from parakeet_cli.events import Segment
from parakeet_cli.formats.write.subtitles import SrtWriter
from parakeet_cli.formats.write.subtitles.cues import Cue


def _text(text: str) -> str:
    """No escape works in every player, so braces become their wide twins, and a joiner follows a backslash."""
    return re.sub(r"\\", "\\\\\u2060", text).replace("{", "\uff5b").replace("}", "\uff5d")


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
            voices = cue.timed_lines(self._style)
            lines = [line for _, own in voices for line in own]
            starts = [round(100 * start) for line in lines for _, start in line]
            tags = iter(f"{{\\k{b - a}}}" * self._style.words for a, b in pairwise([*starts, round(100 * cue.end)]))
            text = "\\N".join(" ".join(next(tags) + _text(word) for word, _ in line) for line in lines)
            name = " / ".join(speaker for speaker, _ in voices if speaker).replace(",", ";")
            self._file.append(pysubs2.SSAEvent(round(1000 * cue.start), round(1000 * cue.end), text, name=name))
