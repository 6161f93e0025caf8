"""From a format's name to its writer, and from a stream's events to what writers take."""

import math
from collections.abc import Sequence

from parakeet_cli.events import EndOfUtterance, Event, Gap, Segment
from parakeet_cli.output.records import EventWriter, JsonWriter
from parakeet_cli.output.style import Style
from parakeet_cli.output.subtitles import SrtWriter, VttWriter
from parakeet_cli.output.table import TsvWriter
from parakeet_cli.output.text import SentenceWriter, UtteranceWriter, WordWriter
from parakeet_cli.output.writer import RecordingInfo, Sink, Writer
from parakeet_cli.pipeline.assembly.segments import Segmenter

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
        return self._ordered(self._segmenter.finish()) + self._gaps_before(math.inf)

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


class _BySentence(Writer):
    def __init__(self, writer: Writer) -> None:
        self._writer, self._sentences = writer, Sentences(eou_silence=math.inf)  # only a marker ends live speech

    def write(self, event: Event) -> None:
        for ready in self._sentences.push(event):
            self._writer.write(ready)

    def close(self, duration: float) -> None:
        for ready in self._sentences.finish():
            self._writer.write(ready)
        self._writer.close(duration)


def live_writer(format: str, sink: Sink, style: Style, info: RecordingInfo, by_word: bool) -> Writer:
    """A writer that takes a live stream's events as they are."""
    if format == "txt":
        return (WordWriter if by_word else UtteranceWriter)(sink, style, info)
    writer = WRITERS[format](sink, style, info)
    return writer if format == "jsonl" else _BySentence(writer)
