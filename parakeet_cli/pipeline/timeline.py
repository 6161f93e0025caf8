"""Turning stitched words into events that are timed in seconds, with the gaps and EOU markers between them."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from parakeet_cli.events import EndOfUtterance, Event, Gap, Overlap, Partial, Progress, Word, Words
from parakeet_cli.pipeline.eou import Endpointer
from parakeet_cli.pipeline.gaps import FoundGap, GapFinder
from parakeet_cli.pipeline.words import DecodedWord, text_of
from parakeet_cli.text.letters import restore_letters
from parakeet_cli.text.words import capitalised
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE

_MILLISECOND_SAMPLES = SAMPLE_RATE // 1000


class Origin(NamedTuple):
    """Where a stream's audio lies in its recording."""

    start: float = 0.0
    channel: int | None = None


class Timeline:
    """The events of one stream, in order of time. Ends of utterances are marked if there is an `endpointer`."""

    def __init__(self, origin: Origin, endpointer: Endpointer | None, letters: Container[str]) -> None:
        """`letters` are those that the model can write."""
        self.gap_finder = GapFinder()
        self.total_samples: int | None = None  # once this is known, no time may lie past it
        self._origin = origin
        self._endpointer = endpointer
        self._letters = letters
        self._last_word = DecodedWord("", 0, 0, 0.0)
        self._progress = 0

    def add_words(self, words: Sequence[DecodedWord]) -> list[Event]:
        """Return the events for these final words. Words with no other event between them share one `Words`."""
        events: list[Event] = []
        for decoded in self._with_lost_letters(words):
            self._last_word = decoded
            events += self._events_before(decoded.start)
            events += self._gap_events(self.gap_finder.add_word(decoded.start, decoded.end))
            if self._endpointer:
                if decoded.opening.follows_lead_in and not self._endpointer.is_in_utterance:
                    decoded = decoded.with_text(capitalised(decoded.text))
                self._endpointer.add(decoded)
            start = self._start_seconds(decoded.start)
            end = self._seconds(decoded.end)
            confidence = round(decoded.confidence, 3)
            word = Word(decoded.text, start, end, confidence, language=decoded.language, original=decoded.original)
            if events and isinstance(events[-1], Words):
                events[-1] = Words((*events[-1].words, word), self._origin.channel)
            else:
                events.append(Words((word,), self._origin.channel))
        return events

    def advance(self, frame: int) -> list[Event]:
        """Move on to `frame`, given that no other word starts before it."""
        if frame <= self._progress:
            return []
        self._progress = frame
        return [*self._events_before(frame), Progress(self._start_seconds(frame))]

    def finish(self, frame: int) -> list[Event]:
        """End the audio at `frame`, and with it any utterance or gap that is open."""
        events = self._events_before(frame)
        if self._endpointer and self._endpointer.is_in_utterance:
            events.insert(0, self.end_utterance(frame))
        return [*events, *self._gap_events(self.gap_finder.close(frame)), Progress(self._seconds(frame))]

    def end_utterance(self, frame: int) -> Event:
        probability = None
        if self._endpointer:
            self._endpointer.close()
            probability = round(self._endpointer.probability, 3)
        return EndOfUtterance(self._seconds(frame), self._origin.channel, probability=probability)

    def overlap(self, span: range) -> Overlap:
        return Overlap(self._seconds(span.start), self._seconds(span.stop), self._origin.channel)

    def partial(self, words: Sequence[DecodedWord]) -> Partial:
        start, end = self._seconds(words[0].start), self._seconds(words[-1].end)
        return Partial(text_of(self._with_lost_letters(words)), start, end, self._origin.channel)

    def _with_lost_letters(self, words: Sequence[DecodedWord]) -> list[DecodedWord]:
        restored = [self._last_word]
        for index, word in enumerate(words):
            language = word.language or restored[-1].language
            after = words[index + 1].text if index + 1 < len(words) else ""
            text = restore_letters(word.text, language, restored[-1].text, after, self._letters)
            restored.append(word.with_text(text))
        return restored[1:]

    def _events_before(self, frame: int) -> list[Event]:
        """Return the EOU marker and the gaps that are complete by that frame."""
        utterance_end = self._endpointer.advance(frame) if self._endpointer else None
        events = [] if utterance_end is None else [self.end_utterance(utterance_end)]
        return events + self._gap_events(self.gap_finder.advance(frame))

    def _gap_events(self, gaps: list[FoundGap]) -> list[Event]:
        channel = self._origin.channel
        return [
            Gap(self._seconds(gap.start), self._seconds(gap.end), channel, reason=gap.reason, speech=gap.is_speech)
            for gap in gaps
        ]

    def _start_seconds(self, frame: int) -> float:
        """Convert a start, which is kept a millisecond before the end of the audio so that it precedes its end."""
        return self._seconds(frame, margin_samples=_MILLISECOND_SAMPLES)

    def _seconds(self, frame: int, margin_samples: int = 0) -> float:
        samples = frame * FRAME_SAMPLES
        if self.total_samples is not None:
            samples = min(samples, max(self.total_samples - margin_samples, 0))
        return round(self._origin.start + samples / SAMPLE_RATE, 3)
