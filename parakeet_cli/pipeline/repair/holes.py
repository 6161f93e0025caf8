"""Holes: the stretches of a window's centre that have sound but no words."""

from collections.abc import Iterator

import numpy as np

from parakeet_cli.pipeline.assembly.gaps import GAP_ACTIVE_FRAMES, GAP_FRAMES
from parakeet_cli.pipeline.chunking.levels import ACTIVE_LEVEL
from parakeet_cli.pipeline.chunking.pauses import MARGIN_FRAMES, smooth
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.words import DecodedWord


def find_holes(
    window: Window, words: list[DecodedWord], frames: int = GAP_FRAMES, active_frames: int = GAP_ACTIVE_FRAMES
) -> Iterator[range]:
    """Each is trimmed to its active frames, with a little room."""
    first, stop = max(window.center.start, window.span.start), min(window.center.stop, window.span.stop)
    for start, end in zip([first, *(w.end for w in words)], [*(w.start for w in words), stop], strict=True):
        start, end = max(start, first), min(end, stop)
        if end - start < frames:
            continue
        levels = window.levels[start - window.center.start : end - window.center.start]
        active = start + np.flatnonzero(levels > ACTIVE_LEVEL)
        if len(active) >= active_frames:
            yield range(max(start, int(active[0]) - MARGIN_FRAMES), min(end, int(active[-1]) + 1 + MARGIN_FRAMES))


def split_hole(window: Window, hole: range, longest: int) -> Iterator[range]:
    """Pieces of at most `longest` frames, cut where it is quietest."""
    levels, start = smooth(window.levels), hole.start
    while hole.stop - start > longest:
        low = start + longest // 2 - window.center.start
        high = min(start + longest, hole.stop - GAP_FRAMES) - window.center.start
        cut = window.center.start + low + int(levels[low : high + 1].argmin())
        yield range(start, cut)
        start = cut
    yield range(start, hole.stop)
