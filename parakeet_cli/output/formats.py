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
from parakeet_cli.output.table import TsvWriter
from parakeet_cli.output.text import SentenceWriter, UtteranceWriter, WordWriter
from parakeet_cli.output.writer import RecordingInfo, Sink, Writer
from parakeet_cli.transcript.segments import in_order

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
}
_WITHOUT_GAP_MARKS = ("json", "jsonl", "html", "rttm")  # they show gaps in their own way, or have no text


def open_writer(format: str, sink: Sink, style: Style, info: RecordingInfo) -> Editor:
    kind = _WRITERS[format]
    if format == "txt" and info.live:
        kind = WordWriter if info.word_by_word else UtteranceWriter
    style = replace(style, mark_gaps=False) if format in _WITHOUT_GAP_MARKS else style
    return Editor(kind(sink, style, info), style)


def render(transcript: Transcript, format: str, style: Style) -> str:
    parts: list[str] = []
    writer = open_writer(format, parts.append, style, RecordingInfo.of(transcript))
    for event in in_order(transcript.segments, transcript.gaps):
        writer.write(event)
    writer.close(transcript.duration)
    return "".join(parts)
