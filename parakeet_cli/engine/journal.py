"""The results of a recording's windows and voices, kept on disk so that a run that broke off need not repeat them.

A second run reads the audio again. Each result is filed under a digest of all that went into it, so one that is found
is the one that would have been computed.
"""

import base64
import io
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.caches import PrivateCache, remove_expired
from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.identity import digest_of
from parakeet_cli.models.interface import State, Work
from parakeet_cli.units import Floats
from parakeet_cli.windows.chunkers import Window
from parakeet_cli.windows.recognise import Recognised

T = TypeVar("T")

_KIND = "journals"
_KEPT_SECONDS = 7 * 24 * 3600  # a weekend's power cut is well inside it
_log = logging.getLogger(__name__)


class Journal:
    """One recording's results. A run with another model or other options finds none of them, but deletes them."""

    def __init__(self, paths: Sequence[str], setup: str, name: object) -> None:
        """`setup` tells the model and the options apart from all others. `name` is for a message."""
        self._cache, self._setup, self._unannounced = PrivateCache(_KIND, digest_of(paths)), digest_of(setup), [name]
        self._is_deleted = False

    def window(self, key: str, work: Work[Recognised]) -> Work[Recognised]:
        return self._remembered(key, work, _window_record, _window_from)

    def embedding(self, samples: Floats, work: Work[Floats]) -> Work[Floats]:
        return self._remembered(digest_of(np.ascontiguousarray(samples).data), work, _array_record, _array_from)

    def keep(self) -> bool:
        """Write the latest results too. Returns True if there is a journal to go on from."""
        self._cache.commit()
        return self._cache.exists()

    def delete(self) -> None:
        self._is_deleted = True
        self._cache.delete()

    def _remembered(self, key: str, work: Work[T], to_record: Callable[[T], Any], read: Callable[[Any], T]) -> Work[T]:
        if found := self._cache.get(self._setup + key):
            with suppress(IndexError):  # said once, whichever thread comes first
                _log.info("%s: going on from an earlier run", self._unannounced.pop())
            return read(json.loads(found))
        result = yield from work
        if not self._is_deleted:
            self._cache.put(self._setup + key, json.dumps(to_record(result), default=np.generic.item).encode())
        return result


def expire_journals() -> None:
    remove_expired(_KIND, _KEPT_SECONDS)


def window_key(key_before: str, window: Window, samples: Floats) -> str:
    """A window's result depends on those before it, and so does its key."""
    return digest_of(key_before, *vars(window).values(), np.ascontiguousarray(samples).data)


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
