"""Results and events. Times are seconds on the recording's clock."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

GapReason = Literal["no-words", "damaged", "dropped", "language", "unscripted"]


class CuePlace(NamedTuple):
    """Where a word stood in the subtitles that it was read from."""

    start: float  # of its cue
    number: int
    end: float
    line: int


@dataclass(frozen=True)
class Word:
    """A word with its punctuation. The confidence is the mean probability of its tokens."""

    text: str
    start: float
    end: float
    confidence: float
    language: str | None = field(default=None, kw_only=True)
    speaker: str | None = field(default=None, kw_only=True)
    aligned: bool = field(default=True, kw_only=True)  # False for a word of the user's text that was not spoken
    # What the model had written, if a hotword or a term of the glossary has taken its place.
    original: str | None = field(default=None, kw_only=True, compare=False)
    # Whether a paragraph begins here, if someone has said so.
    paragraph: bool | None = field(default=None, kw_only=True)
    italic: bool = field(default=False, kw_only=True, compare=False)  # in the subtitles that it was read from
    cue: CuePlace | None = field(default=None, kw_only=True, compare=False, repr=False)


def _main_language(words: tuple[Word, ...]) -> str | None:
    counts = Counter(word.language for word in words if word.language)
    return max(counts, key=counts.__getitem__, default=None)


@dataclass(frozen=True)
class Words:
    """Final words, in order. `channel` counts from 1, and is set only when channels are split."""

    words: tuple[Word, ...]
    channel: int | None = None

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end

    @property
    def language(self) -> str | None:
        return _main_language(self.words)

    @property
    def speaker(self) -> str | None:
        return self.words[0].speaker


@dataclass(frozen=True)
class Segment(Words):
    """A sentence, or what stands between long pauses. `eou` says that an utterance ends here."""

    eou: bool = False
    eou_time: float | None = field(default=None, kw_only=True, compare=False)  # when that was decided
    eou_probability: float | None = field(default=None, kw_only=True, compare=False)

    def ended_by(self, end: "EndOfUtterance") -> "Segment":
        return replace(self, eou=True, eou_time=end.time, eou_probability=end.probability)


@dataclass(frozen=True)
class Partial:
    """A partial result for the speech after the last `Words`. The next one replaces it."""

    text: str
    start: float
    end: float
    channel: int | None = None


@dataclass(frozen=True)
class EndOfUtterance:
    """The speaker has stopped. `time` is when that was decided, and `probability` is how likely it was.

    `text`, `start` and `end` are those of the whole utterance.
    """

    time: float
    channel: int | None = None
    probability: float | None = field(default=None, kw_only=True, compare=False)
    text: str = field(default="", kw_only=True, compare=False)
    start: float = field(default=0.0, kw_only=True, compare=False)
    end: float = field(default=0.0, kw_only=True, compare=False)


@dataclass(frozen=True)
class Gap:
    """A stretch that is not silent, but has no words."""

    start: float
    end: float
    channel: int | None = None
    reason: GapReason = field(default="no-words", kw_only=True)
    speech: bool = field(default=True, kw_only=True, compare=False)  # False for what is clearly music or noise


@dataclass(frozen=True)
class Overlap:
    """Two or more people talk at once, so words may be missing."""

    start: float
    end: float
    channel: int | None = None


PossibleLoss = Gap | Overlap  # a place where words may be missing


@dataclass(frozen=True)
class Progress:
    """Every word that starts before `time` has been reported."""

    time: float


Event = Words | Partial | EndOfUtterance | Gap | Overlap | Progress


class Picture(NamedTuple):
    """The frames of a video."""

    rate: float
    first_frame: float = 0.0
    shots: tuple[float, ...] = ()  # the first frame of each new shot


class RecordingId(NamedTuple):
    """Identifies a recording's file by its content."""

    file: str  # as it was named when it was transcribed
    size: int
    sha256: str


@dataclass(frozen=True)
class Transcript:
    segments: tuple[Segment, ...]
    gaps: tuple[Gap, ...]
    duration: float
    model: str
    file: str | None = field(default=None, kw_only=True, compare=False)
    overlaps: tuple[Overlap, ...] = field(default=(), kw_only=True)
    # The track, channel or stretch that was transcribed.
    part: Mapping[str, object] = field(default_factory=dict, kw_only=True, compare=False)
    recordings: tuple[RecordingId, ...] = field(default=(), kw_only=True, compare=False)  # a conversation has several

    @property
    def text(self) -> str:
        return " ".join(segment.text for segment in self.segments)

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for segment in self.segments for word in segment.words)

    @property
    def language(self) -> str | None:
        """Return the language of most of the words."""
        return _main_language(self.words)


def transcript_of(events: Iterable[object], duration: float, model: str, file: str | None = None) -> Transcript:
    listed = list(events)
    gaps = [event for event in listed if isinstance(event, Gap)]
    overlaps = [event for event in listed if isinstance(event, Overlap)]
    segments = tuple(event for event in listed if isinstance(event, Segment))
    return Transcript(segments, tuple(gaps), duration, model, file=file, overlaps=tuple(overlaps))
