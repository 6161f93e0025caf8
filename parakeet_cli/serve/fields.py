"""The fields that OpenAI's uploads and Realtime events share."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from parakeet_cli.events import Word

_LEAST_CONFIDENCE = 0.001  # confidences are rounded to this


def languages_of(words: Sequence[Word]) -> list[dict[str, str]]:
    """The most spoken first."""
    return [{"code": code} for code, _ in Counter(word.language for word in words if word.language).most_common()]


def logprob(word: Word) -> float:
    return round(math.log(max(word.confidence, _LEAST_CONFIDENCE)), 4)


def logprobs_of(words: Sequence[Word]) -> list[dict[str, Any]]:
    return [{"token": word.text, "logprob": logprob(word), "bytes": list(word.text.encode())} for word in words]
