"""What every protocol shares: the model, the limits, and the count of what is in use."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

from parakeet_cli.engine.loading import Engine
from parakeet_cli.errors import ModelError, UsageError
from parakeet_cli.options import MAX_HOTWORD_LETTERS, Options
from parakeet_cli.serve.protocol import Refusal
from parakeet_cli.serve.settings import ServerSettings
from parakeet_cli.text.languages import language_code

T = TypeVar("T")
_PHRASE_WORDS = 4  # a longer part of a prompt is prose, of which only the names are wanted
_log = logging.getLogger(__name__)


class Service:
    def __init__(self, engine: Engine, options: Options, settings: ServerSettings) -> None:
        self.engine, self.settings, self._options = engine, settings, options
        self.is_stopping = False
        self._in_use: Counter[str] = Counter()
        self._threads = CapacityLimiter(settings.max_queue)

    def stop(self) -> None:
        """Finish what is running, and take no more. Safe in a signal handler."""
        self.is_stopping = True

    @property
    def is_idle(self) -> bool:
        return not self._in_use.total()

    @contextmanager
    def connection(self) -> Iterator[None]:
        if self.is_stopping:
            raise Refusal("the server is stopping; try again later", 503, "stopping")
        with self._place("connections", self.settings.max_connections):
            yield

    @contextmanager
    def transcription(self) -> Iterator[None]:
        with self._place("transcriptions", self.settings.max_queue):
            yield

    async def in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        try:
            return await to_thread.run_sync(work, *arguments, limiter=self._threads)
        except ModelError as error:
            _log.error("%s", error)
            raise

    def options_for(self, languages: Sequence[str], prompt: str | None, keywords: Sequence[str]) -> Options:
        """Add a client's wishes to the server's options. Given several languages, the model detects which is spoken."""
        names = list(filter(str.strip, languages))
        codes = set()
        for name in names:
            with suppress(UsageError):  # they are possible languages, of which one may be spoken
                codes.add(language_code(name, self.engine.languages))
        if names and not codes:
            language_code(names[0], self.engine.languages)
        # Keeping to the only known one would turn speech in the others into hallucinated text.
        is_one = len(codes) == 1 and len(set(names)) == 1
        language = codes.pop() if is_one else None if names else self._options.language
        phrases = [*self._options.hotwords, *keywords, *_phrases_of(prompt or "")]
        return replace(self._options, language=language, hotwords=tuple(dict.fromkeys(filter(str.strip, phrases))))

    def require_within_length(self, seconds: float) -> None:
        if seconds > self.settings.max_hours * 3600:
            message = f"the audio is over this server's limit of {self.settings.max_hours:g} hours; split it"
            raise Refusal(message, 413, "audio_too_long")

    @contextmanager
    def _place(self, kind: str, most: int) -> Iterator[None]:
        if self._in_use[kind] >= most:
            raise Refusal(f"the server has its limit of {most} {kind}; try again shortly", 429, "rate_limit_exceeded")
        self._in_use[kind] += 1
        try:
            yield
        finally:
            self._in_use[kind] -= 1


def _phrases_of(prompt: str) -> list[str]:
    phrases = []
    for words in map(str.split, re.split(r"[,;:\n]|[.!?](?:\s|$)", prompt)):
        phrases += [" ".join(words)] if len(words) <= _PHRASE_WORDS else [w for w in words[1:] if w != w.lower()]
    return [phrase for phrase in phrases if len(phrase) <= MAX_HOTWORD_LETTERS]
