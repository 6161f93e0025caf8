"""Hotwords and the glossary's terms, as a prefix tree of tokens that the decoder may follow instead of its best token.

A phrase is taken whole or not at all. Its cost is how far its tokens score below the best token at each step, and it is
taken if that stays within a budget that grows with its length. A term whose sound is known needs no place in the tree,
since `respelling.py` finds it afterwards.
"""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz.distance import Indel

from parakeet_cli.models.interface import Decoded, DecodeRequest, DecoderState, StreamingModel, Token, WindowModel
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.pipeline.respelling import Respeller
from parakeet_cli.pipeline.tdt import JointOutput, greedy_decode, run_joint
from parakeet_cli.text.glossary import Term
from parakeet_cli.text.terms import is_another_form
from parakeet_cli.text.words import capitalised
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
    def __init__(self, model: WindowModel | StreamingModel, terms: Sequence[Term], boost: float) -> None:
        self._model, self._texts = model.transducer, model.vocabulary.texts
        self._step_limit = boost * _MAX_STEP_COST
        self._root = _Node()
        model_name = model.calibration_name if isinstance(model, WindowModel) else None
        cased = any(text != text.lower() for text in self._texts)
        self.respelt = Respeller({term: _forms(term.text, cased) for term in terms}, model_name).respelt

        unknown = []
        for term in terms if boost else ():
            if all(sound.model != model_name for sound in term.sounds):
                phrases = term.text, *term.sounds_like
                were_added = [self._add_phrase(model.vocabulary, text, boost, cased) for text in phrases]
                unknown += [] if any(were_added) or term.misheard_as else [term.text]
        if unknown:
            _log.warning("the model cannot write %d of the hotwords, such as %r", len(unknown), unknown[0])
        self._firsts = np.array(list(self._root.children), np.intp)

    @property
    def has_tree(self) -> bool:
        return bool(self._root.children)

    def _add_phrase(self, vocabulary: Vocabulary, phrase: str, boost: float, cased: bool) -> bool:
        """Add each form of a phrase to the tree. Return False if the model can write none of them."""
        spellings = list(filter(None, vocabulary.spell(_forms(phrase, cased))))
        letters = sum(map(str.isalnum, phrase)) - _FREE_LETTERS
        for tokens in spellings:
            self._add(tokens, boost * min(max(letters, 0) * _COST_PER_LETTER, _MAX_COST))
        return bool(spellings)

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
        if not best or (best.cost and is_another_form(*self._listed_and_own(frames, start, best), english)):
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
