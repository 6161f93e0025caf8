"""Reading again what a window was unsure of, and with other edges what it dropped."""

from collections.abc import Iterator
from typing import NamedTuple

from parakeet_cli.decode.words import DecodedWord, join, mean_confidence
from parakeet_cli.models.interface import Work
from parakeet_cli.windows.chunkers import PAD_FRAMES, Window
from parakeet_cli.windows.credibility import (
    GAP_FRAMES,
    SURE,
    TRUSTED,
    Motion,
    choose,
    find_holes,
    is_credible,
    missed_words,
)
from parakeet_cli.windows.levels import PHRASE_FRAMES, smooth
from parakeet_cli.windows.reader import Reader

_EDGE_FRAMES = 2  # word times are this rough, so a retry begins and ends a little outside its hole
_LONG_FRAMES = 100  # 8 s
_SLOWER = 0.82  # the pace of a second reading: unsure speech is often fast, and slowed it fails in other places


class _Try(NamedTuple):
    longest: int  # piece, in frames
    pad: int = PAD_FRAMES
    hiss: bool = False
    pace: float = 1.0
    context: int = _EDGE_FRAMES  # on each side of the hole


# The cheapest change first: other edges, then hiss too, then shorter pieces, slowed at first, which are seldom dropped.
_TRIES = (
    _Try(_LONG_FRAMES),
    _Try(_LONG_FRAMES, hiss=True),
    _Try(_LONG_FRAMES // 2, 0, pace=_SLOWER),
    _Try(PHRASE_FRAMES, hiss=True),
)
_IN_CONTEXT = _Try(PHRASE_FRAMES, context=PHRASE_FRAMES // 2 + 1)  # a word is understood only with those around it


def reread(reader: Reader, window: Window, words: list[DecodedWord]) -> Work[list[DecodedWord]]:
    """If the words are unsure. Two doubtful readings that share under half of their words are both invented."""
    if not words or mean_confidence(words) >= SURE:
        return words
    encoding = yield from reader.encode(window.span, (PAD_FRAMES, PAD_FRAMES), _SLOWER)
    if not len(encoding.frames):  # over the budget, which says nothing against the words
        return words
    again = window.own((yield from reader.decode(encoding)).words)
    if not again and encoding.with_lead_in is not None:  # as in the first reading, a lone word may be passed over
        again = window.own((yield from reader.read(window.span, (PAD_FRAMES, PAD_FRAMES))).words)
    keys = {word.key for word in words}
    are_unlike = 2 * len(keys & {word.key for word in again}) < len(keys)
    are_doubtful = max(map(mean_confidence, (words, again))) < (SURE if reader.is_faint else TRUSTED)
    return [] if are_unlike and are_doubtful else choose(words, again)


def fill_holes(reader: Reader, window: Window, words: list[DecodedWord], motion: Motion) -> Work[list[DecodedWord]]:
    """A hole that seems to be no speech gets a short try first, which is cheap if it is music."""
    readings: dict[tuple[range, int, bool], list[DecodedWord]] = {}
    if any(window.pad):  # the whole of it, padded, has been tried
        readings[window.span, PAD_FRAMES, False] = []

    def words_in(hole: range, piece: range, how: _Try) -> Work[list[DecodedWord]]:
        start = max(piece.start - how.context * (piece.start == hole.start), window.span.start)
        stop = min(piece.stop + how.context * (piece.stop == hole.stop), window.span.stop)
        if (key := (range(start, stop), how.pad, how.hiss)) not in readings:
            readings[key] = (yield from reader.read(range(start, stop), (how.pad, how.pad), how.pace, how.hiss)).words
        inset = int(how is _IN_CONTEXT)  # the words around the hole come again, a frame off
        return [word for word in readings[key] if word.end > hole.start + inset and word.start < hole.stop - inset]

    hopeless = []
    for hole in (hole for hole in find_holes(window, words) if not motion.is_speech(hole)):
        liveliest = sorted(_pieces(window, hole, _LONG_FRAMES // 2), key=motion.total, reverse=True)
        for piece, how in zip(liveliest * 2, _TRIES[: 1 + motion.may_be_speech(hole)], strict=False):
            if is_credible(found := (yield from words_in(hole, piece, how)), speech=False):
                words = _with(words, found)
                break
        else:
            hopeless.append(hole)
    for how in (*_TRIES, _IN_CONTEXT):
        holes = [hole for hole in find_holes(window, words) if hole not in hopeless]
        if how is _IN_CONTEXT:
            holes = [hole for hole in missed_words(window, words, motion) if len(hole) <= how.longest]
        for hole in holes:
            for piece in _pieces(window, hole, how.longest):
                if is_credible(found := (yield from words_in(hole, piece, how)), speech=True):
                    words = _with(words, found)
    return words


def _with(words: list[DecodedWord], found: list[DecodedWord]) -> list[DecodedWord]:
    at = sum(word.start <= found[0].start for word in words)
    joined = words[:at]
    for part in filter(None, (found, words[at:])):
        joined = join(joined, part, part[0].start, joined[-1].end + 1 if joined else 0)
    return joined


def _pieces(window: Window, hole: range, longest: int) -> Iterator[range]:
    """Of at most `longest` frames, cut where it is quietest."""
    levels, start = smooth(window.levels), hole.start
    while hole.stop - start > longest:
        low = start + longest // 2 - window.center.start
        high = min(start + longest, hole.stop - GAP_FRAMES) - window.center.start
        cut = window.center.start + low + int(levels[low : high + 1].argmin())
        yield range(start, cut)
        start = cut
    yield range(start, hole.stop)
