"""Decoded words, which are timed in frames, and making them from tokens."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from parakeet_cli.models.interface import Token
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.text.letters import UNKNOWN_SIGN
from parakeet_cli.text.words import normalise_word

SAME_WORD_FRAMES = 3  # two decoding passes time the same word at most this far apart
_OPENING_MARKS = "¿¡"


class Opening(NamedTuple):
    """What stitching needs to know about a word that was decoded without the words before it."""

    is_mid_word: bool = False  # it is the rest of a word that began in the previous window
    follows_cut: bool = False  # its punctuation has yet to be reconciled with that of the word before it
    has_forced_capital: bool = False  # it has a capital only because it came first
    follows_lead_in: bool = False  # the model took it for mid-sentence, so it may lack a capital


class Ending(NamedTuple):
    """What EOU detection needs to know about the end of a word."""

    punctuation_confidence: float = 0.0
    is_before_pause: bool = False  # it is the last word of a window that ends in a pause
    turn_log_odds: float | None = None  # the encoder's evidence that the turn ends with that pause


class DecodedWord(NamedTuple):
    text: str
    start: int
    end: int
    confidence: float
    language: str | None = None
    token_count: int = 0
    original: str | None = None  # what the model had written, if a hotword or a term has taken its place
    opening: Opening = Opening()
    ending: Ending = Ending()

    @property
    def normalised(self) -> str:
        return normalise_word(self.text)

    def with_text(self, text: str) -> "DecodedWord":
        return self._replace(text=text)

    def with_opening(self, **changes: bool) -> "DecodedWord":
        return self._replace(opening=self.opening._replace(**changes))

    def clipped_to(self, span: range) -> "DecodedWord":
        start = min(max(self.start, span.start), span.stop - 1)
        end = min(max(self.end, start + 1), span.stop)
        return self._replace(start=start, end=end)


def mean_confidence(words: Iterable[DecodedWord]) -> float:
    return fmean([word.confidence for word in words] or [0.0])


def text_of(words: Iterable[DecodedWord]) -> str:
    return " ".join(word.text for word in words)


def words_from_tokens(tokens: Sequence[Token], vocabulary: Vocabulary) -> list[DecodedWord]:
    """Group tokens into words. Punctuation that stands alone is attached to its word."""
    words: list[DecodedWord] = []
    for group in _split_at_spaces(tokens, vocabulary):
        previous = words[-1] if words else None
        word = _word_of(group, vocabulary)
        is_repeated_by_flush = group[0].flushed and previous and word.normalised == previous.normalised
        if not word.text or is_repeated_by_flush:
            continue
        is_closing_mark = not word.normalised and word.text not in _OPENING_MARKS and UNKNOWN_SIGN not in word.text
        if previous and (is_closing_mark or previous.text in _OPENING_MARKS):
            spoken = previous if is_closing_mark else word
            token_count = previous.token_count + word.token_count
            words[-1] = spoken._replace(text=previous.text + word.text, token_count=token_count)
        else:
            words.append(word)
    return words


def _split_at_spaces(tokens: Sequence[Token], vocabulary: Vocabulary) -> list[list[Token]]:
    groups: list[list[Token]] = []
    for token in tokens:
        text = vocabulary.texts[token.id]
        if text.startswith(" ") or (text and not groups):
            groups.append([token])
        elif text:
            groups[-1].append(token)
    return groups


def _word_of(tokens: list[Token], vocabulary: Vocabulary) -> DecodedWord:
    """Make one word. Its punctuation counts for neither its end nor its confidence."""
    pieces = [vocabulary.texts[token.id] for token in tokens]
    spoken = [token for token in tokens if vocabulary.is_spoken(token.id)] or tokens
    text = "".join(pieces).strip()
    has_punctuation = not pieces[-1][-1:].isalnum()
    return DecodedWord(
        text=text,
        start=tokens[0].frame,
        end=spoken[-1].frame + max(spoken[-1].duration, 1),
        confidence=fmean([token.confidence for token in spoken]),
        token_count=len(tokens),
        opening=Opening(is_mid_word=not pieces[0].startswith(" ")),
        ending=Ending(punctuation_confidence=tokens[-1].confidence if has_punctuation else 0.0),
    )
