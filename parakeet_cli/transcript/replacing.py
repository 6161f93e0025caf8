"""Making replacements in words as they come, and in a finished transcript."""

from dataclasses import replace
from itertools import groupby, pairwise

from parakeet_cli.events import EndOfUtterance, Event, Progress, Segment, Transcript, Word, Words
from parakeet_cli.text.replacements import PAUSE_SECONDS, Replacements
from parakeet_cli.transcript.segments import is_break


class Replacer:
    """For one channel. Only the words that may yet be part of a phrase, or get a dictated mark, are kept back."""

    def __init__(self, replacements: Replacements, channel: int | None) -> None:
        self._replacements, self._channel = replacements, channel
        self._waiting: list[Word] = []

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, Words):
            self._waiting += event.words
            return self._release(may_go_on=True)
        if isinstance(event, EndOfUtterance):
            return [*self.finish(), event]
        if isinstance(event, Progress) and self._waiting:
            is_over = event.time > self._waiting[-1].end + PAUSE_SECONDS
            return [*self.finish(), event] if is_over else [Progress(min(event.time, self._waiting[0].start))]
        return [event]

    def finish(self) -> list[Event]:
        return self._release(may_go_on=False)

    def _release(self, may_go_on: bool) -> list[Event]:
        words, used = self._replacements.rewrite(self._waiting, may_go_on)
        self._waiting = self._waiting[used:]
        turns = groupby((word for _, word in words), key=lambda word: word.speaker)
        return [Words(tuple(turn), self._channel) for _, turn in turns]


def replaced_in(transcript: Transcript, replacements: Replacements) -> Transcript:
    """Segments part where they did, except beside a word that has changed."""
    segments: list[Segment] = []
    for channel in dict.fromkeys(segment.channel for segment in transcript.segments):
        owners = [s for s in transcript.segments if s.channel == channel for _ in s.words]
        old = [word for s in transcript.segments if s.channel == channel for word in s.words]
        new, starts = replacements.rewrite(old)[0], [0]
        for index, ((before, first), (after, second)) in enumerate(pairwise(new), 1):
            is_changed = (first, second) != (old[before], old[after]) or after != before + 1
            if is_break(first, second) if is_changed else owners[before] is not owners[after]:
                starts.append(index)
        for start, stop in pairwise([*starts, len(new)] if new else []):
            owner, words = owners[new[stop - 1].source], tuple(word for _, word in new[start:stop])
            is_its_end = stop == len(new) or owners[new[stop].source] is not owner
            segments.append(replace(owner, words=words) if is_its_end else Segment(words, channel))
    return replace(transcript, segments=tuple(sorted(segments, key=lambda s: (s.start, s.channel or 0))))
