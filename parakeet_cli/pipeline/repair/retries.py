"""Transcribing again, with other edges, what a window dropped or was unsure of."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.merging import merged
from parakeet_cli.pipeline.decoding.transcriber import Transcriber
from parakeet_cli.pipeline.decoding.words import DecodedWord, mean_confidence
from parakeet_cli.pipeline.repair.credibility import SURE, TRUSTED, Motion, is_credible, is_hallucinated
from parakeet_cli.pipeline.repair.holes import find_holes, split_hole

_EDGE_FRAMES = 2  # word times are this rough, so a retry begins and ends a little outside its hole


class _Pass(NamedTuple):
    longest: int  # piece, in frames
    pad: int
    hiss: bool
    context: int = _EDGE_FRAMES  # on each side of the hole


# The cheapest change first: other edges, then hiss too, then pieces of 4 s and 3 s, which are seldom dropped.
_PASSES = (_Pass(100, 4, False), _Pass(100, 4, True), _Pass(50, 0, False), _Pass(36, 4, True))
_IN_CONTEXT = _Pass(40, 4, False, context=19)  # a short stretch is understood only with the words around it
_WORD_FRAMES, _WORD_ACTIVE_FRAMES = 6, 5  # the least hole that may hold a missed word
_PROBE_FRAMES = 30  # enough for a few words, and cheap if the sound is music
_BUDGET_WINDOWS = 3  # retries may encode this many times the window, which bounds the cost of noise
_SLOWER = 0.82  # the stride of a second reading: unsure speech is often fast, and slowed it fails in other places
_AGREED_SHARE = 0.5  # two unsure hypotheses that share fewer words than this are both invented


def repair(transcriber: Transcriber, window: Window, words: list[DecodedWord], motion: Motion) -> list[DecodedWord]:
    """Fill wordless active stretches of the centre. One that seems to be no speech gets a short try first."""

    def fill(hole: range, piece: range, how: _Pass, speech: bool) -> list[DecodedWord]:
        start = max(piece.start - how.context * (piece.start == hole.start), window.span.start)
        stop = min(piece.stop + how.context * (piece.stop == hole.stop), window.span.stop)
        inset = int(how.context > _EDGE_FRAMES)  # the words around the hole come again, a frame off
        found = [
            word
            for word in retry(range(start, stop), how.pad, how.hiss)
            if word.end > hole.start + inset and word.start < hole.stop - inset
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
    for hole in list(missed_words(window, words, motion)):
        if len(hole) <= _IN_CONTEXT.longest and budget >= len(hole):
            budget -= len(hole) + 2 * _IN_CONTEXT.context
            words = _insert(words, fill(hole, hole, _IN_CONTEXT, speech=True))
    return words


def missed_words(window: Window, words: list[DecodedWord], motion: Motion) -> Iterator[range]:
    """The holes, however short, in which the encoder heard speech."""
    return filter(motion.is_speech, find_holes(window, words, _WORD_FRAMES, _WORD_ACTIVE_FRAMES))


def reconsider(transcriber: Transcriber, window: Window, words: list[DecodedWord], motion: Motion) -> list[DecodedWord]:
    """Read an unsure window again. Keep the surer words of the two hypotheses, and none if both look invented."""
    if not words or is_hallucinated(words, window, motion):
        return []
    if mean_confidence(words) >= SURE:
        return words
    slowed = replace(transcriber, stride=transcriber.stride * _SLOWER)
    again = _transcribe_again(slowed, window.span, _PASSES[0].pad, hiss=False)
    agreed = len({word.key for word in words} & {word.key for word in again}) / len({w.key for w in words})
    if max(map(mean_confidence, (words, again))) < TRUSTED and agreed < _AGREED_SHARE:
        return []
    return merged(words, again)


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
