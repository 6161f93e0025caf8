"""From a format's name to its writer, and from a stream's events to what writers take."""

from collections.abc import Sequence

from parakeet_cli.output.records import EventWriter, JsonWriter
from parakeet_cli.output.segments import Segmenter
from parakeet_cli.output.subtitles import SrtWriter, VttWriter
from parakeet_cli.output.table import TsvWriter
from parakeet_cli.output.text import SentenceWriter
from parakeet_cli.output.writer import Writer
from parakeet_cli.transcript import EndOfUtterance, Event, Gap, Segment

WRITERS: dict[str, type[Writer]] = {
    "txt": SentenceWriter,
    "srt": SrtWriter,
    "vtt": VttWriter,
    "tsv": TsvWriter,
    "json": JsonWriter,
    "jsonl": EventWriter,
}


class Sentences:
    """Puts segments in the place of words, with each gap and utterance end after the words before it."""

    def __init__(self, channels: Sequence[int | None] = (None,), eou_silence: float = 0.0) -> None:
        self._segmenter = Segmenter(channels, patience=2 * eou_silence + 1)
        self._ends: dict[int | None, list[EndOfUtterance]] = {channel: [] for channel in channels}
        self._gaps: list[Gap] = []

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, Gap):
            self._gaps.append(event)
        elif isinstance(event, EndOfUtterance):
            self._ends[event.channel].append(event)
        return self._ordered(self._segmenter.push(event))

    def finish(self) -> list[Event]:
        return self._ordered(self._segmenter.finish()) + self._gaps_before(float("inf"))

    def _ordered(self, segments: list[Segment]) -> list[Event]:
        events: list[Event] = []
        for segment in segments:
            events += [*self._gaps_before(segment.start, segment), segment]
            if segment.eou:
                events.append(self._ends[segment.channel].pop(0))
        return events

    def _gaps_before(self, time: float, segment: Segment | None = None) -> list[Event]:
        due = [gap for gap in self._gaps if gap.start < time and (not segment or gap.channel == segment.channel)]
        self._gaps = [gap for gap in self._gaps if gap not in due]
        return [*sorted(due, key=lambda gap: (gap.start, gap.channel))]
