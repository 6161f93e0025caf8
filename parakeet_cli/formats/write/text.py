"""Writing plain text, with a sentence or an utterance on each line."""

from itertools import groupby

from parakeet_cli.events import EndOfUtterance, Event, Segment, Words
from parakeet_cli.formats.style import EOU_MARK
from parakeet_cli.formats.write.writer import TurnLabels, Writer, channel_label


def _spaced(words: Words) -> str:
    return "".join(("\n\n" if word.paragraph else " ") + word.text for word in words.words)


class SentenceWriter(Writer):
    def _begin(self) -> None:
        self._turns = TurnLabels()
        if self._info.position is not None:
            self._sink(("\n" if self._info.position else "") + f"==> {self._info.file} <==\n")

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            label = "" if self._style.no_names else channel_label(event) + self._turns.label(event)
            self._sink(
                ("\n" if event.words[0].paragraph else "")
                + label
                + event.text
                + (EOU_MARK if event.eou and self._style.eou else "")
                + "\n"
            )


class UtteranceWriter(Writer):
    """Writes each utterance whole, with a line for each of its speakers."""

    def _begin(self) -> None:
        self._segments: list[Segment] = []

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            self._segments.append(event)
        elif isinstance(event, EndOfUtterance):
            self._flush(EOU_MARK if self._style.eou else "")

    def close(self, duration: float) -> None:
        self._flush("")

    def _flush(self, mark: str) -> None:
        lines = [
            ("" if self._style.no_names else label) + "".join(map(_spaced, turn)).lstrip(" ")
            for label, turn in groupby(
                self._segments, key=lambda s: channel_label(s) + (f"{s.speaker}: " if s.speaker else "")
            )
        ]
        self._segments = []
        if lines:
            self._sink("\n".join(lines) + mark + "\n")


class WordWriter(Writer):
    """Writes the same lines as `UtteranceWriter`, but a word at a time."""

    def _begin(self) -> None:
        self._in_line, self._turns = False, TurnLabels()

    def write(self, event: Event) -> None:
        if type(event) is Words:
            label = self._turns.label(event)
            shown = "" if self._style.no_names else label
            self._sink(("\n" if label else " ") * self._in_line + shown + _spaced(event).lstrip(" "))
            self._in_line = True
        elif isinstance(event, EndOfUtterance) and self._in_line:
            self._sink((EOU_MARK if self._style.eou else "") + "\n")
            self._begin()

    def close(self, duration: float) -> None:
        if self._in_line:
            self._sink("\n")
