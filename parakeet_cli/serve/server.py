"""The HTTP routes, and listening on the sockets until the server is stopped."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket
from uvicorn.protocols.http.h11_impl import H11Protocol

from parakeet_cli.errors import UsageError, reason
from parakeet_cli.serve.guard import Guard, error_response
from parakeet_cli.serve.protocol import Refusal
from parakeet_cli.serve.realtime import RealtimeConnection
from parakeet_cli.serve.service import Service
from parakeet_cli.serve.settings import MAX_MESSAGE_BYTES, ServerSettings
from parakeet_cli.serve.uploads import Uploads
from parakeet_cli.serve.uploads.answers import GAP_HEADERS
from parakeet_cli.serve.wyoming import WyomingConnection

_CHECK_SECONDS = 0.1
_HEAD_SECONDS = 30  # for a request's head to arrive
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sockets:
    http: socket.socket
    wyoming: socket.socket | None


def listen(settings: ServerSettings) -> Sockets:
    """Bind the ports. This is done before the model is loaded, so that a port in use is known at once."""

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
    """Serve until the service has been stopped and has finished its work."""
    for name in ("uvicorn", "python_multipart"):  # they warn of each bad request, and may quote it
        logging.getLogger(name).setLevel(logging.ERROR)
    asyncio.run(_serve(service, sockets))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they belong to the command line


def _protocol(seconds: float) -> type[asyncio.Protocol]:
    class Impatient(H11Protocol):
        """Closes a connection whose request never arrives whole, which uvicorn would wait for without end."""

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
    while not http.done() and not service.is_stopping:
        await asyncio.sleep(_CHECK_SECONDS)
    if not service.is_idle:
        _log.info("finishing the requests that are running; a second Ctrl-C stops at once")
    while not http.done() and not service.is_idle:
        await asyncio.sleep(_CHECK_SECONDS)
    server.should_exit = True
    await http


def _address(listening: socket.socket) -> str:
    host, port, *_ = listening.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def make_app(service: Service) -> Starlette:
    def described(name: str) -> dict[str, Any]:
        return {"id": name, "object": "model", "created": 0, "owned_by": "parakeet"}

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def models(request: Request) -> Response:
        return JSONResponse({"object": "list", "data": [described(service.engine.name)]})

    async def model(request: Request) -> Response:
        return JSONResponse(described(service.engine.name))

    async def translate(request: Request) -> Response:
        raise Refusal("Parakeet cannot translate; use /v1/audio/transcriptions", code="unsupported")

    async def realtime(socket: WebSocket) -> None:
        await RealtimeConnection(service, socket).run()

    async def not_served(request: Request, error: Any) -> Response:
        hint = "; the routes begin with /v1" if error.status_code == 404 else ""
        return error_response(Refusal(error.detail + hint, error.status_code, "invalid_request"))

    routes = [
        Route("/health", health),
        Route("/v1/models", models),
        Route("/v1/models/{name:path}", model),
        Route("/v1/audio/transcriptions", Uploads(service), methods=["POST"]),
        Route("/v1/audio/translations", translate, methods=["POST"]),
        WebSocketRoute("/v1/realtime", realtime),
    ]
    origins = service.settings.allow_origin
    browsers = Middleware(CORSMiddleware, origins, ["GET", "POST"], ["*"], expose_headers=GAP_HEADERS)
    middleware = ([browsers] if origins else []) + [Middleware(Guard, service)]  # a preflight carries no key
    return Starlette(routes=routes, middleware=middleware, exception_handlers={HTTPException: not_served})
