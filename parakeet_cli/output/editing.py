"""The changes to the text that a style asks for, made on the way to any writer."""

from dataclasses import replace

from parakeet_cli.events import Event, Gap, Segment, Word, Words
from parakeet_cli.output.style import GAP_MARK, Style
from parakeet_cli.output.writer import Writer
from parakeet_cli.text import numbers
from parakeet_cli.text.disfluencies import without_disfluencies
from parakeet_cli.text.function_words import LanguageGuess


class Editor:
    def __init__(self, writer: Writer, style: Style) -> None:
        self._writer, self._style = writer, style
        self._guess = LanguageGuess()
        self._unmarked: dict[type[Words], list[Gap]] = {Words: [], Segment: []}  # live text comes as both

    def write(self, event: Event) -> None:
        if isinstance(event, Gap) and self._style.mark_gaps and event.speech:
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
        if event.speaker and event.speaker in style.rename:
            words = [replace(word, speaker=style.rename[event.speaker]) for word in words]
        return words

    def _with_marks(self, event: Words) -> list[Words]:
        """A gap before the words stands alone, and one among them becomes one of them."""
        waiting = self._unmarked[type(event)]
        due = [gap for gap in waiting if gap.start < event.words[-1].start and gap.channel in (None, event.channel)]
        waiting[:] = [gap for gap in waiting if gap not in due]
        before = [type(event)((_mark(gap),), gap.channel) for gap in due if gap.start <= event.start]
        among = [replace(_mark(gap), speaker=event.speaker) for gap in due if gap.start > event.start]
        words = sorted([*event.words, *among], key=lambda word: word.start) if among else event.words
        return [*before, replace(event, words=tuple(words))]


def _mark(gap: Gap) -> Word:
    return Word(GAP_MARK, gap.start, gap.end, 1.0)
