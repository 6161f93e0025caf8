"""Rendering transcripts as text, and reading saved ones."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, overload

from parakeet_cli.errors import UsageError
from parakeet_cli.events import EndOfUtterance, Event, Progress, Segment, Transcript, transcript_of
from parakeet_cli.formats import read, write
from parakeet_cli.formats.style import CUE_LIMITS, FORMATS, Style
from parakeet_cli.options import checked_replacements, require_choice
from parakeet_cli.transcript.replacements import replaced_in, replacements_for
from parakeet_cli.transcript.segments import ByWord
from parakeet_cli.video.picture import picture_of


@overload
def render(transcript: Transcript | Iterable[Event], format: Literal["docx"], **keywords: Any) -> bytes: ...
@overload
def render(transcript: Transcript | Iterable[Event], format: str = ..., **keywords: Any) -> str: ...
def render(  # type: ignore[misc]
    transcript: Transcript | Iterable[Event],
    format: str = "txt",
    *,
    max_line_width: int = Style.max_line_width,
    max_lines: int = Style.max_lines,
    max_cue_seconds: float = Style.max_cue_seconds,
    max_cps: float = Style.max_cps,
    min_cue_seconds: float = Style.min_cue_seconds,
    max_wpm: float | None = None,
    video: str | os.PathLike[str] | None = None,
    fps: float | None = None,
    close_gaps: float = 0.0,
    hold_seconds: float = 0.0,
    shot_seconds: float = 0.0,
    mark_gaps: bool = False,
    clean: bool = False,
    digits: bool = False,
    digits_from: int | None = None,
    rename: Mapping[str, str] | None = None,
    words: bool = False,
    lines: bool = False,
    no_names: bool = False,
    no_timestamps: bool = False,
    title: str | None = None,
    rewrap: bool = False,
    replacements: Mapping[str, str] | None = None,
    spoken_punctuation: bool = False,
) -> str | bytes:
    """Return a transcript, or a stream's events, as the content of a file in that format."""
    require_choice("the format", format, FORMATS)
    whole = transcript if isinstance(transcript, Transcript) else _gathered(transcript)
    if changes := replacements_for(checked_replacements(replacements), spoken_punctuation):
        whole = replaced_in(whole, changes)
    style = Style(
        max_line_width=max_line_width,
        max_lines=max_lines,
        max_cue_seconds=max_cue_seconds,
        max_cps=max_cps,
        min_cue_seconds=min_cue_seconds,
        max_wpm=max_wpm,
        on_frames=video is not None,
        fps=fps,
        close_gaps=close_gaps,
        hold_seconds=hold_seconds,
        shot_seconds=shot_seconds,
        mark_gaps=mark_gaps,
        clean=clean,
        digits=digits,
        digits_from=digits_from,
        rename=rename or {},
        words=words,
        lines=lines,
        no_names=no_names,
        no_timestamps=no_timestamps,
        title=title,
    )
    has_limit = any(getattr(style, name) != getattr(Style, name) for name in CUE_LIMITS)
    style = replace(style, keeps_cues=not (has_limit or rewrap), mends_cues=style.is_on_frames)
    picture = None if video is None else picture_of(Path(video), with_shots=bool(shot_seconds))
    return write.render(whole, format, style, picture)


def _gathered(events: Iterable[Event]) -> Transcript:
    listed = list(events) if isinstance(events, Iterable) else [events]
    if not all(isinstance(event, Event) for event in listed):
        raise UsageError("give a Transcript, or the events of a stream")
    order = ByWord()
    ordered = [done for event in listed for done in ([event] if isinstance(event, Segment) else order.push(event))]
    times = (event.time if isinstance(event, Progress | EndOfUtterance) else event.end for event in listed)
    return transcript_of([*ordered, *order.finish()], max(times, default=0.0), "")


def read_transcripts(path: str | os.PathLike[str]) -> list[Transcript]:
    """Read saved JSON, JSON lines or subtitles, and return a transcript for each recording in the file."""
    return read.read_transcripts(Path(path))
