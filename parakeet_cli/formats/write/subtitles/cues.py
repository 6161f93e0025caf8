"""Breaking a sentence into cues, and joining two cues into one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from parakeet_cli.events import Segment, Word
from parakeet_cli.formats.style import EOU_MARK, Style
from parakeet_cli.formats.write.subtitles.lines import CueWord, best_layout, lay_out, line_count
from parakeet_cli.formats.write.writer import channel_label
from parakeet_cli.text.phrases import BOUND, break_cost

LONG_SILENCE_SECONDS = 1.5  # a cue that spanned one would show words long before they are said
_CUE_COST = 10.0  # the scale of the other costs: fewer cues are easier to read
_FRAGMENT_COST = 70.0  # of a lone word, or of words too brief to be read
_EMPTY_ROOM_COST = 6.0  # of a nearly empty cue; it evens out their lengths
_LINE_WEIGHT = 0.6  # a poor break matters less between two lines, which are read together, than between two cues
_PAUSE_GAIN, _FULL_PAUSE_SECONDS = 0.7, 0.5  # a pause takes up to this share from the cost of a break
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
    speech: tuple[float, float] = (0.0, 0.0)  # the times of its words, once it has been scheduled

    def shown_from(self, start: float, end: float) -> "Cue":
        return replace(self, start=start, end=end, speech=(self.start, self.end))

    @property
    def text(self) -> str:
        """Return what is shown, on one line."""
        dash = _DASH if len(self.voices) > 1 else ""
        return " ".join(word.text for voice in self.voices for word in voice.shown(dash))

    def plain_lines(self, style: Style) -> list[str]:
        return [line for _, own in self.lines(style) for line in own]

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


def words_by_cue(words: Iterable[Word]) -> list[list[Word]]:
    """Group the words of subtitles by the cue that they were read from."""
    placed = sorted(((word.cue, word) for word in words if word.cue), key=lambda pair: pair[0])
    return [[word for _, word in own] for _, own in groupby(placed, key=lambda pair: pair[0].number)]


def cue_as_read(segments: Sequence[Segment], labels: Sequence[str]) -> Cue:
    """Put one cue's words back into their own lines. There is a segment and a label for each speaker."""
    voices = []
    for segment, label in zip(segments, labels, strict=True):
        shown = [CueWord(w.text, 0.0, w.start, w.italic, w.cue.line) for w in segment.words if w.cue]
        lead = [CueWord(label.strip(), line=shown[0].line)] if label else []
        voices.append(Voice((*lead, *shown), segment.speaker, ""))
    place = next(word.cue for word in segments[0].words if word.cue)
    return Cue(place.start, place.end, tuple(voices), keeps_lines=True)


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
    is_apart = (
        first.is_marked or first.keeps_lines or second.keeps_lines or second.start - first.end > LONG_SILENCE_SECONDS
    )
    if is_apart or lines > style.max_lines or end - first.start > style.max_cue_seconds:
        return None
    return replace(second, start=first.start, end=end, voices=voices)


def parts_a_phrase(cue: Cue, style: Style) -> bool:
    """Return True if the cue's lines can be broken only after a word that needs the next."""
    return (
        len(cue.voices) == 1 and best_layout(cue.voices[0].shown(), style.max_line_width, style.max_lines).cost >= BOUND
    )


def break_segment(segment: Segment, label: str, language: str | None, style: Style) -> list[Cue]:
    """Split a segment into the cheapest cues that keep every limit. A word that is too long gets a cue of its own."""
    words, width, is_marked = segment.words, style.max_line_width, segment.eou and style.eou
    costs = [*(_break_cost(before, after, language) for before, after in pairwise(words)), _last_cost(words[-1])]
    cue_words = [CueWord(word.text, cost, word.start, word.italic) for word, cost in zip(words, costs, strict=True)]

    def voice(first: int, stop: int) -> Voice:
        lead = [CueWord(label.strip(), BOUND)] if label and not first else []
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
            cost = _cue_cost(shown, style) + _FRAGMENT_COST * is_fragment + (costs[first - 1] if first else 0)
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
    length = sum(len(word.text) + 1 for word in cue_words) - 1
    empty_share = 1 - length / (style.max_lines * style.max_line_width)
    layout = best_layout(cue_words, style.max_line_width, style.max_lines)
    return _CUE_COST + _EMPTY_ROOM_COST * empty_share**2 + _LINE_WEIGHT * layout.cost


def _break_cost(before: Word, after: Word, language: str | None) -> float:
    """Rate a break between two words. A pause makes it cheaper, but a hesitation after "the" does not."""
    cost = break_cost(before.text, after.text, language)
    pause = min(max(after.start - before.end, 0) / _FULL_PAUSE_SECONDS, 1)
    return cost * (1 - _PAUSE_GAIN * pause) if 0 < cost < BOUND else cost


def _last_cost(word: Word) -> float:
    """Rate a break after a segment's last word, in case the next segment is joined to it."""
    return break_cost(word.text, "", word.language)
