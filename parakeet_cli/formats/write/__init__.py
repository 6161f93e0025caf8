"""Writing events as text in each format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from parakeet_cli.events import Event, Picture, Transcript
from parakeet_cli.formats.style import Style
from parakeet_cli.formats.write.documents import DocxWriter, MarkdownWriter
from parakeet_cli.formats.write.html import HtmlWriter
from parakeet_cli.formats.write.json_formats import EventWriter, JsonWriter
from parakeet_cli.formats.write.subtitles import AssWriter, SrtWriter, TrackWriter, TtmlWriter, VttWriter
from parakeet_cli.formats.write.tables import CsvWriter, RttmWriter, TextGridWriter, TsvWriter
from parakeet_cli.formats.write.text import SentenceWriter, UtteranceWriter, WordWriter
from parakeet_cli.formats.write.writer import Editor, RecordingInfo, Writer
from parakeet_cli.system.textfile import Sink, encoded
from parakeet_cli.transcript.segments import events_of

_WRITERS: dict[str, type[Writer]] = {
    "txt": SentenceWriter,
    "srt": SrtWriter,
    "vtt": VttWriter,
    "tsv": TsvWriter,
    "json": JsonWriter,
    "jsonl": EventWriter,
    "md": MarkdownWriter,
    "html": HtmlWriter,
    "rttm": RttmWriter,
    "docx": DocxWriter,
    "csv": CsvWriter,
    "textgrid": TextGridWriter,
    "ass": AssWriter,
    "ttml": TtmlWriter,
    "mkv": TrackWriter,
    "mp4": TrackWriter,
}
_WITHOUT_GAP_MARKS = ("json", "jsonl", "html", "rttm")  # they show gaps in their own way, or have no text


class Events(Protocol):
    """One recording's events. Its end and its error are known after the last one."""

    @property
    def end(self) -> float: ...

    @property
    def error(self) -> BaseException | None: ...

    def __iter__(self) -> Iterator[Event]: ...


@dataclass(frozen=True)
class Replay:
    """The events of a finished transcript."""

    transcript: Transcript
    error: BaseException | None = None

    @property
    def end(self) -> float:
        return self.transcript.duration

    def __iter__(self) -> Iterator[Event]:
        return iter(events_of(self.transcript))


def write_events(events: Events, writers: Sequence[Editor]) -> None:
    for event in events:
        for writer in writers:
            writer.write(event)
    for writer in writers:
        writer.close(events.end)


def open_writer(format: str, sink: Sink, style: Style, info: RecordingInfo) -> Editor:
    kind = _WRITERS[format]
    if format == "txt" and info.live:
        kind = WordWriter if info.word_by_word and not info.labelled else UtteranceWriter
    info = replace(info, speakers=True) if info.labelled and style.names_channels else info
    style = replace(style, mark_gaps=False) if format in _WITHOUT_GAP_MARKS else style
    return Editor(kind(sink, style, info), style, info.live and info.labelled and format != "jsonl")


def render(transcript: Transcript, format: str, style: Style, picture: Picture | None = None) -> str | bytes:
    parts: list[str | bytes] = []
    info = replace(RecordingInfo.of(transcript), picture=picture)
    write_events(Replay(transcript), [open_writer(format, parts.append, style, info)])
    return b"".join(map(encoded, parts)) if format == "docx" else "".join(map(str, parts))
