"""The changes to the text that a style asks for, made on the way to any writer."""

from dataclasses import replace

from parakeet_cli.events import Event, Gap, Mark, Overlap, Segment, Word, Words
from parakeet_cli.output.style import GAP_MARK, OVERLAP_MARK, Style
from parakeet_cli.output.writer import Writer
from parakeet_cli.text import numbers
from parakeet_cli.text.disfluencies import without_disfluencies
from parakeet_cli.text.function_words import LanguageGuess
from parakeet_cli.transcript.segments import take_due


class Editor:
    def __init__(self, writer: Writer, style: Style) -> None:
        self._writer, self._style = writer, style
        self._guess = LanguageGuess()
        self._unmarked: dict[type[Words], list[Mark]] = {Words: [], Segment: []}  # live text comes as both

    def write(self, event: Event) -> None:
        if self._style.mark_gaps and (
            isinstance(event, Overlap) or (isinstance(event, Gap) and event.speech and event.reason != "unscripted")
        ):
            for gaps in self._unmarked.values():
                gaps.append(event)
        if not isinstance(event, Words):
            self._writer.write(event)
        elif words := self._edited(event):
            for marked in self._with_marks(replace(event, words=tuple(words))):
                self._writer.write(marked)

    def close(self, duration: float) -> None:
        for kind, gaps in self._unmarked.items():
            for gap in gaps:
                self._writer.write(kind((_mark(gap),), gap.channel))
        self._writer.close(duration)

    def _edited(self, event: Words) -> list[Word]:
        style, words = self._style, list(event.words)
        if style.clean or style.digits:
            language = event.language or self._guess.after(word.text for word in words)
            words = without_disfluencies(words, language) if style.clean else words
            words = numbers.with_digits(words, language) if style.digits else words
        if name := style.rename.get(event.speaker or "") or style.rename.get(str(event.channel or "")):
            words = [replace(word, speaker=name) for word in words]
        return words

    def _with_marks(self, event: Words) -> list[Words]:
        """A mark before the words stands alone, and one among them becomes one of them."""
        before, among = [], []
        for mark in take_due(self._unmarked[type(event)], event):
            if (mark.start if isinstance(mark, Gap) else mark.end) <= event.start:
                before.append(type(event)((_mark(mark),), mark.channel))
            else:  # an overlap takes no time from the words that were heard in it
                start = max(mark.start, event.start)
                end = mark.end if isinstance(mark, Gap) else start
                among.append(replace(_mark(mark), start=start, end=end, speaker=event.speaker))
        words = sorted([*among, *event.words], key=lambda word: word.start) if among else event.words
        return [*before, replace(event, words=tuple(words))]


def _mark(mark: Mark) -> Word:
    return Word(GAP_MARK if isinstance(mark, Gap) else OVERLAP_MARK, mark.start, mark.end, 1.0)
