"""Tokens to words, timed in frames, and joining the words of one reading to those of the one before it."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from parakeet_cli.models.interface import State, Token
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.text.greek import with_final_sigma
from parakeet_cli.text.words import key_of

_OPENERS = "¿¡"

SAME_WORD_FRAMES = 3  # two readings time a word at most this far apart
_MARKS = re.compile(r"\W*$")


class DecodedWord(NamedTuple):
    """A word, and what stitching needs to know about it."""

    text: str
    start: int
    end: int
    confidence: float
    continues: bool = False  # the rest of a word that began before the decoded span
    after_cut: bool = False  # decoded without the word before it
    opening_capital: bool = False  # has its capital only because it came first
    lacks_capital: bool = False  # it was heard after a lead-in, and needs one if it opens an utterance
    language: str | None = None
    mark_confidence: float = 0.0  # of the punctuation at its end
    tokens: tuple[int, ...] = ()
    before_quiet: bool = False  # it is the last of a window that ends in a pause
    turn_evidence: float | None = None  # log odds from the encoder that the turn ends with that pause

    def within(self, span: range) -> "DecodedWord":
        start = min(max(self.start, span.start), span.stop - 1)
        return self._replace(start=start, end=min(max(self.end, start + 1), span.stop))

    @property
    def key(self) -> str:
        return key_of(self.text)


class Hypothesis(NamedTuple):
    """One path through one encoding. The words, which keep their tokens, are on the stream's clock."""

    words: list[DecodedWord]
    log_probability: float = 0.0  # with the blanks and durations, so that a dropped word has a cost
    state: State = State()


def mean_confidence(words: Iterable[DecodedWord]) -> float:
    return fmean([word.confidence for word in words] or [0.0])


def text_of(words: Iterable[DecodedWord]) -> str:
    return " ".join(word.text for word in words)


def assemble(tokens: Sequence[Token], vocabulary: Vocabulary) -> list[DecodedWord]:
    """Group tokens at spaces."""
    groups: list[list[Token]] = []
    for token in tokens:
        text = vocabulary.texts[token.id]
        if text.startswith(" ") or (text and not groups):
            groups.append([token])
        elif text:
            groups[-1].append(token)
    words: list[DecodedWord] = []
    for group in groups:
        word = _word(group, vocabulary, words[-1].text if words else "")
        if not word.text or (group[0].flushed and words and word.key == words[-1].key):
            continue
        is_mark = not word.key and word.text not in _OPENERS
        if words and (is_mark or words[-1].text in _OPENERS):
            both = {"text": words[-1].text + word.text, "tokens": words[-1].tokens + word.tokens}
            words[-1] = (words[-1] if is_mark else word)._replace(**both)  # type: ignore[arg-type]
        else:
            words.append(word)
    return words


def _word(group: list[Token], vocabulary: Vocabulary, before: str) -> DecodedWord:
    texts = [vocabulary.texts[token.id] for token in group]
    spoken = [t for t, text in zip(group, texts, strict=True) if any(map(str.isalnum, text))] or group
    text = "".join(texts).strip()
    return DecodedWord(
        text if vocabulary.has_final_sigma else with_final_sigma(text, before),
        group[0].frame,
        spoken[-1].frame + max(spoken[-1].duration, 1),
        fmean([token.confidence for token in spoken]),
        continues=not texts[0].startswith(" "),
        mark_confidence=0.0 if texts[-1][-1:].isalnum() else group[-1].confidence,
        tokens=tuple(token.id for token in group),
    )


def join(earlier: list[DecodedWord], later: list[DecodedWord], seam: int, shared_until: int) -> list[DecodedWord]:
    """Change over at a word that both have heard, which starts before `shared_until`, or else at the seam."""
    agreed = [
        (abs(a.start - b.start) > 1, abs(a.start + a.end - 2 * seam), abs(a.start - b.start), i, j)
        for j, b in enumerate(later)
        if b.start < shared_until
        for i, a in enumerate(earlier)
        if abs(a.start - b.start) <= SAME_WORD_FRAMES and a.key == b.key
    ]
    if agreed:
        *_, i, j = min(agreed)
        # The earlier reading knows what came before the word, and the later one what follows it.
        text = _MARKS.sub("", earlier[i].text) + _MARKS.findall(later[j].text)[0]
        ending = ("end", "mark_confidence", "before_quiet", "turn_evidence")
        shared = earlier[i]._replace(text=text, **{field: getattr(later[j], field) for field in ending})
        return [*earlier[:i], shared, *later[j + 1 :]]
    kept = [word for word in earlier if word.start < seam]
    taken_until = min(kept[-1].end, max(seam, kept[-1].start + 2), shared_until) if kept else 0
    fresh = [word for word in later if word.start >= taken_until]
    kept += [word for word in earlier[len(kept) :] if not fresh or word.end <= fresh[0].start]
    return [*kept, *(word._replace(after_cut=True) for word in fresh[:1]), *fresh[1:]]
