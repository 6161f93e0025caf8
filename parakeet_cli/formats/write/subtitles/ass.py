"""Advanced SubStation Alpha, with the speaker in each event's name."""

from itertools import pairwise

from parakeet_cli.events import Segment
from parakeet_cli.formats.write.subtitles import SrtWriter
from parakeet_cli.formats.write.subtitles.cues import Cue, marked_up

NAME_SEPARATOR = " / "  # in a cue of two speakers
# No escape works in every player, so signs become their wide twins. The joiner tells those from the user's own.
_ESCAPES = {"\\": "\\\u2060", "{": "\uff5b\u2060", "}": "\uff5d\u2060"}
_NAME_ESCAPES = {",": "\uff0c\u2060", NAME_SEPARATOR: " /\u2060 "}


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
        tags = iter(f"{{\\k{b - a}}}" * self._style.words for a, b in pairwise(times))
        lead = next(tags).replace("{\\k0}", "")
        rows = (marked_up(line, lambda word: next(tags) + _escaped(word.text), "{{\\i1}}{}{{\\i0}}") for line in lines)
        return lead + "\\N".join(rows)
