"""Writing JSON, with one document for a recording, and JSON lines, with one line for each event."""

import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from parakeet_cli.events import (
    EndOfUtterance,
    Event,
    Gap,
    Overlap,
    Partial,
    PossibleLoss,
    RecordingId,
    Segment,
    Transcript,
    Word,
    Words,
)
from parakeet_cli.formats.write.writer import WholeWriter, Writer
from parakeet_cli.transcript.segments import Utterances


def check_of(texts: Iterable[str]) -> str:
    """Return two hex digits for each text, which show the words that were probably corrected.

    The page makes them too.
    """
    return "".join(crc_of(text)[-2:] for text in texts)


def crc_of(text: str) -> str:
    """Return a checksum that shows whether a text has been corrected."""
    return f"{zlib.crc32(text.encode()):08x}"


def _words(event: Words) -> dict[str, Any]:
    words = [
        {"word": w.text, "start": w.start, "end": w.end, "confidence": w.confidence}
        | _speaker(w)
        | ({} if w.aligned else {"aligned": False})
        | ({"original": w.original} if w.original else {})
        for w in event.words
    ]
    return {
        "start": event.start,
        "end": event.end,
        "text": event.text,
        "language": event.language,
        "words": words,
        **_channel(event),
        **_speaker(event),
        **({} if event.words[0].paragraph is None else {"paragraph": event.words[0].paragraph}),
        "check": f"{check_of([event.speaker or ''])}:{check_of(event.text.split())}",
        "crc": f"{crc_of(event.speaker or '')}:{crc_of(' '.join(event.text.split()))}",
    }


def _speaker(spoken: Word | Words) -> dict[str, Any]:
    return {} if spoken.speaker is None else {"speaker": spoken.speaker}


def gap_record(gap: Gap) -> dict[str, Any]:
    return {
        "start": gap.start,
        "end": gap.end,
        "reason": gap.reason,
        **_channel(gap),
        **({} if gap.speech else {"speech": False}),
    }


def overlap_record(overlap: Overlap) -> dict[str, Any]:
    return {"start": overlap.start, "end": overlap.end, **_channel(overlap)}


def document_of(transcript: Transcript) -> dict[str, Any]:
    def place(mark: PossibleLoss) -> tuple[float, int]:
        return mark.start, mark.channel or 0

    return {
        "text": transcript.text,
        "duration": transcript.duration,
        "model": transcript.model,
        "language": transcript.language,
        "gaps": [gap_record(gap) for gap in sorted(transcript.gaps, key=place)],
        "overlaps": [overlap_record(overlap) for overlap in sorted(transcript.overlaps, key=place)],
        "segments": [_words(segment) | _eou(segment) for segment in transcript.segments],
        **({} if transcript.file is None else {"file": transcript.file}),
        **({"part": dict(transcript.part)} if transcript.part else {}),
        **_recordings(transcript.recordings),
    }


def _recordings(recordings: Sequence[RecordingId]) -> dict[str, Any]:
    return {"recordings": [recording._asdict() for recording in recordings]} if recordings else {}


def _eou(segment: Segment) -> dict[str, Any]:
    likely = {} if segment.eou_probability is None else {"eou_probability": segment.eou_probability}
    return {"eou": True, "eou_time": segment.eou_time or segment.end, **likely} if segment.eou else {}


def _channel(event: Words | Partial | PossibleLoss | EndOfUtterance) -> dict[str, Any]:
    return {} if event.channel is None else {"channel": event.channel}


class JsonWriter(WholeWriter):
    def _whole(self, transcript: Transcript) -> str:
        return json.dumps(document_of(transcript), ensure_ascii=False) + "\n"


class EventWriter(Writer):
    """Writes a line for each segment of a file or, live, for the words as they become final."""

    def _begin(self) -> None:
        self._heading = _recordings(self._info.recordings)  # for the first line only
        self._utterances = Utterances()  # of the words as they are written here, after tidying

    def write(self, event: Event) -> None:
        if isinstance(event, Words) and isinstance(event, Segment) != self._info.live:
            self._utterances.add(event)
            self._line({"type": "words", **_words(event)})
        elif isinstance(event, Partial):
            self._line(
                {"type": "partial", "start": event.start, "end": event.end, "text": event.text, **_channel(event)}
            )
        elif isinstance(event, EndOfUtterance):
            likely = {} if event.probability is None else {"probability": event.probability}
            whole = self._utterances.close(event)
            utterance = {"start": whole.start, "end": whole.end, "text": whole.text}
            self._line({"type": "eou", "time": event.time, **utterance, **likely, **_channel(event)})
        elif isinstance(event, Gap):
            self._line({"type": "gap", **gap_record(event)})
        elif isinstance(event, Overlap):
            self._line({"type": "overlap", **overlap_record(event)})

    def _line(self, record: dict[str, Any]) -> None:
        named = record if self._info.file is None else record | {"file": self._info.file}
        self._sink(json.dumps(named | self._heading, ensure_ascii=False) + "\n")
        self._heading = {}
