"""Grouping sentences into paragraphs, for the formats that people read."""

from collections.abc import Sequence

from parakeet_cli.events import EndOfUtterance, Event, Segment
from parakeet_cli.formats.write.writer import Writer
from parakeet_cli.units import whole_clock

# The pause that ends a paragraph of at least so many words: the longer it is, the less it takes.
_PAUSES_BY_WORDS = {0: 2.0, 50: 1.0, 100: 0.5, 160: 0.0}


class ParagraphWriter(Writer):
    def _begin(self) -> None:
        self._open: list[Segment] = []

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            if self._open and _is_new(self._open, event):
                self._flush()
            self._open.append(event)
        elif isinstance(event, EndOfUtterance) and self._info.live:
            self._flush()

    def close(self, duration: float) -> None:
        self._flush()

    def _flush(self) -> None:
        segments, self._open = self._open, []
        if segments:
            self._paragraph(segments)

    def _paragraph(self, segments: list[Segment]) -> None:
        raise NotImplementedError


def speaker_of(segment: Segment) -> str | None:
    return segment.speaker or (None if segment.channel is None else f"Channel {segment.channel}")


def head_of(segment: Segment) -> str:
    """What stands before a paragraph."""
    return f"[{whole_clock(segment.start)}]" + (f" {name}:" if (name := speaker_of(segment)) else "")


def _is_new(paragraph: Sequence[Segment], segment: Segment) -> bool:
    """The page has the same rule."""
    words, pause = sum(len(earlier.words) for earlier in paragraph), max(segment.start - paragraph[-1].end, 0)
    is_another = speaker_of(segment) not in (None, speaker_of(paragraph[0]))
    if (chosen := segment.words[0].paragraph) is not None:
        return is_another or chosen
    return is_another or any(words >= count and pause >= seconds for count, seconds in _PAUSES_BY_WORDS.items())
