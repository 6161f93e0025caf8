"""Transcripts to text, and saved ones back."""

import os
from collections.abc import Mapping
from pathlib import Path

from parakeet_cli.events import Transcript
from parakeet_cli.options import require_choice
from parakeet_cli.output import formats, reading
from parakeet_cli.output.style import FORMATS, Format, Style


def render(
    transcript: Transcript,
    format: Format = "txt",
    *,
    max_line_width: int = Style.max_line_width,
    max_lines: int = Style.max_lines,
    max_cue_seconds: float = Style.max_cue_seconds,
    max_cps: float = Style.max_cps,
    min_cue_seconds: float = Style.min_cue_seconds,
    mark_gaps: bool = False,
    clean: bool = False,
    digits: bool = False,
    rename: Mapping[str, str] | None = None,
) -> str:
    """A transcript as the text of a file in that format."""
    require_choice("the format", format, FORMATS)
    limits = max_line_width, max_lines, max_cue_seconds, max_cps, min_cue_seconds
    return formats.render(transcript, format, Style(*limits, mark_gaps, clean, digits, rename or {}))


def read_transcripts(path: str | os.PathLike[str]) -> list[Transcript]:
    """The transcripts in a saved JSON or JSON-lines file: one for each recording."""
    return reading.read_transcripts(Path(path))
