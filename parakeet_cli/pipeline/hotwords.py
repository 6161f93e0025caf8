"""Hotwords, as a prefix tree of tokens that the greedy decoder may follow instead of its best token.

A phrase is taken whole or not at all. Its cost is how far its tokens score below the best token at each step, and it is
taken if that stays within a budget that grows with its length.
"""

import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product, takewhile

import numpy as np
from rapidfuzz.distance import Indel

from parakeet_cli.models.interface import Decoded, DecodeRequest, DecoderState, Token, Transducer
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.pipeline.tdt import JointOutput, greedy_decode, run_joint
from parakeet_cli.pipeline.words import DecodedWord
from parakeet_cli.text.words import capitalised, ends_sentence, normalise_word, split_punctuation
from parakeet_cli.units import Floats

_COST_PER_LETTER = 1.2  # in nats, at a boost of 1
_MAX_STEP_COST = 8.0
_MAX_COST = 12.0
_FREE_LETTERS = 2  # a short word is within reach of too many others
_NAME_BUDGET_FACTOR = 2  # a name gets this many times the budget, since the model misspells names with confidence
_NAME_LETTERS = 6
_ALIKE = 0.8
_BRANCHES = 2
_MAX_STEPS = 120  # joint calls for one search
_ENGLISH_ENDING = re.compile(r"|'?s|s'|es|e?d|ing")
_ENDING = re.compile(r"|'?s|n|[aeiouyáäéíóöúüýąęěėõůāēīūăаеиоуыьюяіїйαεηιουωάέήίόύώ]\w{0,2}")
_SIGNS = {"&": ("and", "und", "et", "y", "e", "en", "og", "och", "i", "ja", "и"), "+": ("plus",), "@": ("at",)}
_log = logging.getLogger(__name__)


@dataclass
class _Node:
    children: dict[int, "_Node"] = field(default_factory=dict)
    budget: float = -1.0  # of the phrase that ends here, if one does
    reach: float = 0.0  # the largest budget at or below this node


@dataclass(frozen=True)
class _Path:
    """A partial match: its place in the tree, its tokens, and where the decoder would then be."""

    node: _Node
    tokens: list[Token]
    frame: int
    state: DecoderState
    cost: float


class Hotwords:
    def __init__(self, model: Transducer, vocabulary: Vocabulary, phrases: Sequence[str], boost: float) -> None:
        self._model, self._texts = model, vocabulary.texts
        self._step_limit = boost * _MAX_STEP_COST
        self._root = _Node()
        cased = any(text != text.lower() for text in vocabulary.texts)
        forms = [_forms(phrase, cased) for phrase in phrases]
        spellings = iter(vocabulary.spell([form for group in forms for form in group]))
        unknown = []
        for phrase, group in zip(phrases, forms, strict=True):
            spelt = [tokens for _ in group if (tokens := next(spellings))]
            letters = sum(map(str.isalnum, phrase)) - _FREE_LETTERS
            for tokens in spelt:
                self._add(tokens, boost * min(max(letters, 0) * _COST_PER_LETTER, _MAX_COST))
            unknown += [] if spelt else [phrase]
        if unknown:
            _log.warning("the model cannot write %d of the hotwords, such as %r", len(unknown), unknown[0])
        self._listed = {
            _normalised_words(form): phrase.split()
            for phrase, group in zip(phrases, forms, strict=True)
            for form in group
            if cased
        }
        self._longest = max(map(len, self._listed), default=0)
        self._firsts = np.array(list(self._root.children), np.intp)

    def as_listed(self, words: list[DecodedWord]) -> list[DecodedWord]:
        """Give each hotword in the text the case and the signs that it is listed with."""
        listed = list(words)
        keys = [word.normalised for word in words]
        for first, count in product(range(len(words)), range(1, self._longest + 1)):
            texts = self._listed.get(tuple(keys[first : first + count]), [])
            if len(texts) != count or (count == 1 and words[first].token_count == 1 and words[first].text.islower()):
                continue  # one token is a common word: "will" is not "Will"
            for index, text in enumerate(texts, first):
                (lead, bare, tail) = split_punctuation(words[index].text)
                new = split_punctuation(text)[1]
                opens = new.islower() and bare[:1].isupper() and (not index or ends_sentence(words[index - 1].text))
                written = lead + (capitalised(new) if opens else new) + tail
                listed[index] = words[index].with_text(written).with_opening(has_forced_capital=opens and not index)
        return listed

    def _add(self, tokens: list[int], budget: float) -> None:
        node = self._root
        for token in tokens:
            node = node.children.setdefault(token, _Node())
            node.reach = max(node.reach, budget)
        node.budget = budget

    def find_phrase(self, frames: Floats, frame: int, step: JointOutput, english: bool = True) -> Decoded | None:
        """Return the phrase that can begin at this step with the most budget to spare, or None."""
        first = self._texts[step.scores.argmax()]
        if not first.startswith(" "):
            return None
        factor = _NAME_BUDGET_FACTOR if first[1:2].isupper() else 1
        start = _Path(self._root, [], frame, step.state, 0.0)
        paths = self._branches(start, step, factor)
        best, most_spare = None, 0.0
        for _ in range(_MAX_STEPS):
            if not paths:
                break
            path = paths.pop()
            step = run_joint(self._model, frames[min(path.frame, len(frames) - 1)], path.state)
            misspelt = (
                0 < path.node.budget < path.cost
                and factor > 1
                and _is_misspelt(*self._listed_and_own(frames, start, path))
            )
            budget = path.node.budget * (factor if misspelt else 1)
            spare = budget - path.cost - self._cost_of_ending(frames, path, step)
            if spare > most_spare:
                best, most_spare = path, spare
            if path.node.children and path.frame < len(frames):
                paths += self._branches(path, step, factor)
        if not best or (best.cost and _is_another_form(*self._listed_and_own(frames, start, best), english)):
            return None
        return Decoded(best.tokens, -best.cost, best.state)

    def _branches(self, path: _Path, step: JointOutput, factor: int) -> list[_Path]:
        """Return the paths that continue this one, with the cheapest last."""
        top = step.scores.argmax()
        if top == self._model.blank:
            return [_Path(path.node, path.tokens, path.frame + max(step.duration, 1), step.state, path.cost)]
        children = path.node.children
        ids = self._firsts if path.node is self._root else np.array(list(children), np.intp)
        costs = step.scores[top] - step.scores[ids]
        paths = []
        for index in np.argsort(costs, kind="stable")[:_BRANCHES][::-1]:
            node = children[int(ids[index])]
            cost = path.cost + float(costs[index])
            if costs[index] <= self._step_limit * factor and cost < node.reach * factor:
                token, state = step.emit(int(ids[index]), path.frame)
                paths.append(_Path(node, [*path.tokens, token], path.frame + step.duration, state, cost))
        return paths

    def _listed_and_own(self, frames: Floats, start: _Path, path: _Path) -> tuple[str, str]:
        """Return the path's text, and what the model writes for those frames without hotwords."""
        span = range(start.frame, min(path.frame + 1, len(frames)))
        own = greedy_decode(self._model, DecodeRequest(frames, span, start.state._replace(overshoot=0))).tokens
        listed, written = ("".join(self._texts[token.id] for token in tokens).split() for tokens in (path.tokens, own))
        return " ".join(listed), " ".join(written[: len(listed)]).rstrip(".,?!")

    def _cost_of_ending(self, frames: Floats, path: _Path, step: JointOutput) -> float:
        """Return infinity if the model would go on with the same word, which would make a new misspelling."""
        frame = path.frame
        while path.node.budget >= 0 and step.scores.argmax() == self._model.blank:
            frame += max(step.duration, 1)
            if frame >= min(len(frames), path.frame + 8):
                return 0.0
            step = run_joint(self._model, frames[frame], step.state)
        text = self._texts[step.scores.argmax()]
        return np.inf if text[:1].isalnum() and text != "s" else 0.0


def _is_misspelt(listed: str, own: str) -> bool:
    return len(listed) >= _NAME_LETTERS and Indel.normalized_similarity(listed, own) >= _ALIKE


def _is_another_form(listed: str, own: str, english: bool) -> bool:
    """Return True if the two differ only in their words' endings, as a case or a plural does."""
    pairs = [(a, b) for a, b in zip(listed.lower().split(), own.lower().split(), strict=False) if a != b]
    ending = _ENGLISH_ENDING if english and listed.isascii() else _ENDING
    for pair in pairs:
        if len({(len(word), word[-1]) for word in pair}) == 1:  # they differ inside
            return False
        stem = sum(1 for _ in takewhile(lambda letters: letters[0] == letters[1], zip(*pair, strict=False)))
        if not any(
            cut > _FREE_LETTERS and all(ending.fullmatch(word[cut:]) for word in pair) for cut in (stem, stem - 1)
        ):
            return False
    return bool(pairs)


def _normalised_words(text: str) -> tuple[str, ...]:
    return tuple(map(normalise_word, text.split()))


def _forms(phrase: str, cased: bool) -> list[str]:
    """Return the ways to spell a phrase: with its signs as words, and with a capital for the start of a sentence."""
    text = " ".join(unicodedata.normalize("NFC", phrase).replace("\u2019", "'").split())
    spoken = [text]
    for sign, names in _SIGNS.items():
        spoken = (
            [form.replace(f" {sign} ", f" {name} ") for form in spoken for name in names]
            if f" {sign} " in text
            else spoken
        )
    return list(dict.fromkeys(f for form in spoken for f in ([form, capitalised(form)] if cased else [form.lower()])))
