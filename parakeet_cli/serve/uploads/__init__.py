"""`POST /v1/audio/transcriptions`."""

import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from starlette.datastructures import FormData
from starlette.requests import ClientDisconnect, Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from parakeet_cli.audio.decode.track import Stall
from parakeet_cli.audio.recording import Recording, open_recording
from parakeet_cli.engine.transcription import Transcription
from parakeet_cli.errors import ParakeetError, temporary_files
from parakeet_cli.events import Gap, Progress, Segment
from parakeet_cli.options import Selection
from parakeet_cli.serve.protocol import as_refusal
from parakeet_cli.serve.service import Service
from parakeet_cli.serve.settings import MAX_MESSAGE_BYTES
from parakeet_cli.serve.uploads.answers import Answer
from parakeet_cli.serve.uploads.form import Wanted, read_form
from parakeet_cli.units import SAMPLE_RATE, Floats

_SIGN_OF_LIFE_SECONDS = 15  # proxies and clients give up on a stream that is silent for a minute
_MAX_FIELDS = 2000  # each keyword is one


class Uploads:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        with self._service.transcription():
            async with _form_of(request) as form:
                wanted = read_form(form, self._service)
                answer = Answer(wanted)
                async with aclosing(self._segments(request, wanted, answer)) as segments:
                    if wanted.stream:
                        await anext(segments, None)  # a bad file gets its status
                        events = _as_events(segments, answer)
                        await StreamingResponse(events, media_type="text/event-stream")(scope, receive, send)
                        return
                    async for _ in segments:
                        pass
        await (await self._service.in_thread(answer.response))(scope, receive, send)

    async def _segments(self, request: Request, wanted: Wanted, answer: Answer) -> AsyncGenerator[Segment | None, None]:
        """Yield the segments, and None at the start and after a long silence.

        `answer` gets the whole transcript at the end.
        """
        in_thread = self._service.in_thread
        last_sign_at = time.monotonic()
        with Transcription(self._service.engine, wanted.options, lambda: self._open(wanted)) as transcription:
            if await in_thread(transcription.open):
                yield None
            while event := await in_thread(next, transcription, None):
                if await request.is_disconnected():
                    raise ClientDisconnect
                if isinstance(event, Segment):
                    yield event
                elif isinstance(event, Progress) and time.monotonic() - last_sign_at > _SIGN_OF_LIFE_SECONDS:
                    last_sign_at = time.monotonic()
                    yield None
            answer.damage = await in_thread(lambda: transcription.damage)  # where a model's error is logged
            answer.transcript = transcription.transcript()

    def _open(self, wanted: Wanted) -> Recording:
        recording = open_recording(wanted.file, Selection(), name="the file", extension=wanted.extension)
        self._service.require_within_length(recording.duration or 0)

        def limited(blocks: Iterator[Floats | Gap | Stall]) -> Iterator[Floats | Gap | Stall]:
            samples = 0
            for block in blocks:
                samples += 0 if isinstance(block, Gap | Stall) else len(block)
                self._service.require_within_length(samples / SAMPLE_RATE)
                yield block

        return replace(recording, blocks=limited(recording.blocks))


@asynccontextmanager
async def _form_of(request: Request) -> AsyncIterator[FormData]:
    """Read the form, and close it afterwards. A large upload waits in the temporary folder."""
    with temporary_files():
        form = await request.form(max_files=1, max_fields=_MAX_FIELDS, max_part_size=MAX_MESSAGE_BYTES)
    try:
        yield form
    finally:
        with suppress(OSError):
            await form.close()


async def _as_events(segments: AsyncGenerator[Segment | None, None], answer: Answer) -> AsyncGenerator[str, None]:
    def event(data: dict[str, Any]) -> str:
        return f"data: {json.dumps(data)}\n\n"

    try:
        async for segment in segments:
            yield "".join(map(event, answer.events_of(segment))) if segment else ": working\n\n"
        yield event(answer.done_event())
    except ParakeetError as error:
        yield event({"type": "error", "error": as_refusal(error).body})
