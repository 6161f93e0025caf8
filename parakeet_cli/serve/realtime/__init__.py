"""OpenAI's Realtime transcription, over a WebSocket."""

import base64
import json
from contextlib import aclosing
from typing import Any

from starlette.websockets import WebSocket

from parakeet_cli.errors import ParakeetError
from parakeet_cli.events import Event
from parakeet_cli.serve.listener import Listener, with_ticks
from parakeet_cli.serve.protocol import Refusal, as_refusal, field
from parakeet_cli.serve.realtime.config import Config, as_beta, from_beta
from parakeet_cli.serve.realtime.turns import Message, Turns, new_id
from parakeet_cli.serve.service import Service

_GOING_AWAY, _POLICY = 1001, 1008  # close codes


class RealtimeConnection:
    def __init__(self, service: Service, socket: WebSocket) -> None:
        self._service, self._socket = service, socket
        self._id = new_id("sess")
        self._config = Config(service)
        self._turns = Turns()
        self._listener: Listener | None = None
        self._start = 0.0  # of the listener's audio, on the connection's clock

    async def run(self) -> None:
        await self._socket.accept("realtime" if "realtime" in self._socket.scope["subprotocols"] else None)
        await self._send(self._described("session.created"))
        try:
            async with aclosing(with_ticks(self._service, self._socket.receive)) as messages:
                async for message in messages:
                    if message and message["type"] == "websocket.disconnect":
                        return
                    if message:
                        await self._answer(message.get("text") or message.get("bytes") or "")
                    if self._listener:  # a partial result is needed only to tell that speech has begun
                        await self._pass_on(self._listener, self._listener.poll(partials=not self._turns.is_open))
                    if self._service.is_stopping:
                        await self._flush(always_answer=False)
                        await self._socket.close(_GOING_AWAY)
                        return
        except ParakeetError as error:
            if as_refusal(error).code == "timeout":
                await self._flush(always_answer=False)
                await self._socket.close(reason=str(error))  # clients reconnect after a close, but not after an error
            else:
                await self._send({"type": "error", "error": as_refusal(error).body})
                await self._socket.close(_POLICY)
        finally:
            self._drop_listener()

    async def _answer(self, text: str | bytes) -> None:
        """Handle one message. A client's mistake gets an error event, and the connection goes on."""
        event: dict[str, Any] = {}
        try:
            event = _parsed(text)
            await self._handle(event)
        except ParakeetError as error:
            if (refusal := as_refusal(error)).status != 400:
                raise
            await self._send({"type": "error", "error": refusal.body | {"event_id": event.get("event_id")}})

    async def _handle(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "session.update":
                await self._update(self._config.updated(field(event, "session", dict) or {}))
                await self._send(self._described("session.updated"))
            case "transcription_session.update":
                await self._update(self._config.updated(from_beta(field(event, "session", dict) or {})))
                await self._send({"type": "transcription_session.updated", "session": as_beta(self._config.input)})
            case "input_audio_buffer.append":
                await self._append(_audio_of(event))
            case "input_audio_buffer.commit":
                if not self._listener:
                    raise Refusal("the buffer is empty; append audio first", code="input_audio_buffer_commit_empty")
                await self._flush(always_answer=True)
            case "input_audio_buffer.clear":
                self._config.decoder.push(b"", last=True)
                self._drop_listener()
                self._turns.clear()
                await self._send({"type": "input_audio_buffer.cleared"})
            case other:
                raise Refusal(f"this server only transcribes, and takes no event of type {other!r:.60}", param="type")

    async def _update(self, config: Config) -> None:
        """Switch to a new config.

        Audio that is waiting for the client's commit keeps the settings that it began with.
        """
        if config.input != self._config.input:
            if self._config.ends_turns or config.ends_turns:
                await self._flush(always_answer=False)
            self._config = config
        self._config.include = config.include
        self._turns.has_logprobs = "item.input_audio_transcription.logprobs" in config.include

    async def _append(self, data: bytes) -> None:
        if data:
            config = self._config
            self._listener = self._listener or Listener(
                self._service, config.options, self._start, config.ends_turns, config.fixed_wait
            )
            await self._pass_on(self._listener, await self._listener.feed(config.decoder.push(data)))

    async def _flush(self, always_answer: bool) -> None:
        if not (listener := self._listener):
            return
        completed = self._turns.completed
        await self._pass_on(listener, await listener.feed(self._config.decoder.push(b"", last=True)))
        await self._pass_on(listener, await listener.finish())
        if self._turns.is_open or (always_answer and self._turns.completed == completed):
            start = None if listener.ends_turns else self._start
            await self._send(*self._turns.complete(listener.position, listener.ends_turns, start))
        self._drop_listener()

    def _drop_listener(self) -> None:
        if self._listener:
            self._listener.close()
            self._start, self._listener = self._listener.position, None

    async def _pass_on(self, listener: Listener, events: list[Event]) -> None:
        await self._send(*(message for event in events for message in self._turns.push(event, listener.ends_turns)))

    async def _send(self, *messages: Message) -> None:
        for message in messages:
            await self._socket.send_text(json.dumps({"event_id": new_id("event"), **message}))

    def _described(self, kind: str) -> Message:
        session = {"type": "transcription", "object": "realtime.transcription_session", "id": self._id}
        return {
            "type": kind,
            "session": {**session, "include": self._config.include, "audio": {"input": self._config.input}},
        }


def _parsed(text: str | bytes) -> dict[str, Any]:
    try:
        event = json.loads(text)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise Refusal("each message must be a JSON object with a type", code="invalid_json")
    return event


def _audio_of(event: dict[str, Any]) -> bytes:
    try:
        return base64.b64decode(event["audio"], validate=True)
    except (KeyError, TypeError, ValueError):
        raise Refusal("audio must be base64 text", param="audio") from None
