"""Reading saved JSON, JSON lines and subtitles as transcripts."""

import logging
import math
import os
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import get_args

from parakeet_cli.errors import InputError, NoTranscriptError
from parakeet_cli.events import (
    EndOfUtterance,
    Gap,
    GapReason,
    Overlap,
    RecordingId,
    Segment,
    Transcript,
    Words,
    transcript_of,
)
from parakeet_cli.formats.read.json_objects import Record, read_records, records, seconds, text
from parakeet_cli.formats.read.subtitles import is_subtitles, read_subtitles
from parakeet_cli.formats.read.words import is_as_written, read_words
from parakeet_cli.formats.style import JSON, MEDIA
from parakeet_cli.transcript.segments import Segmenter, by_speaker

_log = logging.getLogger(__name__)


def read_transcripts(path: Path, warn: bool = True) -> list[Transcript]:
    """Return a transcript for each recording in the file. An empty file of JSON lines is a silent recording."""
    if path.suffix.lower().removeprefix(".") in MEDIA:
        raise InputError(f"{path} is a recording, and not a transcript; run `parakeet transcribe` on it first")
    if is_subtitles(path):
        return [read_subtitles(path, warn).transcript()]
    transcripts = []
    for (is_event, _), group in groupby(read_records(path, warn), key=lambda r: ("type" in r, text(r, "file"))):
        run = list(group)
        for first in run[:1] if is_event else run:
            transcript = _from_events(run, warn) if is_event else _from_document(first, warn)
            transcripts.append(replace(transcript, recordings=_recordings(first)))
    if not transcripts and path.suffix.lower() == ".json":
        raise InputError(f"{path} is empty; save the transcript again")
    return transcripts or [Transcript((), (), 0.0, "")]


def read_one_transcript(path: Path, warn: bool = True) -> Transcript:
    """Return the file's transcript, or raise if it holds several recordings."""
    transcript, *others = read_transcripts(path, warn)
    if others:
        raise InputError(f"{path} holds several recordings; separate them with `parakeet render -f json -o FOLDER`")
    return transcript


def recordings_named_in(path: Path) -> tuple[RecordingId, ...]:
    """Return the recordings that a JSON transcript identifies. Any other file gives none."""
    if path.suffix.lower() in JSON and os.path.isfile(path):
        with suppress(InputError):
            return tuple(recording for record in read_records(path, warn=False) for recording in _recordings(record))
    return ()


def _recordings(record: Record) -> tuple[RecordingId, ...]:
    found = []
    for item in records(record, "recordings", []):
        if not isinstance(size := item.get("size"), int) or not (sha256 := text(item, "sha256")):
            item.refuse('a recording needs its "size" and "sha256"')
        found.append(RecordingId(_file(item) or "", size, sha256))
    return tuple(found)


def _from_document(document: Record, warn: bool) -> Transcript:
    if "segments" not in document:
        raise NoTranscriptError(f'{document.place}: a transcript needs "segments"; correct it there')
    segments: list[Segment] = []
    listed = records(document, "segments")
    whole = text(document, "text") or ""
    texts = [text(record, "text") or "" for record in listed]
    # The top "text" helps only if it differs from the segments' texts.
    older = "" if whole == " ".join(texts) else whole
    for record in listed:
        if words := read_words(record, older, segments[-1].end if segments else 0.0, warn):
            segment = Segment(tuple(words), _channel(record))
            if record.get("eou"):
                segment = segment.ended_by(_utterance_end(record, seconds(record, "eou_time", words[-1].end), "eou_"))
            segments += by_speaker(segment, words)
    unchanged = (is_as_written(record, own.split()) for record, own in zip(listed, texts, strict=True))
    if warn and older and all(unchanged) and not all(own in older for own in texts):
        _log.warning('%s: a change to the top "text" alone is ignored; make it in the segment\'s "text"', document.path)
    gaps = tuple(map(_gap, records(document, "gaps", [])))
    duration = seconds(document, "duration", _end(segments, gaps))
    overlaps = map(_overlap, records(document, "overlaps", []))
    transcript = transcript_of([*segments, *gaps, *overlaps], duration, text(document, "model") or "", _file(document))
    return replace(transcript, part=dict(part)) if isinstance(part := document.get("part"), dict) else transcript


def _from_events(events: list[Record], warn: bool) -> Transcript:
    """Read JSON lines. A file's lines are its segments, but live lines (which name no file) are segmented here."""
    segments: list[Segment] = []
    gaps, overlaps, end = [], [], 0.0
    channels = list(dict.fromkeys(map(_channel, events)))
    live = Segmenter(channels, patience=math.inf) if "file" not in events[0] else None
    for record in events:
        if record["type"] == "words" and (
            words := tuple(read_words(record, "", segments[-1].end if segments else 0.0, warn))
        ):
            channel = _channel(record)
            segments += live.push(Words(words, channel)) if live else by_speaker(Segment(words, channel), words)
        elif record["type"] == "gap":
            gaps.append(_gap(record))
        elif record["type"] == "overlap":
            overlaps.append(_overlap(record))
        elif record["type"] == "eou":
            end = seconds(record, "time")
            marker = _utterance_end(record, end)
            if live:
                segments += live.push(marker)
            else:
                _end_utterance(segments, marker)
        elif record["type"] not in ("words", "partial"):
            record.refuse(f'"type" must be words, gap, overlap, eou or partial, not {record["type"]!r:.30}')
    segments += live.finish() if live else []
    return transcript_of([*segments, *gaps, *overlaps], max(end, _end(segments, tuple(gaps))), "", _file(events[0]))


def _utterance_end(record: Record, time: float, prefix: str = "") -> EndOfUtterance:
    likely = record.get(f"{prefix}probability")
    return EndOfUtterance(time, _channel(record), probability=likely if isinstance(likely, int | float) else None)


def _end_utterance(segments: list[Segment], marker: EndOfUtterance) -> None:
    for index in reversed(range(len(segments))):
        if segments[index].channel == marker.channel:
            segments[index] = segments[index].ended_by(marker)
            return


def _end(segments: list[Segment], gaps: tuple[Gap, ...]) -> float:
    return max([0.0, *(segment.end for segment in segments), *(gap.end for gap in gaps)])


def _gap(record: Record) -> Gap:
    reason = record.get("reason", "dropped" if record.get("dropped") else "no-words")  # as the first release stored it
    if reason not in get_args(GapReason):
        record.refuse(f'"reason" must be one of {", ".join(get_args(GapReason))}')
    times = seconds(record, "start"), seconds(record, "end")
    return Gap(*times, _channel(record), reason=reason, speech=record.get("speech") is not False)


def _overlap(record: Record) -> Overlap:
    return Overlap(seconds(record, "start"), seconds(record, "end"), _channel(record))


def _channel(record: Record) -> int | None:
    channel = record.get("channel")
    if not isinstance(channel, int | None):
        record.refuse('"channel" must be a whole number')
    return channel


def _file(record: Record) -> str | None:
    """Return the file's name as it stands, since a name may have any spaces."""
    return record["file"].replace("\0", "") if text(record, "file") else None
