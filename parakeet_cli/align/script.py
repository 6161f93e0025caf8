"""A text on a transcript's clock. Anchors keep the times that were heard, and the words between them are judged."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise

from parakeet_cli.align.anchors import anchors, are_alike, spoken_words
from parakeet_cli.align.forcing import CONTEXT_WORDS, Forcer
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap, Mark, Segment, Transcript, Word, Words
from parakeet_cli.text.disfluencies import without_disfluencies
from parakeet_cli.text.words import key_of, shared_times
from parakeet_cli.transcript.segments import Segmenter, is_break

_FEW_WORDS = 4  # so many in the place of about as many are a mishearing, however unlike
_EXCERPT_WORDS = 8  # fewer could be found in a long text by chance
_LETTERS_A_SECOND = 25  # nobody speaks faster
_SPOKEN = 0.0005  # the likelihood from which a forced word was said


def align_script(
    script: Sequence[Sequence[Word]], heard: Transcript, name: str, lines: bool, forcer: Forcer | None = None
) -> Transcript:
    """The script is a list of lines. Raises unless half of it is spoken, or it has half of what is spoken.

    In the second case, it is cut down to the sentences from the first that is spoken to the last.
    """
    text = [word for line in script for word in line if key_of(word.text)]
    said = spoken_words(heard)
    pairs = anchors([key_of(word.text) for word in text], [key_of(word.text) for word in said])
    placed: list[Word | None] = []
    unscripted: list[Gap] = []
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs, (len(text), len(said))]):
        if (next_i, next_j) != (i + 1, j + 1):
            between = _Between(
                heard, said[max(j - CONTEXT_WORDS, 0) : j + 1], said[j + 1 : next_j], said[next_j : next_j + 1]
            )
            words = between.place([word.text for word in text[i + 1 : next_i]], forcer if pairs else None)
            is_corrected = not forcer  # in a saved transcript, which the user has checked
            placed += [replace(w, confidence=1.0) if is_corrected and w and w.confidence else w for w in words]
            unscripted += between.unscripted(words)
        placed += said[next_j : next_j + 1]
    found = sum(word is not None for word in placed)
    is_excerpt = 2 * found < len(text)
    if not found or (is_excerpt and len(pairs) < max(len(said) / 2, _EXCERPT_WORDS)):
        raise InputError(
            f"{name} does not belong to this recording: {found} of its {len(text)} words are spoken; check the pair"
        )
    timed = iter(_on_the_clock([word for line in script for word in line], placed))
    by_line = [tuple(islice(timed, len(line))) for line in script]
    segmenter = Segmenter()
    segments = list(map(Segment, by_line)) if lines else [s for line in by_line for s in segmenter.push(Words(line))]
    segments += segmenter.finish()
    if is_excerpt:
        said_in = [index for index, s in enumerate(segments) if any(w.aligned and key_of(w.text) for w in s.words)]
        segments = segments[said_in[0] : said_in[-1] + 1]
    spoken = [word for word in placed if word]
    gaps = sorted([*(gap for gap in heard.gaps if not _is_filled(gap, spoken)), *unscripted], key=lambda gap: gap.start)
    return replace(heard, segments=tuple(segments), gaps=tuple(gaps))


class _Between:
    """What was heard between two anchors."""

    def __init__(self, heard: Transcript, before: list[Word], said: list[Word], after: list[Word]) -> None:
        self._heard, self._before, self._said, self._after = heard, before, said, after
        self._start, self._end = before[-1].end if before else 0.0, after[0].start if after else heard.duration

    def place(self, texts: list[str], forcer: Forcer | None) -> list[Word | None]:
        """None for a word that was not spoken."""
        if not texts:
            return []
        said, keys = self._said, list(map(key_of, texts))
        if part := self._alike_part(keys):
            return part.place(texts, forcer)
        is_alike = said and are_alike(keys, [key_of(word.text) for word in said])
        has_same_letters = is_alike and "".join(keys) == key_of("".join(word.text for word in said))
        forced = forcer.force(texts, self._before, self._after, self._end) if forcer and not has_same_letters else None
        if is_alike:
            shared = self._sharing(texts, said[0].start, said[-1].end)
            if forced is None:
                return shared
            likely = [round(word.confidence, 3) for word in forced] or [0.0] * len(texts)
            return [word and replace(word, confidence=own) for word, own in zip(shared, likely, strict=True)]
        if forced and any(word.confidence >= _SPOKEN for word in forced):
            return [self._inside(word) if word.confidence >= _SPOKEN else None for word in forced]
        has_figures = any(letter.isdigit() for key in [*keys, *(word.text for word in said)] for letter in key)
        is_short = len(texts) <= _FEW_WORDS and len(said) <= _FEW_WORDS * (1 + has_figures * len(texts))
        if said and is_short and (forced is None or has_figures):
            return self._sharing(texts, said[0].start, said[-1].end)
        return self._in_a_gap(texts) if len(said) < min(len(texts), _FEW_WORDS) else [None] * len(texts)

    def _alike_part(self, keys: list[str]) -> "_Between | None":
        """Where much more was heard than the text has, its words may be just those beside an anchor."""
        said, count = self._said, len(keys)
        if len(said) <= count + _FEW_WORDS:
            return None
        if self._before and are_alike(keys, [key_of(word.text) for word in said[:count]]):
            return _Between(self._heard, self._before, said[:count], said[count : count + 1])
        if self._after and are_alike(keys, [key_of(word.text) for word in said[-count:]]):
            return _Between(self._heard, said[:-count], said[-count:], self._after)
        return None

    def unscripted(self, placed: list[Word | None]) -> list[Gap]:
        """Fillers and stutters are left out of most texts on purpose."""
        taken = [word for word in placed if word]
        around = [*self._before[-1:], *self._said, *self._after]
        language = next((word.language for word in around if word.language), None)
        fluent = {word.start for word in without_disfluencies(around, language)}
        repeats = {key_of(word.text) for word in (*self._before[-1:], *self._after)}
        left = [
            word
            for word in self._said
            if word.start in fluent
            and key_of(word.text) not in repeats
            and not any(other.start < word.end and word.start < other.end for other in taken)
        ]
        return [Gap(left[0].start, left[-1].end, reason="unscripted")] if left else []

    def _in_a_gap(self, texts: list[str]) -> list[Word | None]:
        """Where the model heard speech that it could not write, the text is the only witness."""
        marks: list[Mark] = [*(gap for gap in self._heard.gaps if gap.speech), *self._heard.overlaps]
        spans = [
            (max(m.start, self._start), min(m.end, self._end))
            for m in marks
            if m.start < self._end and m.end > self._start
        ]
        spans += [(word.start, word.end) for word in self._said if spans]
        if len(key_of("".join(texts))) > _LETTERS_A_SECOND * sum(end - start for start, end in spans):
            return [None] * len(texts)
        shared = self._sharing(texts, min(spans)[0], max(end for _, end in spans))
        return [replace(word, confidence=0.0) for word in shared if word]

    def _sharing(self, texts: list[str], start: float, end: float) -> list[Word | None]:
        if len(texts) == len(self._said) and (start, end) == (self._said[0].start, self._said[-1].end):
            return list(self._said)
        like = [*self._said, *self._before, *self._after, Word("", 0, 0, 0)][0]
        return [replace(like, start=first, end=last) for first, last in shared_times(texts, start, end)]

    def _inside(self, word: Word) -> Word:
        """It may take from the end of the word before it, which the model stretches over what it drops."""
        start = min(max(word.start, self._before[-1].start if self._before else 0.0), self._end)
        like = [*self._said, *self._before, *self._after][0]
        return replace(
            like, start=start, end=max(min(word.end, self._end), start), confidence=round(word.confidence, 3)
        )


def _on_the_clock(script: list[Word], placed: list[Word | None]) -> list[Word]:
    """A word that was not spoken takes no time, and stands beside the rest of its sentence. So does a lone sign."""
    times = iter(placed)
    words: list[Word] = []
    last = replace(first := next(word for word in placed if word), end=first.start)
    has_names = any(word.speaker for word in script)
    for word in script:
        heard = next(times) if key_of(word.text) else replace(last, start=last.end)
        if heard and words and heard.start < words[-1].end:
            words[-1] = replace(words[-1], end=max(heard.start, words[-1].start))
        last = heard or replace(last, start=last.end, confidence=0.0, aligned=False)
        words.append(
            replace(last, text=word.text, speaker=word.speaker if has_names else last.speaker, paragraph=word.paragraph)
        )
    opening: list[int] = []  # unspoken words that open a sentence, and move up to its first spoken one
    for index, word in enumerate(words):
        if not index or is_break(words[index - 1], replace(word, start=words[index - 1].end)):
            opening = [] if word.aligned else [index]
        elif opening and not word.aligned:
            opening.append(index)
        elif opening:
            for at in opening:
                words[at] = replace(words[at], start=word.start, end=word.start)
            opening = []
    return words


def _is_filled(gap: Gap, spoken: list[Word]) -> bool:
    """Whether the text has words where the model had none."""
    before = bisect_left(spoken, gap.end, key=lambda word: word.start)
    return gap.reason in ("no-words", "unscripted") and before > 0 and spoken[before - 1].end > gap.start
