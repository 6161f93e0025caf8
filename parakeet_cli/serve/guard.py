"""The checks that every HTTP request and WebSocket passes first: origin, key and limits.

Refusals become responses here.
"""

import asyncio
import hmac
import logging
import time
from contextlib import nullcontext

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

from parakeet_cli.errors import ParakeetError
from parakeet_cli.serve.protocol import Refusal, as_refusal
from parakeet_cli.serve.service import Service

_KEY_PROTOCOL = "openai-insecure-api-key."  # a browser's WebSocket can send no headers
_STOPPING_SECONDS = 2  # an upload that is still going sends something within this
_log = logging.getLogger(__name__)


def error_response(refusal: Refusal) -> JSONResponse:
    headers = {"Retry-After": "1"} if refusal.status in (429, 503) else {"x-should-retry": "false"}
    headers |= {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
    return JSONResponse({"error": refusal.body}, refusal.status, headers)


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, self._settings = app, service, service.settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()
        is_open = scope["path"] == "/health"
        outcome: object = "abandoned"

        async def timed_send(message: Message) -> None:
            nonlocal outcome
            outcome = message.get("status", "closed" if scope["type"] == "websocket" else outcome)
            await asyncio.wait_for(send(message), self._settings.idle_seconds)

        try:
            self._admit(scope, Headers(scope=scope), is_open)
            with nullcontext() if is_open else self._service.connection():
                await self._app(scope, self._limited(receive) if scope["type"] == "http" else receive, timed_send)
        except ParakeetError as error:
            await error_response(as_refusal(error))(scope, receive, timed_send)
        except (ClientDisconnect, WebSocketDisconnect, TimeoutError, ConnectionError):
            outcome = "abandoned"
        route = getattr(scope.get("route"), "path", "-")  # not the path itself, which a client may fill with anything
        _log.debug("%s %s %s in %.2f s", scope.get("method", "WS"), route, outcome, time.perf_counter() - began)

    def _admit(self, scope: Scope, headers: Headers, is_open: bool) -> None:
        origin = headers.get("origin")
        key = self._settings.api_key
        if origin is not None and not {origin, "*"} & set(self._settings.allow_origin):
            raise Refusal("this origin is not allowed; start the server with --allow-origin", 403, "origin_not_allowed")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        offered = [name.removeprefix(_KEY_PROTOCOL) for name in scope.get("subprotocols", ())]
        offered += [token.strip()] if scheme.lower() == "bearer" else []
        if (
            key
            and not is_open
            and not any(hmac.compare_digest(o.encode("latin-1", "replace"), key.encode()) for o in offered)
        ):
            raise Refusal("the API key is missing or wrong; send it as a bearer token", 401, "invalid_api_key")
        self._require_size(int(headers.get("content-length", 0)))

    def _limited(self, receive: Receive) -> Receive:
        size, is_whole = 0, False

        async def limited() -> Message:
            nonlocal size, is_whole
            message = await (receive() if is_whole else self._unless_stalled(receive))
            size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
            self._require_size(size)
            return message

        return limited

    async def _unless_stalled(self, receive: Receive) -> Message:
        """Wait for the next part of an upload. A server that is stopping waits only briefly."""
        waiting = asyncio.ensure_future(receive())
        seconds_left = self._settings.idle_seconds
        try:
            while seconds_left > 0:
                if (await asyncio.wait([waiting], timeout=min(seconds_left, _STOPPING_SECONDS)))[0]:
                    return waiting.result()
                seconds_left = 0 if self._service.is_stopping else seconds_left - _STOPPING_SECONDS
        finally:
            waiting.cancel()
        raise Refusal("the upload stalled; send it again", 408, "timeout")

    def _require_size(self, size: int) -> None:
        if size > self._settings.max_upload_mb * 1e6:
            message = (
                f"the upload is over this server's limit of {self._settings.max_upload_mb:g} MB; compress or split it"
            )
            raise Refusal(message, 413, "file_too_large", "file")
