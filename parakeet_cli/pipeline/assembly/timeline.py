"""Final words to events, with the gaps and utterance ends between them. Frames become seconds here."""

from collections.abc import Sequence

from parakeet_cli.events import EndOfUtterance, Event, Gap, Partial, Progress, Word, Words
from parakeet_cli.pipeline.assembly.gaps import FoundGap, GapFinder
from parakeet_cli.pipeline.assembly.utterances import Endpointer
from parakeet_cli.pipeline.decoding.words import DecodedWord
from parakeet_cli.pipeline.stream import Origin
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE


class Timeline:
    def __init__(self, origin: Origin, endpointer: Endpointer | None) -> None:
        self.gaps = GapFinder()
        self._origin, self._endpointer = origin, endpointer
        self._total_samples: int | None = None
        self._progress = 0

    def end_at(self, samples: int) -> None:
        """No time may lie past the end of the audio."""
        self._total_samples = samples

    def add(self, words: Sequence[DecodedWord]) -> list[Event]:
        events: list[Event] = []
        for decoded in words:
            events += self._utterance_end(decoded.start)
            events += self._gaps(self.gaps.add_word(decoded.start, decoded.end))
            if self._endpointer:
                self._endpointer.add_word(decoded)
            start, end = self._seconds(decoded.start, room=1), self._seconds(decoded.end)
            word = Word(decoded.text, start, end, round(decoded.confidence, 3), language=decoded.language)
            if events and isinstance(events[-1], Words):
                events[-1] = Words((*events[-1].words, word), self._origin.channel)
            else:
                events.append(Words((word,), self._origin.channel))
        return events

    def advance(self, frame: int) -> list[Event]:
        """Move on, given that no other word starts before `frame`."""
        if frame <= self._progress:
            return []
        self._progress = frame
        ended = self._utterance_end(frame)
        return [*ended, *self._gaps(self.gaps.advance(frame)), Progress(self._seconds(frame, room=1))]

    def end_utterance(self, frame: int) -> Event:
        return EndOfUtterance(self._seconds(frame), self._origin.channel)

    def partial(self, words: Sequence[DecodedWord]) -> Partial:
        text = " ".join(word.text for word in words)
        return Partial(text, self._seconds(words[0].start), self._seconds(words[-1].end))

    def finish(self, frame: int) -> list[Event]:
        events = self._utterance_end(frame)
        if self._endpointer and self._endpointer.close():
            events.append(self.end_utterance(frame))
        return [*events, *self._gaps(self.gaps.close(frame)), Progress(self._seconds(frame))]

    def _utterance_end(self, frame: int) -> list[Event]:
        end = self._endpointer.advance(frame) if self._endpointer else None
        return [] if end is None else [self.end_utterance(end)]

    def _gaps(self, found: list[FoundGap]) -> list[Event]:
        return [
            Gap(self._seconds(span.start), self._seconds(span.stop), self._origin.channel, reason=reason, speech=speech)
            for span, reason, speech in found
        ]

    def _seconds(self, frame: int, room: int = 0) -> float:
        """`room` keeps a start that many milliseconds before the end of the audio."""
        samples = frame * FRAME_SAMPLES
        if self._total_samples is not None:
            samples = min(samples, max(self._total_samples - room * SAMPLE_RATE // 1000, 0))
        return round(self._origin.start + samples / SAMPLE_RATE, 3)
