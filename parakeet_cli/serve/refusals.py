"""Why a request is not served, in a form that each protocol can pass on."""

from typing import Any

from parakeet_cli.errors import InputError, ModelError, OutputError, ParakeetError

_KINDS: dict[type, str] = {dict: "an object", str: "text", list: "a list of texts", int: "a whole number"}


class Refusal(ParakeetError):
    def __init__(self, message: str, status: int = 400, code: str = "invalid_value", param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    @property
    def body(self) -> dict[str, Any]:
        """As OpenAI words an error."""
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        return {"message": str(self), "type": kind, "param": self.param, "code": self.code}


def as_refusal(error: ParakeetError) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ModelError):  # its message may hold the server's paths
        return Refusal("a model failed to load or run; the server's log has the cause", 500, "model_error")
    if isinstance(error, OutputError):  # it writes only to the temporary folder
        return Refusal(f"the server {error}", 507, "insufficient_storage")
    return Refusal(str(error), code="invalid_audio" if isinstance(error, InputError) else "invalid_value")


def field(record: dict[str, Any], name: str, kind: type) -> Any:
    """A value from a client's JSON, refused unless it is of that kind. None if it is absent or null."""
    value = record.get(name)
    is_mixed = isinstance(value, list) and not all(isinstance(item, str) for item in value)
    if value is not None and (is_mixed or not isinstance(value, kind)):
        raise Refusal(f"{name} must be {_KINDS[kind]}", param=name)
    return value
