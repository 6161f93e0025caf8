"""The words of successive windows to events: stitched at the seams, with the gaps between them, and in seconds."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from parakeet_cli.decode.words import SAME_WORD_FRAMES, DecodedWord, join, text_of
from parakeet_cli.events import EndOfUtterance, Event, Gap, GapReason, Overlap, Partial, Progress, Word, Words
from parakeet_cli.text.greek import FINAL_SIGMA
from parakeet_cli.text.words import capitalised, ends_sentence
from parakeet_cli.transcript.turns import Endpointer
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Floats
from parakeet_cli.windows.chunkers import PAUSE_FRAMES, Window
from parakeet_cli.windows.credibility import GAP_ACTIVE_FRAMES, GAP_FRAMES
from parakeet_cli.windows.levels import ACTIVE_LEVEL, SECOND_FRAMES

APART_FRAMES = 25  # 2 s of quiet part two gaps, and nothing after them changes the punctuation before


class Stitcher:
    """Keeps back the words that the next window may still change.

    The very last word waits too, for its punctuation, until its `wait_frames` have passed without words.
    """

    def __init__(self, wait_frames: Callable[[DecodedWord], int]) -> None:
        self._wait_frames = wait_frames
        self.waiting: list[DecodedWord] = []
        self._released: DecodedWord | None = None
        self._span_end = self._spoken_end = 0
        self.settled = 0  # no word that is still to come starts before this frame

    def push(self, window: Window, words: list[DecodedWord]) -> list[DecodedWord]:
        if words:
            joined = _carried_on(self.waiting, words) if window.carries else None
            self.waiting = joined or join(self.waiting, words, window.center.start, self._span_end)
            self._span_end, self._spoken_end = window.span.stop, window.center.stop
        count, next_start = len(self.waiting), window.center.stop if window.carries else window.next_start
        if words or (count and window.center.stop - self._spoken_end < self._wait_frames(self.waiting[-1])):
            count = max(sum(word.start < next_start - SAME_WORD_FRAMES for word in self.waiting) - 1, 0)
        ready = self._release(count)
        free_from = next_start if window.span else window.center.stop
        self.settled = max(self.settled, min([free_from, *(word.start for word in self.waiting)]))
        return ready

    def finish(self) -> list[DecodedWord]:
        return self._release(len(self.waiting))

    def _release(self, count: int) -> list[DecodedWord]:
        words = self.waiting
        for index in range(count):
            if index == 0 and self._released and words[0].after_cut:
                words[0] = punctuate_seam(self._released, words[0])[1]
            if index + 1 < len(words) and words[index + 1].after_cut:
                words[index], after = punctuate_seam(words[index], words[index + 1])
                words[index + 1] = after._replace(after_cut=False)
            start = max(words[index].start, self.settled, self._released.end if self._released else 0)
            end = min([words[index].end, *(word.start for word in words[index + 1 : index + 2])])
            self._released = words[index] = words[index]._replace(start=start, end=max(end, start + 1))
        self.waiting = words[count:]
        return words[:count]


def _carried_on(earlier: list[DecodedWord], later: list[DecodedWord]) -> list[DecodedWord]:
    """With the state carried over, the windows share no word, but one may be cut in two."""
    if not (later[0].continues and earlier):
        return [*earlier, *(word for word in later if word.key)]
    last, rest = earlier[-1], later[0]
    is_whole = len(rest.key) > 1 and last.key.endswith(rest.key) and last.end > rest.start  # from a second reading
    text = (last.text.removesuffix(FINAL_SIGMA) if rest.key else last.text) + rest.text
    whole = last if is_whole else last._replace(text=text, end=rest.end if rest.key else last.end)
    return [*earlier[:-1], whole, *later[1:]]


def punctuate_seam(before: DecodedWord, after: DecodedWord) -> tuple[DecodedWord, DecodedWord]:
    """Each side was punctuated as a whole text.

    A sentence ends at a short pause only if both say so, with a stop and a capital; at a long one, either is enough.
    """
    pause, stop = after.start - before.end, ends_sentence(before.text, None, before.language)
    first, rest = after.text[0], after.text[1:]
    if stop and first.islower():
        if pause > SECOND_FRAMES or not before.text.endswith("."):
            return before, after._replace(text=first.upper() + rest)
        return before._replace(text=before.text.rstrip(".") + ("," if pause > 1 else "")), after
    if not stop and after.opening_capital and not ends_sentence(before.text, after.text, before.language):
        if pause > SECOND_FRAMES:
            return before._replace(text=before.text.rstrip(",.:") + "."), after
        if rest == rest.lower():
            return before, after._replace(text=first.lower() + rest)
    return before, after


class Origin(NamedTuple):
    """Where a stream's audio lies in its recording."""

    start: float = 0.0
    channel: int | None = None


class _Sound(NamedTuple):
    frame: int
    reason: GapReason | None  # if it is known to be speech
    is_noise: bool


class Timeline:
    def __init__(self, origin: Origin, endpointer: Endpointer | None) -> None:
        self.total_samples: int | None = None  # once it is known, no time may lie past it
        self._origin, self._endpointer = origin, endpointer
        self._sounds: deque[_Sound] = deque()  # the active frames whose words may still come
        self._wordless: list[_Sound] = []
        self._progress = self._word_end = 0

    def add_levels(
        self, start: int, levels: Floats, lost: Sequence[tuple[range, GapReason]] = (), noise: Sequence[range] = ()
    ) -> None:
        reasons = {frame: reason for span, reason in lost for frame in span}
        noisy = {frame for span in noise for frame in span}
        active = (start + np.flatnonzero(levels > ACTIVE_LEVEL)).tolist()
        self._sounds += [_Sound(frame, reasons.get(frame), frame in noisy) for frame in active]

    def add(self, words: Sequence[DecodedWord]) -> list[Event]:
        events: list[Event] = []
        for decoded in words:
            events += self._pass(decoded.start) + self._end_gap(decoded.start)
            self._word_end = decoded.end
            if self._endpointer:
                if decoded.lacks_capital and not self._endpointer.is_open:
                    decoded = decoded._replace(text=capitalised(decoded.text))
                self._endpointer.add(decoded)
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
        return [*self._pass(frame), Progress(self._seconds(frame, room=1))]

    def overlap(self, span: range) -> Overlap:
        return Overlap(self._seconds(span.start), self._seconds(span.stop), self._origin.channel)

    def end_utterance(self, frame: int) -> Event:
        probability = None
        if self._endpointer:
            self._endpointer.close()
            probability = round(self._endpointer.probability, 3)
        return EndOfUtterance(self._seconds(frame), self._origin.channel, probability=probability)

    def partial(self, words: Sequence[DecodedWord]) -> Partial:
        return Partial(
            text_of(words), self._seconds(words[0].start), self._seconds(words[-1].end), self._origin.channel
        )

    def finish(self, frame: int) -> list[Event]:
        events = self._pass(frame)
        if self._endpointer and self._endpointer.is_open:
            events.insert(0, self.end_utterance(frame))
        return [*events, *self._end_gap(frame), Progress(self._seconds(frame))]

    def _pass(self, frame: int) -> list[Event]:
        """The utterance and the gaps that are over by then."""
        end = self._endpointer.advance(frame) if self._endpointer else None
        events = [] if end is None else [self.end_utterance(end)]
        while self._sounds and self._sounds[0].frame < frame:
            if (sound := self._sounds.popleft()).frame >= self._word_end:
                events += self._end_gap(sound.frame, APART_FRAMES)
                self._wordless.append(sound)
        return events + self._end_gap(frame, APART_FRAMES)

    def _end_gap(self, frame: int, after_frames: int = 0) -> list[Event]:
        if not self._wordless or frame - self._wordless[-1].frame < after_frames + bool(after_frames):
            return []
        sounds, self._wordless = self._wordless, []
        reasons = {sound.reason for sound in sounds} - {None}
        is_known = bool(reasons) and len(sounds) > PAUSE_FRAMES  # less is left once the next window has found its word
        if not is_known and (len(sounds) < GAP_ACTIVE_FRAMES or frame - self._word_end < GAP_FRAMES):
            return []
        speech = is_known or 2 * sum(sound.is_noise for sound in sounds) <= len(sounds)
        times = self._seconds(sounds[0].frame), self._seconds(sounds[-1].frame + 1)
        reason: GapReason = "language" if "language" in reasons else "no-words"
        return [Gap(*times, self._origin.channel, reason=reason, speech=speech)]

    def _seconds(self, frame: int, room: int = 0) -> float:
        """`room` keeps a start that many milliseconds before the end of the audio."""
        samples = frame * FRAME_SAMPLES
        if self.total_samples is not None:
            samples = min(samples, max(self.total_samples - room * SAMPLE_RATE // 1000, 0))
        return round(self._origin.start + samples / SAMPLE_RATE, 3)
