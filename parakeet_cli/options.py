"""The settings that `transcribe`, `stream-mic`, `bench` and the API share."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from parakeet_cli.cpu import MAX_THREADS
from parakeet_cli.errors import ExitCode, ParakeetError
from parakeet_cli.units import MAX_WINDOW_FRAMES, to_frames, to_seconds

Chunking = Literal["pauses", "fixed"]
Precision = Literal["int8", "fp32"]
Device = Literal["cpu", "cuda", "auto"]

MAX_HOTWORDS = 10_000
MAX_HOTWORD_LETTERS = 200


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ParakeetError(f"{name} must be from {low:g} to {high:g}, not {value:g}", ExitCode.USAGE)


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ParakeetError(f"{name} must be one of {', '.join(choices)}, not {value!r}", ExitCode.USAGE)


@dataclass(frozen=True)
class ModelChoice:
    """Which model to load, and how to run it. None means the default model, and every usable core."""

    model: str | None = None
    precision: Precision = "int8"
    threads: int | None = None
    device: Device = "cpu"

    def __post_init__(self) -> None:
        require_choice("--precision", self.precision, get_args(Precision))
        require_choice("--device", self.device, get_args(Device))
        require_range("--threads", 1 if self.threads is None else self.threads, 1, MAX_THREADS)


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to recognise one recording. Each field is the command-line option of the same name."""

    chunking: Chunking = "pauses"
    center: float = 11.2
    context: float = 1.6
    repair: bool = True
    eou: bool = False
    eou_silence: float = 1.0
    language: str | None = None
    hotwords: tuple[str, ...] = ()
    hotword_boost: float = 1.0

    def __post_init__(self) -> None:
        longest = to_seconds(MAX_WINDOW_FRAMES)
        require_choice("--chunking", self.chunking, get_args(Chunking))
        require_range("--center", self.center, 2, longest)
        require_range("--context", self.context, 0, self.center / 2)
        require_range("--center plus twice --context", round(self.center + 2 * self.context, 6), 2, longest)
        for name, seconds in (("--center", self.center), ("--context", self.context)):
            nearest = to_seconds(to_frames(seconds))
            if self.chunking == "fixed" and not math.isclose(nearest, seconds):
                message = f"with fixed chunking {name} must be a multiple of 0.08, such as {nearest:g}"
                raise ParakeetError(message, ExitCode.USAGE)
        require_range("--eou-silence", self.eou_silence, 0.3, 30)
        require_range("--hotword-boost", self.hotword_boost, 0, 5)
        if isinstance(self.hotwords, str):
            raise ParakeetError("hotwords must be a tuple of phrases, not one string", ExitCode.USAGE)
        require_range("the number of hotwords", len(self.hotwords), 0, MAX_HOTWORDS)
        require_range("a hotword's length", max(map(len, self.hotwords), default=0), 0, MAX_HOTWORD_LETTERS)

    @property
    def center_frames(self) -> int:
        return _whole_frames(self.center)

    @property
    def context_frames(self) -> int:
        return _whole_frames(self.context)


def _whole_frames(seconds: float) -> int:
    return math.floor(seconds / to_seconds(1) + 1e-6)
