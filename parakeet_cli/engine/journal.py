"""Keeping the results of a recording's windows and speaker embeddings on disk, so that an interrupted run can resume.

The second run reads the audio again. Each result is stored under a hash of everything that went into it, so a result
that is found is the one that would have been computed.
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

from parakeet_cli.models.interface import DecoderState, Work
from parakeet_cli.pipeline.chunking import Window
from parakeet_cli.pipeline.recognise import WindowResult
from parakeet_cli.pipeline.words import DecodedWord, Ending, Opening
from parakeet_cli.system.caches import PrivateCache, remove_expired
from parakeet_cli.system.identity import digest_of
from parakeet_cli.units import Floats

T = TypeVar("T")

_KIND = "journals"
_LAYOUT = 3  # raise it whenever the records change, so that older ones are not found
_KEPT_SECONDS = 7 * 24 * 3600  # a weekend's power cut is well inside it
_log = logging.getLogger(__name__)


class Journal:
    """One recording's results. A run with another model or other options finds none of them, but deletes them."""

    def __init__(self, paths: Sequence[str], setup: str, name: object) -> None:
        """`setup` identifies the model and the options. `name` is used in a message."""
        self._cache = PrivateCache(_KIND, digest_of(paths))
        self._setup = digest_of(_LAYOUT, setup)
        self._unannounced = [name]
        self._is_deleted = False

    def window(self, key: str, work: Work[WindowResult]) -> Work[WindowResult]:
        return self._remembered(key, work, _window_record, _window_from)

    def embedding(self, samples: Floats, work: Work[Floats]) -> Work[Floats]:
        return self._remembered(digest_of(np.ascontiguousarray(samples).data), work, _array_record, _array_from)

    def keep(self) -> bool:
        """Write the latest results too, and return True if there is a journal to resume from."""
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
    """Hash a window and its samples, together with the key of the window before, on which its result depends."""
    return digest_of(key_before, *vars(window).values(), np.ascontiguousarray(samples).data)


def _window_record(result: WindowResult) -> dict[str, Any]:
    state = None
    if result.state:
        memory = [_array_record(array) for array in result.state.memory or ()]
        state = [result.state.token, memory, result.state.overshoot]
    return {
        "words": result.words,
        "lost": [(span.start, span.stop, reason) for span, reason in result.lost],
        "noise": [(span.start, span.stop) for span in result.noise],
        "overlaps": [(span.start, span.stop) for span in result.overlaps],
        "language": result.language,
        "state": state,
    }


def _window_from(record: dict[str, Any]) -> WindowResult:
    words = [
        DecodedWord._make([*rest, Opening(*opening), Ending(*ending)]) for *rest, opening, ending in record["words"]
    ]
    state = None
    if record["state"]:
        token, memory, overshoot = record["state"]
        state = DecoderState(token, tuple(map(_array_from, memory)) or None, overshoot=overshoot)
    return WindowResult(
        words=words,
        lost=tuple((range(start, stop), reason) for start, stop, reason in record["lost"]),
        noise=tuple(range(*span) for span in record["noise"]),
        overlaps=tuple(range(*span) for span in record["overlaps"]),
        language=record["language"],
        state=state,
    )


def _array_record(array: NDArray[Any]) -> str:
    np.save(data := io.BytesIO(), array)
    return base64.b64encode(data.getvalue()).decode()


def _array_from(record: str) -> NDArray[Any]:
    return np.asarray(np.load(io.BytesIO(base64.b64decode(record))))
