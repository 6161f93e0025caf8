"""Plain text: a sentence on each line, or an utterance."""

from parakeet_cli.events import EndOfUtterance, Event, Segment, Words
from parakeet_cli.output.style import EOU_MARK, label
from parakeet_cli.output.writer import Writer


class SentenceWriter(Writer):
    def _begin(self) -> None:
        if self._info.position is not None:
            self._sink("\n" * bool(self._info.position) + f"==> {self._info.file} <==\n")

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            self._sink(label(event) + event.text + EOU_MARK * (event.eou and self._style.eou) + "\n")


class UtteranceWriter(Writer):
    """Writes each line whole."""

    def _begin(self) -> None:
        self._parts: list[str] = []

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            self._parts.append(event.text)
        elif isinstance(event, EndOfUtterance):
            self._sink(" ".join(self._parts) + EOU_MARK * self._style.eou + "\n")
            self._parts = []


class WordWriter(Writer):
    """The same lines as `UtteranceWriter`, a word at a time."""

    _in_line = False

    def write(self, event: Event) -> None:
        if type(event) is Words:
            self._sink(" " * self._in_line + event.text)
            self._in_line = True
        elif isinstance(event, EndOfUtterance):
            self._sink(EOU_MARK * self._style.eou + "\n")
            self._in_line = False
