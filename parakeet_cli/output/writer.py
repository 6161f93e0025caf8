"""What every format's writer looks like."""

from collections.abc import Callable
from dataclasses import dataclass

from parakeet_cli.events import Event, Mark, Segment, Transcript, transcript_of
from parakeet_cli.output.style import Style

Sink = Callable[[str | bytes], object]  # each call gets whole lines or cues, so a reader never sees half of one


def encoded(text: str | bytes) -> bytes:
    return (
        text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")
    )  # a file's name may not be Unicode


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
    media: str | None = None  # where the recording lies, if not at `file`
    folder: str | None = None  # where the output lies, for a link to the recording

    @classmethod
    def of(cls, transcript: Transcript) -> "RecordingInfo":
        labelled = any(segment.channel is not None for segment in transcript.segments)
        speakers = any(segment.speaker is not None for segment in transcript.segments)
        return cls(transcript.model, transcript.file, labelled, speakers)


class Writer:
    """Takes the events of a session as they come, and passes over those that its format has no place for."""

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
    """For a format that is not valid until it ends."""

    def _begin(self) -> None:
        self._events: list[Segment | Mark] = []

    def write(self, event: Event) -> None:
        if isinstance(event, Segment | Mark):
            self._events.append(event)

    def close(self, duration: float) -> None:
        self._sink(self._whole(transcript_of(self._events, duration, self._info.model, self._info.file)))

    def _whole(self, transcript: Transcript) -> str:
        raise NotImplementedError
