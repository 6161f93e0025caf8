"""The HTTP routes."""

from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from parakeet_cli.serve.guard import Guard, error_response
from parakeet_cli.serve.realtime import RealtimeConnection
from parakeet_cli.serve.refusals import Refusal
from parakeet_cli.serve.service import Service
from parakeet_cli.serve.uploads import Uploads
from parakeet_cli.serve.uploads.answers import GAP_HEADERS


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
        hint = "; the routes begin with /v1" * (error.status_code == 404)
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
    middleware = [browsers] * bool(origins) + [Middleware(Guard, service)]  # a preflight carries no key
    return Starlette(routes=routes, middleware=middleware, exception_handlers={HTTPException: not_served})
