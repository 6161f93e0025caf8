"""Hearing again, with other edges, what a window dropped or was unsure of."""

from collections.abc import Iterator

import numpy as np

from parakeet_cli.pipeline.activity import ACTIVE_LEVEL
from parakeet_cli.pipeline.gaps import GAP_ACTIVE_FRAMES, GAP_FRAMES
from parakeet_cli.pipeline.listener import Listener
from parakeet_cli.pipeline.pauses import smooth
from parakeet_cli.pipeline.window import Window
from parakeet_cli.pipeline.words import Heard, mean_confidence

_PASSES = ((100, 5), (50, 0))  # the longest piece, and the padding on each side
_TRUSTED = 0.68  # between invented text (under 0.6) and good repairs (over 0.73)
_SURE = 0.85
_EDGE_FRAMES = 2


def repair(listener: Listener, window: Window, words: list[Heard]) -> list[Heard]:
    """Fill wordless active stretches of the centre."""
    budget = 2 * len(window.heard)
    for longest, pad in _PASSES:
        for hole in list(_holes(window, words)):
            for piece in _pieces(window, hole, longest):
                if budget < len(piece):
                    continue
                budget -= len(piece)
                start = max(piece.start - _EDGE_FRAMES * (piece.start == hole.start), window.heard.start)
                stop = min(piece.stop + _EDGE_FRAMES * (piece.stop == hole.stop), window.heard.stop)
                found = _hear_again(listener, range(start, stop), pad)
                words = _insert(words, [word for word in found if word.end > hole.start and word.start < hole.stop])
    return words


def reconsider(listener: Listener, window: Window, words: list[Heard]) -> list[Heard]:
    """Keep the surer of two readings, and neither if both look invented."""
    if not words or mean_confidence(words) >= _SURE:
        return words
    again = _hear_again(listener, window.heard, _PASSES[0][1])
    agreed = len({word.key for word in words} & {word.key for word in again}) / len({w.key for w in words})
    if max(map(mean_confidence, (words, again))) < _TRUSTED and agreed < 0.5:
        return []
    return max(words, again, key=lambda reading: sum(word.confidence - 0.5 for word in reading))


def _hear_again(listener: Listener, span: range, pad: int) -> list[Heard]:
    listener.stats.count("repaired", len(span))
    return listener.hear(span, (pad, pad))


def _holes(window: Window, words: list[Heard]) -> Iterator[range]:
    """Each is trimmed to its active frames, with a little room."""
    first, stop = max(window.center.start, window.heard.start), min(window.center.stop, window.heard.stop)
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


def _insert(words: list[Heard], found: list[Heard]) -> list[Heard]:
    if not found or mean_confidence(found) < _TRUSTED or _loops(found):
        return words
    at = sum(word.start <= found[0].start for word in words)
    before, after = words[:at], words[at:]
    if before and before[-1].key == found[0].key and found[0].start <= before[-1].end:
        found = found[1:]
    if after and found and after[0].key == found[-1].key and found[-1].end >= after[0].start:
        found = found[:-1]
    return [*before, *(word._replace(after_cut=not i) for i, word in enumerate(found)), *after]


def _loops(words: list[Heard]) -> bool:
    """As in "the wheel of the wheel of the wheel"."""
    return len(words) >= 8 and 3 * len({word.key for word in words}) <= len(words) + 1
