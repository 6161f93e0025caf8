"""Cutting words into pieces that are likely to hold one voice, and keeping the audio to embed them."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from parakeet_cli.events import Word
from parakeet_cli.text.words import ends_sentence, opens_sentences
from parakeet_cli.units import SAMPLE_RATE, Floats

PIECE_SECONDS = 3.0  # longer pieces give better embeddings, but more often hold two voices
_PAUSE_SECONDS, _BREATH_SECONDS = 0.4, 0.15
_SLICE_SAMPLES = 640  # 40 ms
_PAUSE_LOUDNESS = 0.05  # as a share of the piece's loudest slice

Piece = Sequence[Word]


def seconds_of(piece: Piece) -> float:
    return piece[-1].end - piece[0].start


def is_boundary(before: Word, after: Word) -> bool:
    """Return True if the speaker could well change here: at a pause, or where a sentence begins."""
    if after.start - before.end >= _PAUSE_SECONDS or ends_sentence(before.text, after.text, before.language):
        return True
    return _has_capital(before, after) and opens_sentences(after.text, after.language or "en")


def is_possible_change(before: Word, after: Word) -> bool:
    """Return True also at a breath or a capital, which may be all that someone who cuts in leaves."""
    return is_boundary(before, after) or after.start - before.end >= _BREATH_SECONDS or _has_capital(before, after)


def _has_capital(before: Word, after: Word) -> bool:
    says_nothing = after.language in (None, "de") or after.text.partition("'")[0].rstrip(",.?!") == "I"
    return after.text[0].isupper() and not before.text[0].isupper() and not says_nothing


def cut(words: Sequence[Word], parts: Callable[[Word, Word], bool] = is_boundary) -> Iterator[Piece]:
    """Cut words into pieces wherever `parts` is true, and evenly within a long run."""
    starts = [index for index in range(len(words)) if not index or parts(words[index - 1], words[index])]
    for run in (words[first:stop] for first, stop in pairwise([*starts, len(words)])):
        count = math.ceil(seconds_of(run) / PIECE_SECONDS)
        times = np.linspace(run[0].start, run[-1].end, count + 1)[1:-1]
        places = {int(np.argmin([abs(word.start - time) for word in run])) for time in times}
        yield from (run[first:stop] for first, stop in pairwise(sorted({0, *places, len(run)})))


class RecentAudio:
    """Keeps the blocks [samples, channels] whose words may still come, and finds them by time."""

    def __init__(self, start: float, channels: Sequence[int | None]) -> None:
        self._start, self._channels = start, channels
        self._blocks: list[tuple[int, Floats]] = []  # each with the position of its first sample
        self._end = 0

    def append(self, block: Floats) -> None:
        self._blocks.append((self._end, block.copy()))
        self._end += len(block)

    def of(self, piece: Piece, channel: int | None, tail: float = 0.0) -> Floats:
        """Return the samples of a piece, and of the `tail` seconds after it."""
        first = self._place(piece[0].start)
        stop = self._place(piece[-1].end + tail)
        column = self._channels.index(channel)
        parts = [block[max(first - at, 0) : stop - at, column] for at, block in self._blocks if at < stop]
        return _without_pauses(np.concatenate([np.zeros(0, np.float32), *parts]))

    def forget_before(self, time: float) -> None:
        place = self._place(time)
        self._blocks = [(at, block) for at, block in self._blocks if at + len(block) > place]

    def _place(self, time: float) -> int:
        return round((time - self._start) * SAMPLE_RATE)


def _without_pauses(samples: Floats) -> Floats:
    """Keep only the sound of a piece that is mostly silence. Such pieces would be alike, and become a speaker."""
    if len(samples) <= 2 * _SLICE_SAMPLES or not samples.any():
        return samples
    slices = samples[: len(samples) // _SLICE_SAMPLES * _SLICE_SAMPLES].reshape(-1, _SLICE_SAMPLES)
    loudness = slices.std(axis=1)
    is_sound = loudness >= _PAUSE_LOUDNESS * loudness.max()
    return samples if is_sound.mean() > 0.5 else np.asarray(slices[is_sound].ravel())
