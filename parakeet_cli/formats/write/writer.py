"""The base class of the writers, and the editor that applies a style's changes to the text before they get it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from parakeet_cli.events import (
    EndOfUtterance,
    Event,
    Gap,
    Overlap,
    Picture,
    PossibleLoss,
    RecordingId,
    Segment,
    Transcript,
    Word,
    Words,
    transcript_of,
)
from parakeet_cli.formats.style import GAP_MARK, OVERLAP_MARK, Style
from parakeet_cli.options import is_numbered
from parakeet_cli.system.textfile import Sink
from parakeet_cli.transcript.segments import take_due
from parakeet_cli.transcript.tidying import Tidier


@dataclass(frozen=True)
class RecordingInfo:
    """The recording that is being written."""

    model: str
    file: str | None = None
    labelled: bool = False  # its channels are split
    speakers: bool = False  # its words have speakers
    position: int | None = None  # among several recordings that share one sink
    live: bool = False
    word_by_word: bool = False  # its model gives each live word as it is said
    media: str | None = None  # where a page looks for the recording
    folder: str | None = None  # where the output lies, for a link to the recording
    copy: str | None = None  # of the recording, beside a page
    has_picture: bool = False
    part: Mapping[str, object] = field(default_factory=dict)  # as in `Transcript`
    recordings: tuple[RecordingId, ...] = ()
    picture: Picture | None = None  # if cues are timed by its frames
    language: str | None = None  # of subtitles, if the user has given it

    @classmethod
    def of(cls, transcript: Transcript) -> "RecordingInfo":
        labelled = any(segment.channel is not None for segment in transcript.segments)
        speakers = any(segment.speaker is not None for segment in transcript.segments)
        info = cls(transcript.model, transcript.file, labelled, speakers, media=transcript.file)
        return replace(info, part=transcript.part, recordings=transcript.recordings)


class Writer:
    """Takes a session's events as they come, and skips those that its format has no place for."""

    def __init__(self, sink: Sink, style: Style, info: RecordingInfo) -> None:
        self._sink, self._style, self._info = sink, style, info
        self._begin()

    def _begin(self) -> None:
        """Write what comes before the first event."""

    def write(self, event: Event) -> None:
        raise NotImplementedError

    def close(self, duration: float) -> None:
        """Write what is left. `duration` is the time at which the audio ended."""


class WholeWriter(Writer):
    """Collects the events, for a format that is not valid until it ends."""

    def _begin(self) -> None:
        self._events: list[Segment | PossibleLoss] = []

    def write(self, event: Event) -> None:
        if isinstance(event, Segment | PossibleLoss):
            self._events.append(event)

    def close(self, duration: float) -> None:
        transcript = transcript_of(self._events, duration, self._info.model, self._info.file)
        self._sink(self._whole(replace(transcript, part=self._info.part, recordings=self._info.recordings)))

    def _whole(self, transcript: Transcript) -> str:
        raise NotImplementedError


class Editor:
    """Tidies events, marks their gaps if that is wanted, and passes them to a writer."""

    def __init__(self, writer: Writer, style: Style, follows_segments: bool = False) -> None:
        """With `follows_segments`, each EOU marker waits for its segment, as those of live sides must."""
        self.writer, self._style, self._follows_segments = writer, style, follows_segments
        self._tidier = Tidier(style)
        self._unmarked: dict[type[Words], list[PossibleLoss]] = {Words: [], Segment: []}  # live text comes as both

    def write(self, event: Event) -> None:
        if self._style.mark_gaps and (
            isinstance(event, Overlap) or (isinstance(event, Gap) and event.speech and event.reason != "unscripted")
        ):
            for gaps in self._unmarked.values():
                gaps.append(event)
        if self._follows_segments and isinstance(event, EndOfUtterance):
            return
        if not isinstance(event, Words):
            self.writer.write(event)
        elif tidied := self._tidier.tidy(event):
            for marked in self._with_marks(tidied):
                self.writer.write(marked)
        if self._follows_segments and isinstance(event, Segment) and event.eou:
            self.writer.write(EndOfUtterance(event.eou_time or event.end, event.channel))

    def close(self, duration: float) -> None:
        for kind, gaps in self._unmarked.items():
            for gap in gaps:
                self.writer.write(kind((_mark(gap),), gap.channel))
        self.writer.close(duration)

    def _with_marks(self, event: Words) -> list[Words]:
        """Insert [inaudible] and [crosstalk]. One that comes before the words stands alone."""
        before, among = [], []
        for mark in take_due(self._unmarked[type(event)], event):
            if (mark.start if isinstance(mark, Gap) else mark.end) <= event.start:
                before.append(type(event)((_mark(mark),), mark.channel))
            else:  # an overlap takes no time from the words in it
                start = max(mark.start, event.start)
                end = mark.end if isinstance(mark, Gap) else start
                among.append(replace(_mark(mark), start=start, end=end, speaker=event.speaker))
        words = sorted([*among, *event.words], key=lambda word: word.start) if among else event.words
        return [*before, replace(event, words=tuple(words))]


def _mark(mark: PossibleLoss) -> Word:
    return Word(GAP_MARK if isinstance(mark, Gap) else OVERLAP_MARK, mark.start, mark.end, 1.0)


def channel_label(words: Words) -> str:
    """Return a label such as "[2] ", unless the words have a named speaker."""
    is_named = words.speaker and not is_numbered(words.speaker)
    return "" if words.channel is None or is_named else f"[{words.channel}] "


class TurnLabels:
    """Gives a speaker's name once, where their turn begins."""

    def __init__(self) -> None:
        self._speaker: str | None = None

    def label(self, words: Words) -> str:
        if words.speaker in (None, self._speaker):
            return ""
        self._speaker = words.speaker
        return f"{words.speaker}: "
