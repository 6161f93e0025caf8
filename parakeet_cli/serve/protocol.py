"""What the server's protocols share: refusing a request, reading a client's fields, and OpenAI's common fields."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from parakeet_cli.errors import InputError, ModelError, OutputError, ParakeetError
from parakeet_cli.events import Word

_KINDS: dict[type, str] = {dict: "an object", str: "text", list: "a list of texts", int: "a whole number"}

_LEAST_CONFIDENCE = 0.001  # confidences are rounded to this


class Refusal(ParakeetError):
    def __init__(self, message: str, status: int = 400, code: str = "invalid_value", param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    @property
    def body(self) -> dict[str, Any]:
        """Return the error as OpenAI's API would send it."""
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
    """Return a value from a client's JSON, or None if it is absent or null. Refuse a value of another type."""
    value = record.get(name)
    is_mixed = isinstance(value, list) and not all(isinstance(item, str) for item in value)
    if value is not None and (is_mixed or not isinstance(value, kind)):
        raise Refusal(f"{name} must be {_KINDS[kind]}", param=name)
    return value


def languages_of(words: Sequence[Word]) -> list[dict[str, str]]:
    """List the languages of the words, with the most frequent first."""
    return [{"code": code} for code, _ in Counter(word.language for word in words if word.language).most_common()]


def logprob(word: Word) -> float:
    return round(math.log(max(word.confidence, _LEAST_CONFIDENCE)), 4)


def logprobs_of(words: Sequence[Word], goes_on: bool = False) -> list[dict[str, Any]]:
    """Return a token for each word. Joined, they give the text, which begins with a space if it `goes_on`."""
    tokens = [((" " if goes_on or index > 0 else "") + word.text, logprob(word)) for index, word in enumerate(words)]
    return [{"token": token, "logprob": likely, "bytes": list(token.encode())} for token, likely in tokens]
