"""The settings that `transcribe`, `stream-mic`, `bench` and the API share."""

import math
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, NamedTuple, get_args

from parakeet_cli.errors import UsageError
from parakeet_cli.system.parallel import MAX_THREADS
from parakeet_cli.text.glossary import Glossary, GlossaryChoice
from parakeet_cli.units import MAX_WINDOW_FRAMES, to_frames, to_seconds

Chunking = Literal["pauses", "fixed"]
Precision = Literal["int8", "fp32"]
DeviceName = Literal["cpu", "cuda", "mps", "auto"]
Backend = Literal["onnx", "torch"]

MAX_SECONDS = 1e9  # 30 years: a later time is a mistake
MAX_HOTWORDS = 10_000
MAX_HOTWORD_LETTERS = 200
MAX_VOICES = 100
MAX_NAME_LETTERS = 80
MIN_FPS, MAX_FPS = 10, 240  # a slide show's frames are too coarse for cues, and a higher rate is a placeholder

Clip = str | os.PathLike[str] | bytes  # a recording's path, or its content


class StoredVoice(NamedTuple):
    """One speaker embedding of a named person. It can be compared only with those of the same speaker model."""

    name: str
    model: str
    vector: tuple[float, ...]


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not isinstance(value, Real):
        raise UsageError(f"{name} must be a number, not {value!r}")
    if not low <= value <= high:
        raise UsageError(f"{name} must be from {low:g} to {high:g}, not {str(value)[:20]}")


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def is_numbered(speaker: str) -> bool:
    """Return True for a label such as "Speaker 2", which stands for someone whose name is not known."""
    return re.fullmatch(r"Speaker \d+", speaker) is not None


def speaker_name(name: object) -> str:
    """Return the name on one line, or raise if it is empty, too long or not printable."""
    plain = " ".join(str(name).split())
    if not 0 < len(plain) <= MAX_NAME_LETTERS or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in plain):
        raise UsageError(f"a speaker's name must have 1 to {MAX_NAME_LETTERS} printable characters, not {name!r:.90}")
    return plain


def checked_replacements(replacements: Mapping[str, str] | None) -> dict[str, str]:
    pairs = replacements or {}
    if not isinstance(pairs, Mapping) or not all(isinstance(text, str) for pair in pairs.items() for text in pair):
        raise UsageError("`replacements` must give the new text for each phrase, such as {'open ai': 'OpenAI'}")
    require_range("the number of replacements", len(pairs), 0, MAX_HOTWORDS)
    for old, new in pairs.items():
        if not any(map(str.isalnum, old)) or max(len(old), len(new)) > MAX_HOTWORD_LETTERS:
            raise UsageError(
                f"a replacement needs words to replace, and at most {MAX_HOTWORD_LETTERS} characters, not {old!r:.60}"
            )
    return dict(pairs)


@dataclass(frozen=True)
class ModelChoice:
    """Which model to load, and how to run it. None means the default model, all cores, or the device's back end."""

    model: str | None = None
    precision: Precision = "int8"
    threads: int | None = None
    device: DeviceName = "cpu"
    backend: Backend | None = None

    def __post_init__(self) -> None:
        require_choice("`precision`", self.precision, get_args(Precision))
        require_choice("`device`", self.device, get_args(DeviceName))
        require_choice("`backend`", self.backend or "onnx", get_args(Backend))
        require_range("`threads`", 1 if self.threads is None else self.threads, 1, MAX_THREADS)


@dataclass(frozen=True)
class Selection:
    """The part of a recording to transcribe. Tracks and channels count from 1."""

    track: int | None = None  # None means the default track or, if that is silent, the first with sound
    start: float = 0.0
    end: float = math.inf
    channel: int | None = None
    split_channels: bool = False
    split_tracks: bool = False

    def __post_init__(self) -> None:
        require_range("`track`", 1 if self.track is None else self.track, 1, math.inf)
        require_range("`channel`", 1 if self.channel is None else self.channel, 1, math.inf)
        require_range("`start`", self.start, 0, MAX_SECONDS)
        require_range("`end`", self.end, 0, math.inf)
        if self.end <= self.start:
            raise UsageError("`end` must be after `start`")
        if self.channel and self.split_channels:
            raise UsageError("give `channel` or `split_channels`, not both")
        if self.split_tracks and (self.split_channels or self.track):
            raise UsageError("`split_tracks` takes every track as a whole; leave out `track` and `split_channels`")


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
    hotwords: Sequence[str] = ()
    hotword_boost: float = 1.0
    glossary: GlossaryChoice = False
    fast: bool = False
    replacements: Mapping[str, str] = field(default_factory=dict, hash=False)
    spoken_punctuation: bool = False
    speakers: bool = False
    max_speakers: int | None = None
    num_speakers: int | None = None
    voices: Mapping[str, Clip] = field(default_factory=dict, hash=False)
    speaker_model: str | os.PathLike[str] | None = None
    stored_voices: tuple[StoredVoice, ...] = field(default=(), repr=False)  # set by the commands that use the store

    def __post_init__(self) -> None:
        longest = to_seconds(MAX_WINDOW_FRAMES)
        require_choice("`chunking`", self.chunking, get_args(Chunking))
        require_range("`center`", self.center, 2, longest)
        require_range("`context`", self.context, 0, self.center / 2)
        require_range("`center` plus twice `context`", round(self.center + 2 * self.context, 6), 2, longest)
        for name, seconds in (("`center`", self.center), ("`context`", self.context)):
            nearest = to_seconds(to_frames(seconds))
            if self.chunking == "fixed" and not math.isclose(nearest, seconds):
                message = f"with fixed chunking {name} must be a multiple of 0.08, such as {nearest:g}"
                raise UsageError(message)
        require_range("`eou_silence`", self.eou_silence, 0.3, 30)
        require_range("`hotword_boost`", self.hotword_boost, 0, 5)
        phrases = tuple(self.hotwords or ())
        if isinstance(self.hotwords, str) or not all(isinstance(phrase, str) for phrase in phrases):
            raise UsageError("`hotwords` must be a list of phrases, such as ['Servadac']")
        object.__setattr__(self, "hotwords", phrases)
        require_range("the number of hotwords", len(self.hotwords), 0, MAX_HOTWORDS)
        if len(longest_phrase := max(phrases, key=len, default="")) > MAX_HOTWORD_LETTERS:
            raise UsageError(
                f"the hotword {longest_phrase[:30]!r}... has over {MAX_HOTWORD_LETTERS} characters; shorten it"
            )
        if not isinstance(self.glossary, bool | str | os.PathLike | Glossary | None):
            raise UsageError(f"`glossary` must be True for your own, or a file's path, not {self.glossary!r:.40}")
        require_range("`max_speakers`", 1 if self.max_speakers is None else self.max_speakers, 1, MAX_VOICES)
        require_range("`num_speakers`", 1 if self.num_speakers is None else self.num_speakers, 1, MAX_VOICES)
        if self.num_speakers and self.max_speakers:
            raise UsageError("give `num_speakers` or `max_speakers`, not both")
        object.__setattr__(self, "replacements", checked_replacements(self.replacements))
        voices = self.voices or {}
        if not isinstance(voices, Mapping) or not all(
            isinstance(c, str | os.PathLike | bytes) for c in voices.values()
        ):
            raise UsageError("`voices` must give a clip for each name, such as {'Ana': 'ana.wav'}")
        require_range("the number of voices", len(voices), 0, MAX_VOICES)
        object.__setattr__(self, "voices", {speaker_name(name): clip for name, clip in voices.items()})

    @property
    def has_speakers(self) -> bool:
        return bool(self.speakers or self.max_speakers or self.num_speakers or self.voices)

    @property
    def center_frames(self) -> int:
        return _whole_frames(self.center)

    @property
    def context_frames(self) -> int:
        return _whole_frames(self.context)


@dataclass(frozen=True, kw_only=True)
class Tidying:
    """How to tidy the words. Each field is the command-line option of the same name."""

    clean: bool = False
    digits: bool = False
    digits_from: int | None = None
    rename: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if self.digits_from is not None:
            require_range("`digits_from`", self.digits_from, 3, 100)
        rename = self.rename or {}
        if not isinstance(rename, Mapping):
            raise UsageError("`rename` must give the new name for each old one, such as {'Speaker 1': 'Ana'}")
        object.__setattr__(self, "rename", {speaker_name(old): speaker_name(new) for old, new in rename.items()})


def _whole_frames(seconds: float) -> int:
    return math.floor(seconds / to_seconds(1) + 1e-6)
