"""`parakeet serve`."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings, signals
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.settings import require_extra
from parakeet_cli.serve.settings import ServerSettings

EXAMPLES = ("parakeet serve", "parakeet serve --wyoming 10300", "parakeet serve --host 0.0.0.0 --api-key KEY")
_ACCESS, _LIMITS = "Access", "Limits"
_KEY_HELP = "Require this bearer token on every route but /health."


@flags.taking(
    flags.ReplacingFlags,
    flags.SpeakerModelFlags,
    flags.DecodingFlags,
    flags.OptionalGlossaryFlags,
    flags.ModelFlags,
    flags.MessageFlags,
)
def serve(
    ctx: typer.Context,
    host: Annotated[str, flag(_ACCESS, "The address to listen on.", metavar="ADDRESS")] = ServerSettings.host,
    port: Annotated[
        int, flag(_ACCESS, "The port for HTTP and WebSockets. 0 picks a free one.", metavar="N")
    ] = ServerSettings.port,
    wyoming: Annotated[
        int | None, flag(_ACCESS, "Also serve Home Assistant's Wyoming protocol on this port.", metavar="PORT")
    ] = None,
    api_key: Annotated[str | None, flag(_ACCESS, _KEY_HELP, metavar="KEY", envvar="PARAKEET_API_KEY")] = None,
    allow_no_key: Annotated[bool, flag(_ACCESS, "Serve other machines without a key.", "--allow-no-key")] = False,
    allow_origin: Annotated[
        list[str] | None, flag(_ACCESS, "Allow requests from web pages of this origin. Repeatable.", metavar="ORIGIN")
    ] = None,
    max_upload_mb: Annotated[
        float, flag(_LIMITS, "The largest upload, in megabytes.", metavar="N")
    ] = ServerSettings.max_upload_mb,
    max_hours: Annotated[
        float, flag(_LIMITS, "The longest recording, in hours.", metavar="N")
    ] = ServerSettings.max_hours,
    max_queue: Annotated[
        int, flag(_LIMITS, "The most uploads and streams that are transcribed at once.", metavar="N")
    ] = ServerSettings.max_queue,
    max_connections: Annotated[
        int, flag(_LIMITS, "The most requests and WebSockets that are open at once.", metavar="N")
    ] = ServerSettings.max_connections,
    idle_seconds: Annotated[
        float, flag(_LIMITS, "Close a connection that is silent for this long.", metavar="SECONDS")
    ] = ServerSettings.idle_seconds,
    **given: Any,
) -> None:
    """Run a server for OpenAI clients, voice agents and Home Assistant."""
    console.set_verbosity(given["quiet"], given["verbose"])
    require_extra("serve", "parakeet serve")

    from parakeet_cli.engine.loading import load_engine, prepare_model
    from parakeet_cli.serve import server
    from parakeet_cli.serve.service import Service

    server_settings = ServerSettings(**settings.fields_of(ServerSettings, ctx.params))
    options = settings.options_of(ctx.params)
    sockets = server.listen(server_settings)
    checked = replace(options, speakers=bool(given["speaker_model"]))
    prepared = prepare_model(settings.choice_of(ctx.params), checked, ctx.obj)
    with signals.dying_at_once():
        service = Service(load_engine(prepared), options, server_settings)
    with signals.finishing_with(service.stop):
        server.serve(service, sockets)
