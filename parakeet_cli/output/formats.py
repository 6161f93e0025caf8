"""From a format's name to its writer."""

from dataclasses import replace

from parakeet_cli.events import Transcript
from parakeet_cli.output.editing import Editor
from parakeet_cli.output.markdown import MarkdownWriter
from parakeet_cli.output.page import HtmlWriter
from parakeet_cli.output.records import EventWriter, JsonWriter
from parakeet_cli.output.rttm import RttmWriter
from parakeet_cli.output.style import Style
from parakeet_cli.output.subtitles import SrtWriter, VttWriter
from parakeet_cli.output.subtitles.ass import AssWriter
from parakeet_cli.output.table import CsvWriter, TsvWriter
from parakeet_cli.output.text import SentenceWriter, UtteranceWriter, WordWriter
from parakeet_cli.output.textgrid import TextGridWriter
from parakeet_cli.output.word import DocxWriter
from parakeet_cli.output.writer import RecordingInfo, Sink, Writer, encoded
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
}
_WITHOUT_GAP_MARKS = ("json", "jsonl", "html", "rttm")  # they show gaps in their own way, or have no text


def open_writer(format: str, sink: Sink, style: Style, info: RecordingInfo) -> Editor:
    kind = _WRITERS[format]
    if format == "txt" and info.live:
        kind = WordWriter if info.word_by_word else UtteranceWriter
    info = replace(info, speakers=True) if info.labelled and style.names_channels else info
    style = replace(style, mark_gaps=False) if format in _WITHOUT_GAP_MARKS else style
    return Editor(kind(sink, style, info), style)


def render(transcript: Transcript, format: str, style: Style) -> str | bytes:
    parts: list[str | bytes] = []
    writer = open_writer(format, parts.append, style, RecordingInfo.of(transcript))
    for event in events_of(transcript):
        writer.write(event)
    writer.close(transcript.duration)
    return b"".join(map(encoded, parts)) if format == "docx" else "".join(map(str, parts))
