"""The results of a recording's windows and voices, kept on disk so that a run that broke off need not repeat them.

A second run reads the audio again. Each result is filed under a digest of all that went into it, so one that is found
is the one that would have been computed.
"""

import base64
import hashlib
import io
import json
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.errors import reason
from parakeet_cli.models.interface import State, Work
from parakeet_cli.private import private_cache
from parakeet_cli.units import Floats
from parakeet_cli.windows.chunkers import Window
from parakeet_cli.windows.recognise import Recognised

T = TypeVar("T")

_KEPT_SECONDS = 7 * 24 * 3600  # a weekend's power cut is well inside it
_log = logging.getLogger(__name__)


class Journal:
    """A JSON array on each line. A line that a crash has torn is passed over. If the disk fails, the run goes on."""

    def __init__(self, job: str, name: object) -> None:
        """`job` tells the recording, the model and the options apart from all others. `name` is for a message."""
        self._path, self._unannounced = private_cache("journals") / digest_of(job), [name]
        self._found: dict[str, Any] = {}
        self.is_kept = True
        with suppress(OSError), self._path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):
                    key, self._found[key] = json.loads(line)

    def window(self, key: str, work: Work[Recognised]) -> Work[Recognised]:
        return self._remembered(key, work, _window_record, _window_from)

    def embedding(self, samples: Floats, work: Work[Floats]) -> Work[Floats]:
        return self._remembered(digest_of(samples), work, _array_record, _array_from)

    def delete(self) -> None:
        self.is_kept = False
        with suppress(OSError):
            self._path.unlink()

    def _remembered(self, key: str, work: Work[T], to_record: Callable[[T], Any], read: Callable[[Any], T]) -> Work[T]:
        if key in self._found:
            with suppress(IndexError):  # said once, whichever thread comes first
                _log.info("%s: going on from an earlier run", self._unannounced.pop())
            return read(self._found[key])
        result = yield from work
        if self.is_kept:
            self._append(json.dumps([key, to_record(result)], default=np.generic.item))
        return result

    def _append(self, line: str) -> None:
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(self._path, "ab", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(f"\n{line}".encode())
        except OSError as error:
            self.is_kept = False
            _log.debug("cannot write %s (%s), so this run cannot be resumed", self._path, reason(error))


def expire_journals() -> None:
    for path in private_cache("journals").glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def digest_of(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else ascii(part).encode())
    return digest.hexdigest()[:32]


def window_key(key_before: str, window: Window, samples: Floats) -> str:
    """A window's result depends on those before it, and so does its key."""
    return digest_of(key_before, *vars(window).values(), samples)


def _window_record(result: Recognised) -> list[Any]:
    lost = [(span.start, span.stop, cause) for span, cause in result.lost]
    noise, overlaps = ([(span.start, span.stop) for span in spans] for spans in (result.noise, result.overlaps))
    state = result.state and (
        result.state.token,
        list(map(_array_record, result.state.memory or ())),
        result.state.jump,
    )
    return [result.words, lost, noise, result.language, state, overlaps]


def _window_from(record: list[Any]) -> Recognised:
    words, lost, noise, language, state, overlaps = record
    return Recognised(
        [word._replace(tokens=tuple(word.tokens)) for word in map(DecodedWord._make, words)],
        tuple((range(start, stop), cause) for start, stop, cause in lost),
        tuple(range(*span) for span in noise),
        language,
        state and State(state[0], tuple(map(_array_from, state[1])) or None, jump=state[2]),
        tuple(range(*span) for span in overlaps),
    )


def _array_record(array: NDArray[Any]) -> str:
    np.save(data := io.BytesIO(), array)
    return base64.b64encode(data.getvalue()).decode()


def _array_from(record: str) -> NDArray[Any]:
    return np.asarray(np.load(io.BytesIO(base64.b64decode(record))))
