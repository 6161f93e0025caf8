"""The Wyoming protocol, which Home Assistant speaks."""

import asyncio
from contextlib import aclosing, suppress
from typing import Any, cast

from wyoming.asr import Transcript
from wyoming.error import Error
from wyoming.event import Event as Frame
from wyoming.event import async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Info

from parakeet_cli.about import __version__
from parakeet_cli.audio.live.pcm import PcmDecoder
from parakeet_cli.errors import ParakeetError
from parakeet_cli.events import Event, Gap, Segment, Words
from parakeet_cli.formats.write.json_formats import gap_record
from parakeet_cli.serve.listener import Listener, with_ticks
from parakeet_cli.serve.protocol import Refusal, as_refusal, field
from parakeet_cli.serve.service import Service
from parakeet_cli.serve.settings import MAX_MESSAGE_BYTES

_ENCODINGS = {1: "PCM_U8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}  # by width
_MAKER = Attribution(name="NVIDIA", url="https://huggingface.co/nvidia/parakeet-tdt-0.6b-v3")


class _BoundedReader:
    """Limits the size of an event, since the library would read whatever length one claims."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, size: int) -> bytes:
        if size > MAX_MESSAGE_BYTES:
            raise Refusal(f"an event is over {MAX_MESSAGE_BYTES >> 20} MB; send smaller chunks", 413, "too_large")
        return await self._reader.readexactly(size)


class WyomingConnection:
    def __init__(self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._service, self._reader, self._writer = service, reader, writer
        self._options = service.options_for([], None, [])
        self._audio: tuple[PcmDecoder, Listener] | None = None
        self._events: list[Event] = []

    async def run(self) -> None:
        try:
            with suppress(OSError, EOFError):  # the client has gone
                await self._serve()
        finally:
            self._forget_audio()
            self._writer.close()

    async def _serve(self) -> None:
        try:
            with self._service.connection():
                async with aclosing(with_ticks(self._service, self._read)) as frames:
                    async for frame in frames:
                        if frame:
                            await self._handle(frame)
                        if self._service.is_stopping:
                            if self._audio:
                                await self._answer()
                            return
        except ParakeetError as error:
            await self._send(Error(text=str(as_refusal(error)), code=as_refusal(error).code).event())

    async def _read(self) -> Frame:
        try:
            frame = await async_read_event(cast(asyncio.StreamReader, _BoundedReader(self._reader)))
        except (AttributeError, LookupError, TypeError, RecursionError):
            frame = None
        if frame is None and self._reader.at_eof():
            raise EOFError
        if frame is None or not isinstance(frame.data, dict):
            raise Refusal("that is not a Wyoming event; each begins with a line of JSON", code="invalid_event")
        return frame

    async def _handle(self, frame: Frame) -> None:
        data: dict[str, Any] = frame.data
        match frame.type:
            case "describe":
                await self._send(self._info().event())
            case "ping":
                await self._send(Frame("pong", {"text": data.get("text")}))
            case "transcribe":
                names, terms = (field(data, f"transcript_{kind}", list) or [] for kind in ("names", "terms"))
                self._options = self._service.options_for([field(data, "language", str) or ""], None, names + terms)
            case "audio-start":
                self._forget_audio()
            case "audio-chunk":
                self._audio = self._audio or (
                    _decoder(data),
                    Listener(self._service, self._options, 0.0, ends_turns=False),
                )
                decoder, listener = self._audio
                self._events += await listener.feed(decoder.push(frame.payload or b""))
            case "audio-stop":
                await self._answer()

    async def _answer(self) -> None:
        if self._audio:
            decoder, listener = self._audio
            self._events += await listener.feed(decoder.push(b"", last=True)) + await listener.finish()
        words = Words(tuple(word for event in self._events if isinstance(event, Segment) for word in event.words))
        frame = Transcript(text=words.text, language=words.language).event()
        frame.data["gaps"] = [gap_record(event) for event in self._events if isinstance(event, Gap)]
        self._forget_audio()
        self._options = self._service.options_for([], None, [])
        await self._send(frame)

    def _forget_audio(self) -> None:
        if self._audio:
            self._audio[1].close()
        self._audio, self._events = None, []

    async def _send(self, frame: Frame) -> None:
        await asyncio.wait_for(async_write_event(frame, self._writer), self._service.settings.idle_seconds)

    def _info(self) -> Info:
        engine = self._service.engine
        shared: dict[str, Any] = {"attribution": _MAKER, "installed": True, "version": __version__}
        model = AsrModel(name=engine.name, description=engine.name, languages=list(engine.languages), **shared)
        return Info(asr=[AsrProgram(name="parakeet", description="Speech to text on a CPU", models=[model], **shared)])


def _decoder(chunk: dict[str, Any]) -> PcmDecoder:
    rate, width, channels = (field(chunk, name, int) or 0 for name in ("rate", "width", "channels"))
    if width not in _ENCODINGS:
        raise Refusal("width must be 1 to 4 bytes")
    return PcmDecoder("the audio", rate, channels, _ENCODINGS[width])
