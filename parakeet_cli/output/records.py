"""JSON: one document for a recording, or one line for each event."""

import json
from typing import Any

from parakeet_cli.events import EndOfUtterance, Event, Gap, Partial, Segment, Transcript, Word, Words
from parakeet_cli.output.writer import Writer


def _words(event: Words) -> dict[str, Any]:
    words = [
        {"word": w.text, "start": w.start, "end": w.end, "confidence": w.confidence, **_speaker(w)} for w in event.words
    ]
    return {
        "start": event.start,
        "end": event.end,
        "text": event.text,
        "language": event.language,
        "words": words,
        **_channel(event),
        **_speaker(event),
    }


def _speaker(spoken: Word | Words) -> dict[str, Any]:
    return {} if spoken.speaker is None else {"speaker": spoken.speaker}


def gap_record(gap: Gap) -> dict[str, Any]:
    return {
        "start": gap.start,
        "end": gap.end,
        "reason": gap.reason,
        **_channel(gap),
        **({"dropped": True} if gap.dropped else {}),
        **({} if gap.speech else {"speech": False}),
    }


def _eou(segment: Segment) -> dict[str, Any]:
    return {"eou": True, "eou_time": segment.eou_time or segment.end} if segment.eou else {}


def _channel(event: Words | Gap | EndOfUtterance) -> dict[str, Any]:
    return {} if event.channel is None else {"channel": event.channel}


class _RecordWriter(Writer):
    def _line(self, record: dict[str, Any]) -> None:
        named = record if self._info.file is None else record | {"file": self._info.file}
        self._sink(json.dumps(named, ensure_ascii=False) + "\n")


class JsonWriter(_RecordWriter):
    def _begin(self) -> None:
        self._segments: list[Segment] = []
        self._gaps: list[Gap] = []

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            self._segments.append(event)
        elif isinstance(event, Gap):
            self._gaps.append(event)

    def close(self, duration: float) -> None:
        self._line(
            {
                "text": " ".join(segment.text for segment in self._segments),
                "duration": duration,
                "model": self._info.model,
                "language": Transcript(tuple(self._segments), (), duration, "").language,
                "gaps": [gap_record(gap) for gap in sorted(self._gaps, key=lambda gap: (gap.start, gap.channel or 0))],
                "segments": [_words(s) | _eou(s) for s in self._segments],
            }
        )


class EventWriter(_RecordWriter):
    """Final text is a segment in a file, and whatever has become final live."""

    def write(self, event: Event) -> None:
        if isinstance(event, Words) and isinstance(event, Segment) != self._info.live:
            self._line({"type": "words", **_words(event)})
        elif isinstance(event, Partial):
            self._line({"type": "partial", "start": event.start, "end": event.end, "text": event.text})
        elif isinstance(event, EndOfUtterance):
            self._line({"type": "eou", "time": event.time, **_channel(event)})
        elif isinstance(event, Gap):
            self._line({"type": "gap", **gap_record(event)})
