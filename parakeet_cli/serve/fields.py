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


def logprobs_of(words: Sequence[Word], goes_on: bool = False) -> list[dict[str, Any]]:
    """The tokens join to the text, which begins with a space if it `goes_on` from an earlier one."""
    tokens = [(" " * (goes_on or index > 0) + word.text, logprob(word)) for index, word in enumerate(words)]
    return [{"token": token, "logprob": likely, "bytes": list(token.encode())} for token, likely in tokens]
