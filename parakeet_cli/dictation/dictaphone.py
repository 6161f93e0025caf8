"""Waiting for verbs, and turning what is said between `start` and `stop` into one text."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Listener
from typing import Any

from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.source import Source
from parakeet_cli.dictation.control import MAX_MESSAGE_BYTES, VERBS, reply_of
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.session import Session
from parakeet_cli.errors import ParakeetError, UsageError
from parakeet_cli.events import Transcript, transcript_of
from parakeet_cli.options import Options

Reply = Callable[[ParakeetError | None], None]

_TAIL_SECONDS = 0.1  # are still recorded after `stop`, for what is on its way from the device
_NO_END_SECONDS = 30  # as `eou_silence`: a pause to think ends nothing, and the next word still settles a mark
_WAKE_SECONDS = 0.5  # an endless wait is deaf to Ctrl-C on Windows
_log = logging.getLogger(__name__)


class _Dictation:
    """It is decoded on a thread of its own, while it is spoken."""

    def __init__(self, source: Source) -> None:
        self.capture, self.is_cancelled = Capture(source.blocks), False
        self.on_done: list[Reply] = []
        self.thread: threading.Thread | None = None


class Dictaphone:
    """`deliver` gets each dictation's transcript, in order. What it raises is sent to whoever asked for the stop."""

    def __init__(
        self, engine: Engine, options: Options, open_source: Callable[[], Source], deliver: Callable[[Transcript], None]
    ) -> None:
        self._engine, self._options = engine, replace(options, eou_silence=_NO_END_SECONDS)
        self._open_source, self._deliver = open_source, deliver
        self._verbs: queue.SimpleQueue[tuple[str, Reply] | BaseException] = queue.SimpleQueue()
        self._open: _Dictation | None = None
        self._last: threading.Thread | None = None

    def ask(self, verb: str, reply: Reply = lambda error: None) -> None:
        """From any thread, or a signal handler."""
        self._verbs.put((verb, reply))

    def run(self, listener: Listener) -> Reply:
        """Until `quit`, whose reply is left to the caller. A dictation that is open then is finished."""
        threading.Thread(target=self._accept, args=(listener,), name="parakeet-verbs", daemon=True).start()
        while True:
            try:
                item = self._verbs.get(timeout=_WAKE_SECONDS)
            except queue.Empty:
                continue
            if isinstance(item, BaseException):
                raise item
            verb, reply = item
            if self._open and self._open.thread and not self._open.thread.is_alive():  # its microphone went away
                self._open = None
            if verb == "quit":
                self._stop(lambda error: None)
                if self._last:
                    self._last.join()
                return reply
            if verb == "start" or (verb == "toggle" and not self._open):
                reply(self._start())
            else:
                self._stop(reply, cancel=verb == "cancel")

    def _start(self) -> ParakeetError | None:
        if self._open:
            return None
        try:
            dictation = _Dictation(self._open_source())
            dictation.capture.start()
            dictation.capture.wait_for_audio()
        except ParakeetError as error:
            _log.error("%s", error)
            return error
        dictation.thread = threading.Thread(target=self._hear, args=(dictation, self._last), name="parakeet-dictation")
        dictation.thread.start()
        self._open, self._last = dictation, dictation.thread
        return None

    def _stop(self, reply: Reply, cancel: bool = False) -> None:
        dictation, self._open = self._open, None
        if not dictation:
            return reply(None)
        dictation.is_cancelled = cancel
        dictation.on_done.append(reply)
        time.sleep(0 if cancel else _TAIL_SECONDS)
        dictation.capture.stop()

    def _hear(self, dictation: _Dictation, earlier: threading.Thread | None) -> None:
        events, failure = [], None
        try:
            session = Session(self._engine, self._options, live=True)
            try:
                for event in run_live(session, dictation.capture):
                    events.append(event)  # those before an error count
            except ParakeetError as error:
                failure = error
            if earlier:
                earlier.join()
            if not dictation.is_cancelled:
                self._deliver(transcript_of(events, session.position, self._engine.name))
        except ParakeetError as error:
            failure = error
        except Exception as error:  # such as a reader that has gone, which ends the program
            self._verbs.put(error)
        if failure:
            _log.error("%s", failure)
        for reply in dictation.on_done:
            reply(failure)

    def _accept(self, listener: Listener) -> None:
        with suppress(OSError):  # it has been closed
            while True:
                threading.Thread(target=self._read, args=(listener.accept(),), daemon=True).start()

    def _read(self, connection: Any) -> None:
        def reply(error: ParakeetError | None) -> None:
            with suppress(OSError), connection:
                connection.send_bytes(reply_of(error))

        with suppress(OSError, EOFError):
            if (verb := connection.recv_bytes(MAX_MESSAGE_BYTES).decode(errors="replace")) in VERBS:
                self.ask(verb, reply)
            else:
                reply(UsageError(f"the verb must be one of {', '.join(VERBS)}"))
