"""Making whole turns: each says something, begins with a capital, and ends with a mark."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from parakeet_cli.events import Event, Progress, Segment, Word
from parakeet_cli.text.disfluencies import is_filler, is_fragment, is_hesitation
from parakeet_cli.text.function_words import CONJUNCTIONS, binds_to_next, needs_more
from parakeet_cli.text.words import CUT_OFF, bare_lower, capitalised


def without_empty_turns(words: Sequence[Word], speakers: Sequence[int]) -> list[int]:
    """Return each word's speaker. A turn of only fillers or fragments goes to the turn that is nearer in time."""
    turns = [list(turn) for _, turn in groupby(range(len(words)), key=speakers.__getitem__)]
    is_empty = [is_hesitation([words[index] for index in turn], words[turn[0]].language) for turn in turns]
    result = list(speakers)
    for is_run_empty, run in groupby(range(len(turns)), key=is_empty.__getitem__):
        indices = [index for number in run for index in turns[number]]
        before, after = indices[0] - 1, indices[-1] + 1
        pauses = {before: words[before + 1].start - words[before].end} if before >= 0 else {}
        if after < len(words):
            pauses[after] = words[after].start - words[after - 1].end
        if is_run_empty and pauses:
            result[before + 1 : after] = [speakers[min(pauses, key=pauses.__getitem__)]] * len(indices)
    return result


class TurnPunctuator:
    """Holds each turn's events back until the next turn begins, and then gives it its capital and its last mark."""

    def __init__(self) -> None:
        self._held: list[Event] = []
        self._speaker: str | None = None

    def push(self, event: Event) -> list[Event]:
        if isinstance(event, Progress):
            return [event]
        ready = []
        if isinstance(event, Segment) and event.speaker != self._speaker:
            ready = self.finish()
            self._speaker = event.speaker
        self._held.append(event)
        return ready

    def finish(self) -> list[Event]:
        events, self._held = self._held, []
        if self._speaker is None:
            return events
        segments = iter(_punctuated([event for event in events if isinstance(event, Segment)]))
        return [next(segments) if isinstance(event, Segment) else event for event in events]


def _punctuated(turn: list[Segment]) -> list[Segment]:
    """Punctuate a turn. A hesitation at its edge becomes a sentence of its own, so that `clean` leaves a whole turn."""
    spoken = [index for index, segment in enumerate(turn) if not is_hesitation(segment.words, segment.language)]
    first, last = (spoken[0], spoken[-1]) if spoken else (0, 0)
    punctuated = []
    for index, segment in enumerate(turn):
        words = list(segment.words)
        if (index <= first or index > last) and words[0].text.islower():
            words[0] = replace(words[0], text=capitalised(words[0].text))
        if index < first or index >= last:
            words[-1] = replace(words[-1], text=_closed(words))
        punctuated.append(replace(segment, words=tuple(words)))
    return punctuated


def _closed(words: Sequence[Word]) -> str:
    """Return the last word with a full stop, or with a dash if the sentence was cut off. Other marks stay."""
    text, language = words[-1].text, words[-1].language
    said = [index for index in range(len(words)) if not is_filler(words, index, language)]
    last = bare_lower(words[said[-1]].text) if said else ""
    if text[-1] == "." and len(last) > 1 and last in CONJUNCTIONS.get(language or "", ()):
        return text.rstrip(".") + CUT_OFF  # the model gives even "Yeah, and" a full stop
    if not text[-1].isalnum() and text[-1] != ",":
        return text
    ends_in_fragment = bool(said) and is_fragment(words, said[-1], language)
    is_cut_off = ends_in_fragment or needs_more(last, language) or binds_to_next(last, language)
    return text.removesuffix(",") + (CUT_OFF if is_cut_off else ".")
