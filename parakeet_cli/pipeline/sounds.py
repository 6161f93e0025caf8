"""Comparing stretches of encoder frames with the stored sounds of terms.

The frames of a word are nearly the same each time it is said, however the model then spells it.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from parakeet_cli.text.glossary import Sound
from parakeet_cli.units import Floats, Indices, dot_products

MIN_SCORE = 0.66  # the mean cosine of two stretches, under which they are hardly ever the same word
MIN_FRAMES = 3  # a shorter sound is like too many others
_MAX_STRETCH = 2.5  # nobody says a word this many times slower
_CLOSEST_SOUNDS = 3  # for each stretch; only they get the costly comparison


def frames_of_word(frames: Floats, times: Indices, start: int, end: int) -> Floats:
    """Return a word's frames, but for the last, which mostly shows what follows."""
    first, stop = times.searchsorted([start, max(end - 1, start + 1)])
    return frames[first:stop]


def stored_form(frames: Floats) -> bytes:
    """Round each frame to a byte for each dimension. Only its direction matters."""
    peaks = np.abs(frames).max(axis=1, keepdims=True) + 1e-9
    return np.asarray(np.rint(127 * frames / peaks), np.int8).tobytes()


def sound_from(sound: Sound) -> Floats:
    return unit_rows(np.frombuffer(sound.frames, np.int8).reshape(-1, sound.width).astype(np.float32))


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9), np.float32)


def similarity(first: Floats, second: Floats) -> float:
    """Return the mean cosine along the best path of dynamic time warping. A diagonal step counts twice."""
    above = [0.0] + [-np.inf] * len(second)
    for cosines in dot_products(first, second).tolist():
        row = [-np.inf]
        for column, cosine in enumerate(cosines):
            row.append(max(above[column] + 2 * cosine, above[column + 1] + cosine, row[column] + cosine))
        above = row
    return above[-1] / (len(first) + len(second))


class SoundIndex:
    """Finds the stored sounds that a stretch resembles. Mean frames rule out nearly all of them at once."""

    def __init__(self, sounds: Sequence[Sound]) -> None:
        self._sounds = sounds
        self._means = unit_rows(np.array([sound_from(sound).sum(axis=0) for sound in sounds]))

    def matches(self, stretches: Sequence[Floats]) -> Iterator[tuple[int, int, float]]:
        """Yield the index of a stretch, that of a sound, and their similarity. The frames must have length 1."""
        means = unit_rows(np.array([stretch.sum(axis=0) for stretch in stretches]))
        cosines = dot_products(means, self._means)
        for index in np.flatnonzero(cosines.max(axis=1) >= MIN_SCORE).tolist():
            stretch, own = stretches[index], cosines[index]
            close = np.flatnonzero(own >= MIN_SCORE)
            for number in close[np.argsort(-own[close], kind="stable")][:_CLOSEST_SOUNDS].tolist():
                sound = sound_from(self._sounds[number])
                shorter, longer = sorted((len(stretch), len(sound)))
                if longer <= _MAX_STRETCH * shorter and (score := similarity(stretch, sound)) >= MIN_SCORE:
                    yield index, number, score
