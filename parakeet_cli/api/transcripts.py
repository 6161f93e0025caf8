"""Transcripts to text."""

from parakeet_cli.events import Transcript
from parakeet_cli.options import require_choice
from parakeet_cli.output.formats import open_writer
from parakeet_cli.output.style import FORMATS, Format, Style
from parakeet_cli.output.writer import RecordingInfo
from parakeet_cli.pipeline.assembly.order import in_order


def render(
    transcript: Transcript,
    format: Format = "txt",
    *,
    max_line_width: int = Style.max_line_width,
    max_lines: int = Style.max_lines,
    max_cue_seconds: float = Style.max_cue_seconds,
) -> str:
    """A transcript as the text of a file in that format."""
    require_choice("the format", format, FORMATS)
    parts: list[str] = []
    labelled = any(segment.channel is not None for segment in transcript.segments)
    style = Style(max_line_width, max_lines, max_cue_seconds)
    writer = open_writer(format, parts.append, style, RecordingInfo(transcript.model, transcript.file, labelled))
    for event in in_order(transcript.segments, transcript.gaps):
        writer.write(event)
    writer.close(transcript.duration)
    return "".join(parts)
