"""Turning a session's events into the items of a Realtime conversation."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from parakeet_cli.events import EndOfUtterance, Event, Gap, Partial, Progress, Word, Words
from parakeet_cli.formats.write.json_formats import gap_record
from parakeet_cli.serve.protocol import languages_of, logprobs_of

Message = dict[str, Any]
_TEXT = "conversation.item.input_audio_transcription"
_FALSE_START_SECONDS = 1.5  # if no words follow a partial result or a gap for this long, the turn is over


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


@dataclass
class _Item:
    start: float
    end: float
    id: str = field(default_factory=lambda: new_id("item"))
    words: list[Word] = field(default_factory=list)


class Turns:
    def __init__(self) -> None:
        self.completed, self.has_logprobs = 0, False
        self._item: _Item | None = None
        self._previous_id: str | None = None
        self._gaps: list[Gap] = []

    @property
    def is_open(self) -> bool:
        return self._item is not None

    def push(self, event: Event, detected: bool) -> list[Message]:
        """Return the messages for one event. `detected` means that the server, and not the client, finds the turns."""
        messages: list[Message] = []
        if isinstance(event, Gap):
            self._gaps = [*self._gaps[-999:], event]
        if type(event) is Words or isinstance(event, Partial) or (isinstance(event, Gap) and event.speech):
            if not self._item:
                self._item = _Item(event.start, event.end)
                started = {"item_id": self._item.id, "audio_start_ms": round(event.start * 1000)}
                messages += [{"type": "input_audio_buffer.speech_started", **started}] if detected else []
            self._item.end = event.end
            if isinstance(event, Words):
                delta = (" " if self._item.words else "") + event.text
                self._item.words += event.words
                messages.append(
                    {"type": f"{_TEXT}.delta", "item_id": self._item.id, "content_index": 0, "delta": delta}
                )
        elif detected and self._item and _ends(event, self._item):
            messages += self.complete(self._item.end, detected)
        return messages

    def complete(self, end: float, detected: bool, start: float | None = None) -> list[Message]:
        item = self._item or _Item(end, end)
        gaps = self._gaps
        stopped = {"type": "input_audio_buffer.speech_stopped", "item_id": item.id, "audio_end_ms": round(end * 1000)}
        messages: list[Message] = [stopped] if detected and self.is_open else []
        place = {"previous_item_id": self._previous_id}
        content = [{"type": "input_audio", "transcript": None}]
        added = {"id": item.id, "type": "message", "role": "user", "status": "completed", "content": content}
        messages += [
            {"type": "input_audio_buffer.committed", "item_id": item.id, **place},
            {"type": "conversation.item.added", "item": added, **place},
            {"type": "conversation.item.done", "item": added, **place},
        ]
        usage = {"type": "duration", "seconds": round(end - (item.start if start is None else start), 3)}
        text: Message = {
            "transcript": Words(tuple(item.words)).text,
            "usage": usage,
            "gaps": list(map(gap_record, gaps)),
        }
        text |= {"languages": languages_of(item.words)} | (
            {"logprobs": logprobs_of(item.words)} if self.has_logprobs else {}
        )
        self._previous_id, self.completed = item.id, self.completed + 1
        self.clear()
        return [*messages, {"type": f"{_TEXT}.completed", "item_id": item.id, "content_index": 0, **text}]

    def clear(self) -> None:
        self._item, self._gaps = None, []


def _ends(event: Event, item: _Item) -> bool:
    is_false_start = isinstance(event, Progress) and not item.words and event.time > item.end + _FALSE_START_SECONDS
    return is_false_start or isinstance(event, EndOfUtterance)
