"""Where the server listens, whom it lets in, and how much it takes."""

import ipaddress
from dataclasses import dataclass, field

from parakeet_cli.errors import UsageError
from parakeet_cli.options import require_range

MAX_MESSAGE_BYTES = 16 * 2**20  # of one form field, WebSocket message or Wyoming event; OpenAI's own limit is 15 MB


@dataclass(frozen=True)
class ServerSettings:
    """The options of `parakeet serve`. Each field is the command-line option of the same name."""

    host: str = "127.0.0.1"
    port: int = 8000
    wyoming: int | None = None
    api_key: str | None = field(default=None, repr=False)
    allow_no_key: bool = False
    allow_origin: tuple[str, ...] = ()
    max_upload_mb: float = 2000.0
    max_hours: float = 12.0
    max_queue: int = 64
    max_connections: int = 256
    idle_seconds: float = 300.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "allow_origin", tuple(origin.rstrip("/") for origin in self.allow_origin or ()))
        require_range("`port`", self.port, 0, 65_535)
        require_range("`wyoming`", self.wyoming or 0, 0, 65_535)
        require_range("`max_upload_mb`", self.max_upload_mb, 0.01, 1e6)
        require_range("`max_hours`", self.max_hours, 0.0001, 1e4)
        require_range("`max_queue`", self.max_queue, 1, 10_000)
        require_range("`max_connections`", self.max_connections, 1, 10_000)
        require_range("`idle_seconds`", self.idle_seconds, 0.1, 1e6)
        if self.api_key is not None and not self.api_key.strip():
            raise UsageError("`api_key` is empty; give a key, or leave the option out")
        if _is_loopback(self.host) or self.allow_no_key:
            return
        if not self.api_key:
            raise UsageError(f"anyone who can reach {self.host!r} could use it; give `api_key` KEY, or `allow_no_key`")
        if self.wyoming is not None:
            raise UsageError(
                f"Wyoming has no keys, so anyone who can reach {self.host!r} could use it; give `allow_no_key`"
            )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
