"""Listening, serving, and stopping in good order."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from parakeet_cli.errors import UsageError, reason
from parakeet_cli.serve.app import make_app
from parakeet_cli.serve.service import Service
from parakeet_cli.serve.settings import MAX_MESSAGE_BYTES, ServerSettings
from parakeet_cli.serve.wyoming import WyomingConnection

_CHECK_SECONDS = 0.1
_HEAD_SECONDS = 30  # for a request's head to arrive
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sockets:
    http: socket.socket
    wyoming: socket.socket | None


def listen(settings: ServerSettings) -> Sockets:
    """Done before the model is loaded, so that a port in use is known at once."""

    def bound(port: int, option: str) -> socket.socket:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            listening = socket.create_server((settings.host, port), family=family)
        except (OSError, TypeError) as error:
            cause = reason(error).partition(" (while")[0]
            raise UsageError(
                f"cannot listen on {settings.host} port {port} ({cause}); check `host` and {option}"
            ) from None
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listening

    return Sockets(
        bound(settings.port, "`port`"), None if settings.wyoming is None else bound(settings.wyoming, "`wyoming`")
    )


def serve(service: Service, sockets: Sockets) -> None:
    """Returns when the service has been stopped, and has finished its work."""
    for name in ("uvicorn", "python_multipart"):  # they warn of each bad request, and may quote it
        logging.getLogger(name).setLevel(logging.ERROR)
    asyncio.run(_serve(service, sockets))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they belong to the command line


def _protocol(seconds: float) -> type[asyncio.Protocol]:
    class Impatient(H11Protocol):
        """Uvicorn would wait for ever for a request that is never sent whole."""

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._check = self.loop.call_later(seconds, self._close_if_idle, None)

        def connection_lost(self, error: Exception | None) -> None:
            self._check.cancel()
            super().connection_lost(error)

        def _close_if_idle(self, earlier: object) -> None:
            if self not in self.connections:  # it has become a WebSocket
                return
            if self.cycle is earlier and (self.cycle is None or self.cycle.response_complete):
                self.transport.close()
            else:
                self._check = self.loop.call_later(seconds, self._close_if_idle, self.cycle)

    return Impatient


async def _serve(service: Service, sockets: Sockets) -> None:
    config = uvicorn.Config(
        make_app(service),
        http=_protocol(min(_HEAD_SECONDS, service.settings.idle_seconds)),
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        ws_ping_timeout=None,  # the answer waits behind any audio that was sent ahead
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    http = asyncio.create_task(server.serve([sockets.http]))
    if sockets.wyoming:
        await asyncio.start_server(
            lambda *ends: WyomingConnection(service, *ends).run(), sock=sockets.wyoming, limit=2**20
        )
        _log.info("Wyoming is on tcp://%s", _address(sockets.wyoming))
    _log.info("listening on http://%s/v1; Ctrl-C stops", _address(sockets.http))
    while not http.done() and not (service.is_stopping and service.is_idle):
        await asyncio.sleep(_CHECK_SECONDS)
    server.should_exit = True
    await http


def _address(listening: socket.socket) -> str:
    host, port, *_ = listening.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
