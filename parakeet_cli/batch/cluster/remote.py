"""Calling our code on a worker that may have another version of it, or none."""

import pickle
from collections.abc import Callable
from typing import Any

from parakeet_cli.errors import ModelError, ParakeetError
from parakeet_cli.version import __version__

Reply = tuple[str, bytes | None]  # the worker's version, and what the call gave if that is ours


def remote_call(function: Callable[..., object], *arguments: object) -> Callable[[], Reply]:
    """Dask sends an inner function by value, so neither the scheduler nor the worker needs our names to open it."""
    ours, payload = __version__, pickle.dumps((function, arguments))

    def parakeet() -> Any:
        try:
            import parakeet_cli
        except ImportError:
            return "none", None
        if parakeet_cli.__version__ != ours:
            return parakeet_cli.__version__, None
        called, given = pickle.loads(payload)
        try:
            return ours, pickle.dumps(called(*given))
        except parakeet_cli.ParakeetError as error:
            return ours, pickle.dumps(error)

    return parakeet


def result_of(answer: Reply, worker: str) -> Any:
    version, data = answer
    if data is None:
        has = "no parakeet" if version == "none" else f"parakeet {version}"
        raise ModelError(f"{worker} has {has}, and this is {__version__}; install the same version on every worker")
    if isinstance(result := pickle.loads(data), ParakeetError):
        raise ParakeetError(f"{worker}: {result}", result.exit_code)
    return result
