"""From a format's name to its writer."""

from parakeet_cli.output.records import EventWriter, JsonWriter
from parakeet_cli.output.style import Style
from parakeet_cli.output.subtitles import SrtWriter, VttWriter
from parakeet_cli.output.table import TsvWriter
from parakeet_cli.output.text import SentenceWriter, UtteranceWriter, WordWriter
from parakeet_cli.output.writer import RecordingInfo, Sink, Writer

_WRITERS: dict[str, type[Writer]] = {
    "txt": SentenceWriter,
    "srt": SrtWriter,
    "vtt": VttWriter,
    "tsv": TsvWriter,
    "json": JsonWriter,
    "jsonl": EventWriter,
}


def open_writer(format: str, sink: Sink, style: Style, info: RecordingInfo) -> Writer:
    kind = _WRITERS[format]
    if format == "txt" and info.live:
        kind = WordWriter if info.word_by_word else UtteranceWriter
    return kind(sink, style, info)
