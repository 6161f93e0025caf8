"""Waiting for subcommands, and turning the speech between `start` and `stop` into one text."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Listener
from typing import Any

from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.source import Source
from parakeet_cli.dictation.control import MAX_MESSAGE_BYTES, SUBCOMMANDS, reply_of
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.session import Session
from parakeet_cli.errors import MicrophoneError, ParakeetError, UsageError
from parakeet_cli.events import Event, Gap, Transcript, transcript_of
from parakeet_cli.options import Options
from parakeet_cli.transcript.losses import span_of

Reply = Callable[[ParakeetError | None], None]

_TAIL_SECONDS = 0.1  # recording goes on this long after `stop`, for the audio that is still on its way
_NO_END_SECONDS = 30  # the `eou_silence` of a dictation, so that a pause to think ends nothing
_WAKE_SECONDS = 0.5  # on Windows, Ctrl-C does not interrupt an endless wait
_log = logging.getLogger(__name__)


class _Dictation:
    """One dictation, which is decoded on its own thread while it is spoken."""

    def __init__(self, source: Source) -> None:
        self.capture = Capture(source.blocks, stopping=source.stopping)
        self.is_cancelled = False
        self.failure: Future[ParakeetError | None] = Future()  # is set when the text is out


class DictationService:
    """Passes each dictation's transcript to `deliver`, in order. An error from that goes to whoever sent `stop`."""

    def __init__(
        self, engine: Engine, options: Options, open_source: Callable[[], Source], deliver: Callable[[Transcript], None]
    ) -> None:
        self._engine = engine
        self._options = replace(options, eou_silence=_NO_END_SECONDS)
        self._open_source, self._deliver = open_source, deliver
        self._subcommands: queue.SimpleQueue[tuple[str, Reply] | BaseException] = queue.SimpleQueue()
        self._open: _Dictation | None = None
        self._last: threading.Thread | None = None

    def ask(self, subcommand: str, reply: Reply = lambda error: None) -> None:
        """Queue a subcommand. This is safe from any thread, and from a signal handler."""
        self._subcommands.put((subcommand, reply))

    def run(self, listener: Listener) -> Reply:
        """Serve subcommands until `quit`, and return the function that replies to it.

        An open dictation is finished first.
        """
        threading.Thread(target=self._accept, args=(listener,), name="parakeet-control", daemon=True).start()
        while True:
            try:
                item = self._subcommands.get(timeout=_WAKE_SECONDS)
            except queue.Empty:
                continue
            if isinstance(item, BaseException):
                raise item
            subcommand, reply = item
            if subcommand == "quit":
                self._stop(lambda error: None)
                if self._last:
                    self._last.join()
                return reply
            if subcommand == "start" or (subcommand == "toggle" and not self._open):
                reply(self._start())
            else:
                self._stop(reply, cancel=subcommand == "cancel")

    def _start(self) -> ParakeetError | None:
        if self._open and not self._open.failure.done():
            return None
        self._open = None
        try:
            dictation = _Dictation(self._open_source())
            dictation.capture.start()
            dictation.capture.wait_for_audio()
        except ParakeetError as error:
            _log.error("%s", error)
            return error
        self._open = dictation
        self._last = threading.Thread(target=self._transcribe, args=(dictation, self._last), name="parakeet-dictation")
        self._last.start()
        return None

    def _stop(self, reply: Reply, cancel: bool = False) -> None:
        """End the open dictation. One that has failed stays open until now, so that the reply can say so."""
        dictation, self._open = self._open, None
        if not dictation:
            return reply(None)
        dictation.is_cancelled = cancel
        dictation.failure.add_done_callback(lambda done: reply(None if cancel else done.result()))
        time.sleep(0 if cancel else _TAIL_SECONDS)
        dictation.capture.stop()

    def _transcribe(self, dictation: _Dictation, earlier: threading.Thread | None) -> None:
        events: list[Event] = []
        failure: ParakeetError | None = None
        try:
            session = Session(self._engine, self._options, live=True)
            try:
                for event in run_live(session, dictation.capture):
                    events.append(event)  # appended one by one, so that those before an error are kept
                failure = _lost_audio(events)
            except ParakeetError as error:
                failure = error
            if earlier:
                earlier.join()
            if not dictation.is_cancelled:
                self._deliver(transcript_of(events, session.position, self._engine.name))
        except ParakeetError as error:
            failure = error
        except Exception as error:  # such as a reader that has gone, which ends the program
            self._subcommands.put(error)
        if failure:
            _log.error("%s", failure)
        dictation.failure.set_result(failure)

    def _accept(self, listener: Listener) -> None:
        with suppress(OSError):  # it has been closed
            while True:
                threading.Thread(target=self._read, args=(listener.accept(),), daemon=True).start()

    def _read(self, connection: Any) -> None:
        def reply(error: ParakeetError | None) -> None:
            with suppress(OSError), connection:
                connection.send_bytes(reply_of(error))

        with suppress(OSError, EOFError):
            if (subcommand := connection.recv_bytes(MAX_MESSAGE_BYTES).decode(errors="replace")) in SUBCOMMANDS:
                self.ask(subcommand, reply)
            else:
                reply(UsageError(f"the subcommand must be one of {', '.join(SUBCOMMANDS)}"))


def _lost_audio(events: list[Event]) -> ParakeetError | None:
    spans = [span_of(event) for event in events if isinstance(event, Gap) and event.reason == "dropped"]
    return MicrophoneError(f"no audio arrived at {', '.join(spans)}; dictate that part again") if spans else None
