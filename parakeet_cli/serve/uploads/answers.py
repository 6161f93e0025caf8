"""Sending a transcript in OpenAI's six formats, and as its stream of events."""

import json
import zlib
from itertools import count, product
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from starlette.responses import JSONResponse, PlainTextResponse, Response

from parakeet_cli.errors import InputError
from parakeet_cli.events import Segment, Transcript, Word
from parakeet_cli.formats.style import Style
from parakeet_cli.formats.write import render
from parakeet_cli.formats.write.json_formats import gap_record, overlap_record
from parakeet_cli.serve.protocol import languages_of, logprob, logprobs_of
from parakeet_cli.serve.uploads.form import Wanted
from parakeet_cli.text.languages import NAMES

GAP_HEADERS = _COUNT, _GAPS, _WARNING = "X-Parakeet-Gap-Count", "X-Parakeet-Gaps", "X-Parakeet-Warning"
_HEADER_GAPS = 40  # the longest; proxies refuse headers over 4 kB


class Answer:
    def __init__(self, wanted: Wanted) -> None:
        self.transcript = Transcript((), (), 0.0, "")
        self.damage: InputError | None = None
        self._wanted, self._streamed = wanted, count()
        self._labels: dict[str | None, str] = {name: name for name in wanted.options.voices}
        self._letters = ("".join(letters) for size in count(1) for letters in product(ascii_uppercase, repeat=size))

    def response(self) -> Response:
        transcript, format = self.transcript, self._wanted.format
        longest = sorted(
            sorted(transcript.gaps, key=lambda gap: gap.start - gap.end)[:_HEADER_GAPS], key=lambda g: g.start
        )
        headers = {_COUNT: str(len(transcript.gaps))} | (
            {_GAPS: json.dumps(list(map(gap_record, longest)))} if longest else {}
        )
        headers |= {_WARNING: str(self.damage)} if self.damage else {}
        if format in ("text", "srt", "vtt"):
            text = transcript.text + "\n" if format == "text" else str(render(transcript, format, Style()))
            return PlainTextResponse(text, headers=headers)
        body = self._summary(transcript)
        if format != "json":
            describe = self._diarized if format == "diarized_json" else _verbose
            body |= {"task": "transcribe", "duration": transcript.duration}
            body["segments"] = [describe(index, segment) for index, segment in enumerate(transcript.segments)]
            body["language"] = NAMES.get(transcript.language or "", "unknown").lower()
        if format == "verbose_json" and self._wanted.word_times:
            body["words"] = [{"word": word.text, "start": word.start, "end": word.end} for word in transcript.words]
        return JSONResponse(body, headers=headers)

    def events_of(self, segment: Segment) -> list[dict[str, Any]]:
        index = next(self._streamed)
        delta = {"type": "transcript.text.delta", "delta": (" " if index else "") + segment.text} | self._logprobs(
            segment.words, bool(index)
        )
        if self._wanted.format != "diarized_json":
            return [delta]
        diarized = self._diarized(index, segment)
        return [delta | {"segment_id": diarized["id"]}, diarized]

    def done_event(self) -> dict[str, Any]:
        summary = self._summary(self.transcript)
        del summary["usage"]  # here it could only count tokens
        return {"type": "transcript.text.done", **summary}

    def _summary(self, transcript: Transcript) -> dict[str, Any]:
        return {
            "text": transcript.text,
            "languages": languages_of(transcript.words),
            "usage": {"type": "duration", "seconds": transcript.duration},
            "gaps": list(map(gap_record, transcript.gaps)),
            "overlaps": list(map(overlap_record, transcript.overlaps)),
            **({"warning": str(self.damage)} if self.damage else {}),
            **self._logprobs(transcript.words),
        }

    def _logprobs(self, words: tuple[Word, ...], goes_on: bool = False) -> dict[str, Any]:
        return {"logprobs": logprobs_of(words, goes_on)} if self._wanted.logprobs else {}

    def _diarized(self, index: int, segment: Segment) -> dict[str, Any]:
        if segment.speaker not in self._labels:
            self._labels[segment.speaker] = next(label for label in self._letters if label not in self._labels)
        timed = {"start": segment.start, "end": segment.end, "text": segment.text}
        return {
            "type": "transcript.text.segment",
            "id": f"seg_{index}",
            **timed,
            "speaker": self._labels[segment.speaker],
        }


def _verbose(index: int, segment: Segment) -> dict[str, Any]:
    data = segment.text.encode()
    return {
        "id": index,
        "start": segment.start,
        "end": segment.end,
        "text": segment.text,
        "avg_logprob": round(fmean(map(logprob, segment.words)), 4),
        "compression_ratio": round(len(data) / len(zlib.compress(data)), 4),
        **{"seek": 0, "tokens": [], "temperature": 0.0, "no_speech_prob": 0.0},  # only Whisper has these
    }
