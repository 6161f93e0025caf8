"""RTTM: who spoke when, as diarization tools read it."""

from pathlib import PurePath

from parakeet_cli.errors import InputError
from parakeet_cli.events import Event, Segment, Word
from parakeet_cli.formats.write.writer import Writer

_PAUSE_SECONDS = 0.5  # a shorter one is part of the turn


def _field(text: str) -> str:
    return "_".join(text.split())


class RttmWriter(Writer):
    def _begin(self) -> None:
        self._open: dict[int | None, tuple[Word, Word]] = {}  # the first and last word of each channel's turn

    def write(self, event: Event) -> None:
        if not isinstance(event, Segment):
            return
        if not self._info.speakers:
            raise InputError("RTTM needs speakers, and this transcript has none; transcribe with `speakers`")
        for word in (word for word in event.words if word.aligned):
            first, last = self._open.get(event.channel, (word, word))
            if word.speaker != last.speaker or word.start - last.end >= _PAUSE_SECONDS:
                self._line(event.channel, first, last)
                first = word
            self._open[event.channel] = first, word

    def close(self, duration: float) -> None:
        for channel, (first, last) in self._open.items():
            self._line(channel, first, last)

    def _line(self, channel: int | None, first: Word, last: Word) -> None:
        recording, speaker = (
            _field(PurePath(self._info.file or "").stem) or "recording",
            _field(first.speaker or "<NA>"),
        )
        times = f"{first.start:.3f} {last.end - first.start:.3f}"
        self._sink(f"SPEAKER {recording} {channel or 1} {times} <NA> <NA> {speaker} <NA> <NA>\n")
