"""Hearing again, with other edges, what a window dropped or was unsure of."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from parakeet_cli.pipeline.assembly.gaps import GAP_ACTIVE_FRAMES, GAP_FRAMES
from parakeet_cli.pipeline.chunking.levels import ACTIVE_LEVEL
from parakeet_cli.pipeline.chunking.pauses import smooth
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.transcriber import Transcriber
from parakeet_cli.pipeline.decoding.words import DecodedWord, mean_confidence
from parakeet_cli.pipeline.repair.credibility import SURE, TRUSTED, Motion, is_credible, is_hallucinated


class _Pass(NamedTuple):
    longest: int  # piece, in frames
    pad: int
    hiss: bool


_PASSES = (_Pass(100, 4, False), _Pass(100, 4, True), _Pass(50, 0, False), _Pass(36, 4, True))
_PROBE_FRAMES = 30
_EDGE_FRAMES = 2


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
        liveliest = sorted(_pieces(window, hole, _PROBE_FRAMES), key=motion.total, reverse=True)
        tries = zip(liveliest * 2, _PASSES[: 2 if motion.may_be_speech(hole) else 1], strict=False)
        return motion.is_speech(hole) or any(fill(hole, piece, how, speech=False) for piece, how in tries)

    retry, budget = cache(partial(_transcribe_again, transcriber)), 3 * len(window.span)
    hopeless = [hole for hole in _holes(window, words) if not holds_speech(hole)]
    for how in _PASSES:
        for hole in [hole for hole in _holes(window, words) if hole not in hopeless]:
            for piece in _pieces(window, hole, how.longest):
                if budget >= len(piece):
                    budget -= len(piece)
                    words = _insert(words, fill(hole, piece, how, speech=True))
    return words


def reconsider(transcriber: Transcriber, window: Window, words: list[DecodedWord], motion: Motion) -> list[DecodedWord]:
    """Keep the surer of two readings, and neither if both look invented."""
    if not words or is_hallucinated(words, window, motion):
        return []
    if mean_confidence(words) >= SURE:
        return words
    again = _transcribe_again(transcriber, window.span, _PASSES[0].pad, hiss=False)
    agreed = len({word.key for word in words} & {word.key for word in again}) / len({w.key for w in words})
    if max(map(mean_confidence, (words, again))) < TRUSTED and agreed < 0.5:
        return []
    return max(words, again, key=lambda reading: sum(word.confidence - 0.5 for word in reading))


def _transcribe_again(transcriber: Transcriber, span: range, pad: int, hiss: bool) -> list[DecodedWord]:
    transcriber.stats.count("repaired", len(span))
    return transcriber.transcribe(span, (pad, pad), hiss)


def _holes(window: Window, words: list[DecodedWord]) -> Iterator[range]:
    """Each is trimmed to its active frames, with a little room."""
    first, stop = max(window.center.start, window.span.start), min(window.center.stop, window.span.stop)
    for start, end in zip([first, *(w.end for w in words)], [*(w.start for w in words), stop], strict=True):
        start, end = max(start, first), min(end, stop)
        if end - start < GAP_FRAMES:
            continue
        levels = window.levels[start - window.center.start : end - window.center.start]
        active = start + np.flatnonzero(levels > ACTIVE_LEVEL)
        if len(active) >= GAP_ACTIVE_FRAMES:
            yield range(max(start, int(active[0]) - 6), min(end, int(active[-1]) + 7))


def _pieces(window: Window, hole: range, longest: int) -> Iterator[range]:
    levels, start = smooth(window.levels), hole.start
    while hole.stop - start > longest:
        low = start + longest // 2 - window.center.start
        high = min(start + longest, hole.stop - GAP_FRAMES) - window.center.start
        cut = window.center.start + low + int(levels[low : high + 1].argmin())
        yield range(start, cut)
        start = cut
    yield range(start, hole.stop)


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
