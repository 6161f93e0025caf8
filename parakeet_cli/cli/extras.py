"""The optional parts of an installation."""

from importlib.util import find_spec

from parakeet_cli.errors import UsageError

_MODULES = {"serve": ("starlette", "uvicorn", "python_multipart", "websockets", "wyoming"), "cluster": ("distributed",)}


def require_extra(extra: str, wanted_by: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise UsageError(f"{wanted_by} needs more packages; run pip install '.[{extra}]' in the checkout")
