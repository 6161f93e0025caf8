"""Aligning a script.

Anchors keep the transcript's times, and the words between them are judged one stretch at a time.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise

from parakeet_cli.align.anchors import anchors, are_alike, spoken_words
from parakeet_cli.align.forcing import CONTEXT_WORDS, ForcedAligner
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap, PossibleLoss, Segment, Transcript, Word, Words
from parakeet_cli.text.disfluencies import without_disfluencies
from parakeet_cli.text.words import normalise_word, shared_times
from parakeet_cli.transcript.segments import Segmenter, is_break

_FEW_WORDS = 4  # this many words in place of about as many are a recognition error, however unlike they are
_EXCERPT_WORDS = 8  # fewer could be found in a long text by chance
_LETTERS_A_SECOND = 25  # nobody speaks faster
_SPOKEN = 0.0005  # a forced word counts as spoken from this likelihood on


def align_script(
    script: Sequence[Sequence[Word]],
    transcript: Transcript,
    name: str,
    lines: bool,
    aligner: ForcedAligner | None = None,
) -> Transcript:
    """Give times to the script, which is a list of lines.

    At least half of the script must be spoken, or half of the speech must be in the script. In the second case, the
    script is cut down to the sentences from the first spoken one to the last.
    """
    text = [word for line in script for word in line if normalise_word(word.text)]
    decoded = spoken_words(transcript)
    pairs = anchors([normalise_word(word.text) for word in text], [normalise_word(word.text) for word in decoded])
    placed: list[Word | None] = []
    unscripted: list[Gap] = []
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs, (len(text), len(decoded))]):
        if (next_i, next_j) != (i + 1, j + 1):
            between = _Between(
                transcript,
                decoded[max(j - CONTEXT_WORDS, 0) : j + 1],
                decoded[j + 1 : next_j],
                decoded[next_j : next_j + 1],
            )
            words = between.place([word.text for word in text[i + 1 : next_i]], aligner if pairs else None)
            is_corrected = not aligner  # the transcript is a saved one, which the user has checked
            placed += [replace(w, confidence=1.0) if is_corrected and w and w.confidence else w for w in words]
            unscripted += between.unscripted(words)
        placed += decoded[next_j : next_j + 1]
    found = sum(word is not None for word in placed)
    is_excerpt = 2 * found < len(text)
    if not found or (is_excerpt and len(pairs) < max(len(decoded) / 2, _EXCERPT_WORDS)):
        raise InputError(
            f"{name} does not belong to this recording: {found} of its {len(text)} words are spoken; check the pair"
        )
    timed = iter(_on_the_clock([word for line in script for word in line], placed))
    by_line = [tuple(islice(timed, len(line))) for line in script]
    segmenter = Segmenter()
    segments = list(map(Segment, by_line)) if lines else [s for line in by_line for s in segmenter.push(Words(line))]
    segments += segmenter.finish()
    if is_excerpt:
        said_in = [
            index for index, s in enumerate(segments) if any(w.aligned and normalise_word(w.text) for w in s.words)
        ]
        segments = segments[said_in[0] : said_in[-1] + 1]
    spoken = [word for word in placed if word]
    gaps = sorted(
        [*(gap for gap in transcript.gaps if not _is_filled(gap, spoken)), *unscripted], key=lambda gap: gap.start
    )
    return replace(transcript, segments=tuple(segments), gaps=tuple(gaps))


class _Between:
    """The transcript's words between two anchors."""

    def __init__(self, transcript: Transcript, before: list[Word], decoded: list[Word], after: list[Word]) -> None:
        self._transcript, self._before, self._decoded, self._after = transcript, before, decoded, after
        self._start = before[-1].end if before else 0.0
        self._end = after[0].start if after else transcript.duration

    def place(self, texts: list[str], aligner: ForcedAligner | None) -> list[Word | None]:
        """Return a timed word for each of the script's `texts`, or None for one that was not spoken."""
        if not texts:
            return []
        decoded = self._decoded
        keys = list(map(normalise_word, texts))
        if part := self._alike_part(keys):
            return part.place(texts, aligner)
        is_alike = decoded and are_alike(keys, [normalise_word(word.text) for word in decoded])
        has_same_letters = is_alike and "".join(keys) == normalise_word("".join(word.text for word in decoded))
        forced = (
            aligner.force(texts, self._before, self._after, self._end) if aligner and not has_same_letters else None
        )
        if is_alike:
            shared = self._sharing(texts, decoded[0].start, decoded[-1].end)
            if forced is None:
                return shared
            likely = [round(word.confidence, 3) for word in forced] or [0.0] * len(texts)
            return [word and replace(word, confidence=own) for word, own in zip(shared, likely, strict=True)]
        if forced and any(word.confidence >= _SPOKEN for word in forced):
            return [self._inside(word) if word.confidence >= _SPOKEN else None for word in forced]
        has_figures = any(letter.isdigit() for key in [*keys, *(word.text for word in decoded)] for letter in key)
        is_short = len(texts) <= _FEW_WORDS and len(decoded) <= _FEW_WORDS * (1 + has_figures * len(texts))
        if decoded and is_short and (forced is None or has_figures):
            return self._sharing(texts, decoded[0].start, decoded[-1].end)
        return self._in_a_gap(texts) if len(decoded) < min(len(texts), _FEW_WORDS) else [None] * len(texts)

    def _alike_part(self, keys: list[str]) -> "_Between | None":
        """If the transcript has many more words than the script, return the part beside an anchor that matches."""
        decoded, count = self._decoded, len(keys)
        if len(decoded) <= count + _FEW_WORDS:
            return None
        if self._before and are_alike(keys, [normalise_word(word.text) for word in decoded[:count]]):
            return _Between(self._transcript, self._before, decoded[:count], decoded[count : count + 1])
        if self._after and are_alike(keys, [normalise_word(word.text) for word in decoded[-count:]]):
            return _Between(self._transcript, decoded[:-count], decoded[-count:], self._after)
        return None

    def unscripted(self, placed: list[Word | None]) -> list[Gap]:
        """Return a gap for speech that the script lacks. Fillers and stutters do not count."""
        taken = [word for word in placed if word]
        around = [*self._before[-1:], *self._decoded, *self._after]
        language = next((word.language for word in around if word.language), None)
        fluent = {word.start for word in without_disfluencies(around, language)}
        repeats = {normalise_word(word.text) for word in (*self._before[-1:], *self._after)}
        left = [
            word
            for word in self._decoded
            if word.start in fluent
            and normalise_word(word.text) not in repeats
            and not any(other.start < word.end and word.start < other.end for other in taken)
        ]
        return [Gap(left[0].start, left[-1].end, reason="unscripted")] if left else []

    def _in_a_gap(self, texts: list[str]) -> list[Word | None]:
        """Put the words where the model found speech that it could not transcribe, if they fit there."""
        losses: list[PossibleLoss] = [*(gap for gap in self._transcript.gaps if gap.speech), *self._transcript.overlaps]
        spans = [
            (max(m.start, self._start), min(m.end, self._end))
            for m in losses
            if m.start < self._end and m.end > self._start
        ]
        spans += [(word.start, word.end) for word in self._decoded if spans]
        if len(normalise_word("".join(texts))) > _LETTERS_A_SECOND * sum(end - start for start, end in spans):
            return [None] * len(texts)
        shared = self._sharing(texts, min(spans)[0], max(end for _, end in spans))
        return [replace(word, confidence=0.0) for word in shared if word]

    def _sharing(self, texts: list[str], start: float, end: float) -> list[Word | None]:
        """Share the time from `start` to `end` among the texts."""
        if len(texts) == len(self._decoded) and (start, end) == (self._decoded[0].start, self._decoded[-1].end):
            return list(self._decoded)
        like = [*self._decoded, *self._before, *self._after, Word("", 0, 0, 0)][0]
        return [replace(like, start=first, end=last) for first, last in shared_times(texts, start, end)]

    def _inside(self, word: Word) -> Word:
        """Clip a word to this stretch. It may take time from the word before, which the model draws out over a loss."""
        start = min(max(word.start, self._before[-1].start if self._before else 0.0), self._end)
        like = [*self._decoded, *self._before, *self._after][0]
        return replace(
            like, start=start, end=max(min(word.end, self._end), start), confidence=round(word.confidence, 3)
        )


def _on_the_clock(script: list[Word], placed: list[Word | None]) -> list[Word]:
    """Give every word of the script its time. An unspoken word takes no time, and stays beside its sentence."""
    times = iter(placed)
    words: list[Word] = []
    last = replace(first := next(word for word in placed if word), end=first.start)
    has_names = any(word.speaker for word in script)
    for word in script:
        transcript = next(times) if normalise_word(word.text) else replace(last, start=last.end)
        if transcript and words and transcript.start < words[-1].end:
            words[-1] = replace(words[-1], end=max(transcript.start, words[-1].start))
        last = transcript or replace(last, start=last.end, confidence=0.0, aligned=False)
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
    """Return True if the script has words in this gap."""
    before = bisect_left(spoken, gap.end, key=lambda word: word.start)
    return gap.reason in ("no-words", "unscripted") and before > 0 and spoken[before - 1].end > gap.start
