"""Listed phrases, as a token prefix tree that the greedy decoder may follow instead of its best token.

A phrase is taken whole or not at all. Its cost is how far its tokens and blanks score below the
best at each step; it is taken if that stays within a budget that grows with its length.
"""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np

from parakeet_cli.decode.greedy import Step, greedy, run_joint
from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.models.interface import Transducer
from parakeet_cli.models.requests import Decode, Decoded, State, Token
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.text.sentences import ends_sentence
from parakeet_cli.units import Floats

_COST_PER_LETTER = 1.2  # nats, at a boost of 1
_MAX_STEP_COST = 8.0
_MAX_COST = 12.0
_FREE_LETTERS = 2  # a short word is within reach of too many others
_NAME_STRETCH = 2  # times the budget, for a name that the model heard and is sure of how to misspell
_NAME_LETTERS = 6
_ALIKE = 0.8
_BRANCHES = 2
_MAX_STEPS = 120  # joint calls for one search
_log = logging.getLogger(__name__)


@dataclass
class _Node:
    children: dict[int, "_Node"] = field(default_factory=dict)
    budget: float = -1.0  # of the phrase that ends here, if one does
    reach: float = 0.0  # the largest budget at or below this node


@dataclass(frozen=True)
class _Path:
    node: _Node
    tokens: list[Token]
    frame: int
    state: State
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
        for group in forms:
            spelt = [tokens for _ in group if (tokens := next(spellings))]
            letters = sum(map(str.isalnum, group[0])) - _FREE_LETTERS
            for tokens in spelt:
                self._add(tokens, boost * min(max(letters, 0) * _COST_PER_LETTER, _MAX_COST))
            unknown += [] if spelt else group[:1]
        if unknown:
            _log.warning("the model cannot write %d of the hotwords, such as %r", len(unknown), unknown[0])
        self._lower_case = {group[1] for group in forms if len(group) > 1 and group[1] not in phrases}
        self._longest = max((len(form.split()) for form in self._lower_case), default=0)
        self._firsts = np.array(list(self._root.children), np.intp)

    def as_listed(self, words: list[DecodedWord]) -> list[DecodedWord]:
        """The model takes a strange word for a name. One listed in lower case has a capital only to open a sentence."""
        listed = list(words)
        for index, word in enumerate(words):
            runs = (words[index : index + count] for count in range(1, self._longest + 1))
            if not any(" ".join(w.text for w in run).rstrip(".,;:?!") in self._lower_case for run in runs):
                continue
            if not index:
                listed[index] = word._replace(opening_capital=True)
            elif not ends_sentence(words[index - 1].text):
                listed[index] = word._replace(text=word.text[0].lower() + word.text[1:])
        return listed

    def _add(self, tokens: list[int], budget: float) -> None:
        node = self._root
        for token in tokens:
            node = node.children.setdefault(token, _Node())
            node.reach = max(node.reach, budget)
        node.budget = budget

    def find_phrase(self, frames: Floats, frame: int, step: Step) -> Decoded | None:
        """The phrase with the most budget to spare that can begin at this step."""
        first = self._texts[step.scores.argmax()]
        if not first.startswith(" "):
            return None
        stretch = _NAME_STRETCH if first[1:2].isupper() else 1
        start = _Path(self._root, [], frame, step.state, 0.0)
        paths = self._branches(start, step, stretch)
        best, most_spare = None, 0.0
        for _ in range(_MAX_STEPS):
            if not paths:
                break
            path = paths.pop()
            step = run_joint(self._model, frames[min(path.frame, len(frames) - 1)], path.state)
            misspelt = 0 < path.node.budget < path.cost and stretch > 1 and self._is_misspelt(frames, start, path)
            budget = path.node.budget * (stretch if misspelt else 1)
            spare = budget - path.cost - self._cost_of_ending(frames, path, step)
            if spare > most_spare:
                best, most_spare = path, spare
            if path.node.children and path.frame < len(frames):
                paths += self._branches(path, step, stretch)
        return Decoded(best.tokens, -best.cost, best.state) if best else None

    def _branches(self, path: _Path, step: Step, stretch: int) -> list[_Path]:
        """The ways on from here, the cheapest last."""
        top = step.scores.argmax()
        if top == self._model.blank:
            return [_Path(path.node, path.tokens, path.frame + max(step.duration, 1), step.state, path.cost)]
        children = path.node.children
        ids = self._firsts if path.node is self._root else np.array(list(children), np.intp)
        costs = step.scores[top] - step.scores[ids]
        paths = []
        for index in np.argsort(costs, kind="stable")[:_BRANCHES][::-1]:
            node, cost = children[int(ids[index])], path.cost + float(costs[index])
            if costs[index] <= self._step_limit * stretch and cost < node.reach * stretch:
                token, state = step.take(int(ids[index]), path.frame)
                paths.append(_Path(node, [*path.tokens, token], path.frame + step.duration, state, cost))
        return paths

    def _is_misspelt(self, frames: Floats, start: _Path, path: _Path) -> bool:
        """Whether, left alone, the model writes these frames as nearly the same long word."""
        span = range(start.frame, min(path.frame + 1, len(frames)))
        own = greedy(self._model, Decode(frames, span, start.state._replace(jump=0))).tokens
        listed, written = ("".join(self._texts[token.id] for token in tokens).split() for tokens in (path.tokens, own))
        ours, theirs = " ".join(listed), " ".join(written[: len(listed)]).rstrip(".,?!")
        return len(ours) >= _NAME_LETTERS and SequenceMatcher(None, ours, theirs).ratio() >= _ALIKE

    def _cost_of_ending(self, frames: Floats, path: _Path, step: Step) -> float:
        """Infinite if the model would go on with the same word, which would make a new misspelling."""
        frame = path.frame
        while path.node.budget >= 0 and step.scores.argmax() == self._model.blank:
            frame += max(step.duration, 1)
            if frame >= min(len(frames), path.frame + 8):
                return 0.0
            step = run_joint(self._model, frames[frame], step.state)
        text = self._texts[step.scores.argmax()]
        return np.inf if text[:1].isalnum() and text != "s" else 0.0


def _forms(phrase: str, cased: bool) -> list[str]:
    """The phrase as it was typed, and as it would stand at the start of a sentence."""
    text = " ".join(unicodedata.normalize("NFC", phrase).replace("\u2019", "'").split())
    return list(dict.fromkeys([text, text[:1].upper() + text[1:]])) if cased else [text.lower()]
