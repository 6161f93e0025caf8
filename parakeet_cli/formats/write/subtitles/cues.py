"""Breaking a sentence into cues, and joining two cues into one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import NamedTuple

from parakeet_cli.events import Segment, Word
from parakeet_cli.formats.style import EOU_MARK, Style
from parakeet_cli.formats.write.subtitles.lines import CueWord, lay_out, line_count, phrases
from parakeet_cli.formats.write.writer import channel_label
from parakeet_cli.text.function_words import binds_to_next

LONG_SILENCE_SECONDS = 1.5  # a cue that spanned one would show words long before they are said
_CUE_COST = 10.0  # the scale of the other costs: fewer cues are easier to read
_FRAGMENT_COST = 100.0  # of a lone word, or of words too brief to be read: worse than any break between phrases
_SPLIT_PHRASE_COST = 300.0  # of a line that ends on an article or preposition: worse than two fragments
_EMPTY_ROOM_COST = 6.0  # of a nearly empty cue; it evens out their lengths
_MID_CLAUSE_COST = 12.0  # a little worse than one more cue
_PAUSE_GAIN, _FULL_PAUSE_SECONDS = 9.0, 0.5  # a break at a pause is nearly as good as one at a comma
_SHORT_WORD_COST, _SHORT_WORD_LETTERS = 2.0, 3  # conjunctions and pronouns go better with what follows
_DASH = "- "


class Voice(NamedTuple):
    """One speaker's part of a cue."""

    words: tuple[CueWord, ...]
    speaker: str | None
    channel_label: str

    def shown(self, dash: str = "") -> list[CueWord]:
        first = self.words[0]
        return [first._replace(text=(self.channel_label or dash) + first.text), *self.words[1:]]


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    voices: tuple[Voice, ...]
    is_marked: bool = False  # it ends with [EOU] or is the user's own line, so nothing is joined to it
    keeps_lines: bool = False  # its words have the lines that they were read with

    @property
    def letters(self) -> int:
        """Count the characters, with the spaces and line ends between the words."""
        dash = _DASH if len(self.voices) > 1 else ""
        return len(" ".join(word.text for voice in self.voices for word in voice.shown(dash)))

    def lines(self, style: Style) -> list[tuple[str | None, tuple[str, ...]]]:
        """Return each speaker with their lines."""
        if self.keeps_lines:
            shown = [(voice.speaker, voice.shown(_DASH if len(self.voices) > 1 else "")) for voice in self.voices]
            return [(speaker, _lines_as_read(words)) for speaker, words in shown]
        if len(self.voices) == 1:
            return [(self.voices[0].speaker, lay_out(self.voices[0].shown(), style.max_line_width, style.max_lines))]
        return [(voice.speaker, lay_out(voice.shown(_DASH), style.max_line_width, 1)) for voice in self.voices]

    def timed_lines(self, style: Style) -> list[tuple[str | None, list[list[CueWord]]]]:
        """Return the same lines as words, each with a start inside the cue. A dash goes with the word after it."""
        words = [word for voice in self.voices for word in voice.shown() for _ in word.text.split(" ")]
        starts = accumulate((min(max(word.start, self.start), self.end) for word in words), max)
        timed = (word._replace(start=start) for word, start in zip(words, starts, strict=True))
        has_dashes, voices = len(self.voices) > 1, []
        for voice, (speaker, lines) in zip(self.voices, self.lines(style), strict=True):
            rows: list[list[CueWord]] = []
            for line in lines:
                texts = line.split(" ")
                if has_dashes and not rows and not voice.channel_label:
                    texts[:2] = [" ".join(texts[:2])]
                rows.append([next(timed)._replace(text=text) for text in texts])
            voices.append((speaker, rows))
        return voices


def _lines_as_read(words: Sequence[CueWord]) -> tuple[str, ...]:
    return tuple(" ".join(word.text for word in line) for _, line in groupby(words, key=lambda word: word.line))


def cues_as_read(words: Iterable[Word], label_of: Callable[[Segment], str]) -> Iterator[Cue]:
    """Put the words of subtitles back into their own cues and lines."""
    placed = sorted(((word.cue, word) for word in words if word.cue), key=lambda pair: pair[0])
    for (start, _, end), own in groupby(placed, key=lambda pair: pair[0][:3]):
        voices = []
        for speaker, run in groupby(own, key=lambda pair: pair[1].speaker):
            said = list(run)
            shown = [CueWord(word.text, False, word.start, word.italic, place.line) for place, word in said]
            label = label_of(Segment(tuple(word for _, word in said))).strip()
            voices.append(Voice((*([CueWord(label, line=shown[0].line)] if label else []), *shown), speaker, ""))
        yield Cue(start, end, tuple(voices), keeps_lines=True)


def marked_up(line: Sequence[CueWord], written: Callable[[CueWord], str], italics: str = "<i>{}</i>") -> str:
    runs = groupby(line, key=lambda word: word.italic)
    return " ".join((italics if is_italic else "{}").format(" ".join(map(written, run))) for is_italic, run in runs)


def joined(first: Cue, second: Cue, style: Style) -> Cue | None:
    """Return the two cues as one, or None if that would break a limit."""
    last = first.voices[-1]
    following = second.voices[0]
    end = max(first.end, second.end)
    voices = first.voices + second.voices
    if (last.speaker, last.channel_label) == (following.speaker, following.channel_label):
        voices = (*first.voices[:-1], last._replace(words=last.words + following.words), *second.voices[1:])
    dash = _DASH if len(voices) > 1 else ""
    lines = sum(line_count((word.text for word in voice.shown(dash)), style.max_line_width) for voice in voices)
    is_apart = first.is_marked or second.start - first.end > LONG_SILENCE_SECONDS
    if is_apart or lines > style.max_lines or end - first.start > style.max_cue_seconds:
        return None
    return replace(second, start=first.start, end=end, voices=voices)


def break_segment(segment: Segment, label: str, language: str | None, style: Style) -> list[Cue]:
    """Split a segment into the cheapest cues that keep every limit. A word that is too long gets a cue of its own."""
    words, width, is_marked = segment.words, style.max_line_width, segment.eou and style.eou
    cue_words = [CueWord(word.text, binds_to_next(word.text, language), word.start, word.italic) for word in words]

    def voice(first: int, stop: int) -> Voice:
        lead = [CueWord(label.strip(), binds_to_next=True)] if label and not first else []
        mark = [CueWord(EOU_MARK.strip())] if is_marked and stop == len(words) else []
        return Voice((*lead, *cue_words[first:stop], *mark), segment.speaker, channel_label(segment))

    if style.lines:
        return [Cue(segment.start, segment.end, (voice(0, len(words)),), is_marked=True)]
    best: list[tuple[float, int]] = [(0.0, 0)]  # for each count of words: the cost, and the last cue's first
    for stop in range(1, len(words) + 1):
        choices = []
        for first in range(stop - 1, -1, -1):
            shown = voice(first, stop).shown()
            if first < stop - 1 and (
                line_count((word.text for word in shown), width) > style.max_lines
                or words[stop - 1].end - words[first].start > style.max_cue_seconds
                or words[first + 1].start - words[first].end > LONG_SILENCE_SECONDS
            ):
                break
            is_fragment = first == stop - 1 or words[stop - 1].end - words[first].start < style.min_cue_seconds
            cost = _cue_cost(shown, style) + _FRAGMENT_COST * is_fragment
            if first:
                cost += (
                    _break_cost(words[first - 1], words[first])
                    + _SPLIT_PHRASE_COST * cue_words[first - 1].binds_to_next
                )
            choices.append((best[first][0] + cost, first))
        best.append(min(choices))
    cues: list[Cue] = []
    stop = len(words)
    while stop:
        first = best[stop][1]
        cues.append(Cue(words[first].start, words[stop - 1].end, (voice(first, stop),), is_marked and not cues))
        stop = first
    return cues[::-1]


def _cue_cost(cue_words: list[CueWord], style: Style) -> float:
    whole = phrases(cue_words, style.max_line_width)
    empty_share = 1 - len(" ".join(whole)) / (style.max_lines * style.max_line_width)
    splits_a_phrase = line_count(whole, style.max_line_width) > style.max_lines
    return _CUE_COST + _EMPTY_ROOM_COST * empty_share**2 + _SPLIT_PHRASE_COST * splits_a_phrase


def _break_cost(before: Word, after: Word) -> float:
    """Rate a break between two words. It is free at the end of a clause, and cheaper at a pause."""
    if before.text.endswith((",", ";", ":", "?", "!")):
        return 0.0
    pause = min((after.start - before.end) / _FULL_PAUSE_SECONDS, 1)
    return _MID_CLAUSE_COST - _PAUSE_GAIN * pause + _SHORT_WORD_COST * (len(before.text) <= _SHORT_WORD_LETTERS)
