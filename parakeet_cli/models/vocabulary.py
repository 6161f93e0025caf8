"""Converting token ids to text, and text to token ids."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.text.languages import alphabets_in
from parakeet_cli.text.letters import UNKNOWN_SIGN
from parakeet_cli.units import Floats

WORD_MARK = "▁"
_SPECIAL = re.compile(r"<.+>")


def _text_of(piece: str) -> str:
    if piece == "<unk>":
        return UNKNOWN_SIGN
    return "" if _SPECIAL.fullmatch(piece) else piece.replace(WORD_MARK, " ")


class Vocabulary:
    """The pieces of a model, blank last. Special pieces have no text, except for `<unk>`."""

    def __init__(self, pieces: Sequence[str], tokenizer: Path | None = None) -> None:
        self.pieces = tuple(pieces)
        self.texts = tuple(map(_text_of, pieces))
        self.letters = frozenset("".join(self.texts))
        self.blank = len(pieces) - 1
        self._tokenizer = tokenizer
        self._masks: dict[str, Floats] = {}

    @classmethod
    def from_tokenizer(cls, path: Path) -> "Vocabulary":
        """Read a tokenizer.json, which may or may not list the blank."""
        document = json.loads(path.read_bytes())
        listed = document["model"]["vocab"]  # piece -> id for BPE, [piece, score] rows for Unigram
        if isinstance(listed, dict):
            by_id = {token: piece for piece, token in listed.items()}
        else:
            by_id = {token: row[0] for token, row in enumerate(listed)}
        by_id |= {added["id"]: added["content"] for added in document.get("added_tokens", [])}
        pieces = [by_id.get(token, "<unk>") for token in range(max(by_id) + 1)]
        has_rules = isinstance(listed, list) or document["model"].get("merges")
        return cls(pieces if pieces[-1] in ("<blank>", "<blk>") else [*pieces, "<blank>"], path if has_rules else None)

    @classmethod
    def from_list(cls, path: Path) -> "Vocabulary":
        """Read a vocab.txt of `piece id` lines."""
        rows = [line.rsplit(" ", 1) for line in path.read_text("utf-8-sig").split("\n") if line]
        return cls([piece for piece, _ in sorted(rows, key=lambda row: int(row[1]))])

    def is_spoken(self, token: int) -> bool:
        """Return False for a token that is only punctuation."""
        return any(map(str.isalnum, self.texts[token])) or self.texts[token] == UNKNOWN_SIGN

    def spell(self, phrases: Sequence[str]) -> list[list[int]]:
        """Return the tokens of each phrase, or none for a phrase with letters that the model cannot write."""
        if self._tokenizer is None:
            spellings = [self._longest_pieces(phrase) for phrase in phrases]
        else:
            spellings = [self._compiled.encode(phrase).ids for phrase in phrases]
        return [ids if all(self.texts[token] not in ("", UNKNOWN_SIGN) for token in ids) else [] for ids in spellings]

    def alphabet_mask(self, alphabet: str) -> Floats:
        """Return a vector that, added to the token scores, rules out the letters of other alphabets."""
        if alphabet not in self._masks:
            self._masks[alphabet] = np.array(
                [-np.inf if alphabets_in(t) - {alphabet} else 0 for t in self.texts], np.float32
            )
        return self._masks[alphabet]

    def _longest_pieces(self, phrase: str) -> list[int]:
        """Tokenise without merge rules, by taking the longest piece that fits each time."""
        rest, tokens = " " + phrase, []
        while rest:
            size = next((n for n in range(len(rest), 0, -1) if rest[:n] in self._ids), 0)
            if not size:
                return []
            tokens.append(self._ids[rest[:size]])
            rest = rest[size:]
        return tokens

    @cached_property
    def by_case(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the tokens that begin with a capital, and those that begin with a small letter."""
        initials = [text.lstrip()[:1] for text in self.texts]
        return np.flatnonzero([c.isupper() for c in initials]), np.flatnonzero([c.islower() for c in initials])

    @cached_property
    def _compiled(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self._tokenizer)).compile()

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {text: token for token, text in enumerate(self.texts)}
