"""Work in processes of its own, which send their results and log records here, and end with this one."""

import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable, Generator, Iterable
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from types import SimpleNamespace
from typing import Any, TypeVar

from parakeet_cli.errors import ParakeetError

T = TypeVar("T")

SPAWN = multiprocessing.get_context("spawn")  # a model's threads do not survive a fork


def in_processes(work: Callable[[], Iterable[T]], count: int = 1) -> Generator[T | ParakeetError, None, None]:
    """What `work` yields in each, as it comes, and then its error if it had one. One that dies just falls silent."""
    pipes = [SPAWN.Pipe(duplex=False) for _ in range(count)]
    processes = [SPAWN.Process(target=_serve, args=(work, theirs), daemon=True) for _, theirs in pipes]
    try:
        for process, (_, theirs) in zip(processes, pipes, strict=True):
            process.start()
            theirs.close()
        talking: list[Any] = [ours for ours, _ in pipes]
        while talking:
            ready: list[Any] = wait(talking)
            for pipe in ready:
                try:
                    message = pipe.recv()
                except EOFError:
                    talking.remove(pipe)
                    continue
                if isinstance(message, logging.LogRecord):
                    logging.getLogger(message.name).handle(message)
                else:
                    yield message
    finally:
        for process in (process for process in processes if process.pid):
            process.terminate()
            process.join()


def _serve(work: Callable[[], Iterable[object]], pipe: Connection) -> None:
    def send(message: object) -> None:
        with sending:
            pipe.send(message)

    sending = threading.Lock()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=_die_with_parent, daemon=True).start()
    logging.getLogger("parakeet_cli").addHandler(QueueHandler(SimpleNamespace(put_nowait=send)))
    try:
        for result in work():
            send(result)
    except ParakeetError as error:
        send(error)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
