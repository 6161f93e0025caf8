"""Transcribing again, with other edges, what a window dropped or was unsure of."""

from functools import cache, partial
from typing import NamedTuple

from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.transcriber import Transcriber
from parakeet_cli.pipeline.decoding.words import DecodedWord, mean_confidence
from parakeet_cli.pipeline.repair.credibility import SURE, TRUSTED, Motion, is_credible, is_hallucinated
from parakeet_cli.pipeline.repair.holes import find_holes, split_hole


class _Pass(NamedTuple):
    longest: int  # piece, in frames
    pad: int
    hiss: bool


# The cheapest change first: other edges, then hiss too, then pieces of 4 s and 3 s, which are seldom dropped.
_PASSES = (_Pass(100, 4, False), _Pass(100, 4, True), _Pass(50, 0, False), _Pass(36, 4, True))
_PROBE_FRAMES = 30  # enough for a few words, and cheap if the sound is music
_EDGE_FRAMES = 2  # word times are this rough, so a retry begins and ends a little outside its hole
_BUDGET_WINDOWS = 3  # retries may encode this many times the window, which bounds the cost of noise
_AGREED_SHARE = 0.5  # two unsure hypotheses that share fewer words than this are both invented
_EVEN_ODDS = 0.5  # a word counts for its hypothesis if it is more likely right than wrong


def repair(transcriber: Transcriber, window: Window, words: list[DecodedWord], motion: Motion) -> list[DecodedWord]:
    """Fill wordless active stretches of the centre. One that seems to be no speech gets a short try first."""

    def fill(hole: range, piece: range, how: _Pass, speech: bool) -> list[DecodedWord]:
        start = max(piece.start - _EDGE_FRAMES * (piece.start == hole.start), window.span.start)
        stop = min(piece.stop + _EDGE_FRAMES * (piece.stop == hole.stop), window.span.stop)
        found = [
            word
            for word in retry(range(start, stop), how.pad, how.hiss)
            if word.end > hole.start and word.start < hole.stop
        ]
        return found if is_credible(found, speech) else []

    def holds_speech(hole: range) -> bool:
        liveliest = sorted(split_hole(window, hole, _PROBE_FRAMES), key=motion.total, reverse=True)
        tries = zip(liveliest * 2, _PASSES[: 2 if motion.may_be_speech(hole) else 1], strict=False)
        return motion.is_speech(hole) or any(fill(hole, piece, how, speech=False) for piece, how in tries)

    retry, budget = cache(partial(_transcribe_again, transcriber)), _BUDGET_WINDOWS * len(window.span)
    hopeless = [hole for hole in find_holes(window, words) if not holds_speech(hole)]
    for how in _PASSES:
        for hole in [hole for hole in find_holes(window, words) if hole not in hopeless]:
            for piece in split_hole(window, hole, how.longest):
                if budget >= len(piece):
                    budget -= len(piece)
                    words = _insert(words, fill(hole, piece, how, speech=True))
    return words


def reconsider(transcriber: Transcriber, window: Window, words: list[DecodedWord], motion: Motion) -> list[DecodedWord]:
    """Keep the surer of two hypotheses, and neither if both look invented."""
    if not words or is_hallucinated(words, window, motion):
        return []
    if mean_confidence(words) >= SURE:
        return words
    again = _transcribe_again(transcriber, window.span, _PASSES[0].pad, hiss=False)
    agreed = len({word.key for word in words} & {word.key for word in again}) / len({w.key for w in words})
    if max(map(mean_confidence, (words, again))) < TRUSTED and agreed < _AGREED_SHARE:
        return []
    return max(words, again, key=lambda hypothesis: sum(word.confidence - _EVEN_ODDS for word in hypothesis))


def _transcribe_again(transcriber: Transcriber, span: range, pad: int, hiss: bool) -> list[DecodedWord]:
    transcriber.stats.count("repaired", len(span))
    return transcriber.transcribe(span, (pad, pad), hiss)


def _insert(words: list[DecodedWord], found: list[DecodedWord]) -> list[DecodedWord]:
    if not found:
        return words
    at = sum(word.start <= found[0].start for word in words)
    before, after = words[:at], words[at:]
    if before and before[-1].key == found[0].key and found[0].start <= before[-1].end:
        found = found[1:]
    if after and found and after[0].key == found[-1].key and found[-1].end >= after[0].start:
        found = found[:-1]
    return [*before, *(word._replace(after_cut=not i) for i, word in enumerate(found)), *after]
