"""Grouping embeddings into speakers, in bounded memory."""

from collections.abc import Callable
from functools import partial

import numpy as np

from parakeet_cli.units import Floats

MIN_PIECE_SECONDS = 1.0  # a shorter piece says too little to found a cluster
_LINKAGE = 0.45  # the mean cosine between the pieces of two clusters, over which they are one speaker
_LINKAGE_STEP = 0.05
# Two clusters are also one speaker if their means are alike. A brief cluster's mean is noisy, and needs less.
_NOISY_MEAN_SECONDS = 5.0
# The cosine that is needed depends on the total speech: a brief cluster is a person in a short call, but more often a
# stray in a long one.
_ALL_SECONDS, _SAME_MEANS = (30, 60), (0.80, 0.70)
_MAX_CLUSTERS = 200  # finer ones are merged as they come, so that time and memory stay flat


class Clusters:
    """Clusters by average linkage, weighted by duration. Each cluster keeps its mean embedding and its seconds."""

    def __init__(self) -> None:
        self._means: list[Floats] = []
        self._seconds: list[float] = []

    @property
    def is_empty(self) -> bool:
        return not self._means

    def add(self, embedding: Floats, seconds: float) -> None:
        self._means.append(embedding)
        self._seconds.append(seconds)
        if len(self._means) >= 2 * _MAX_CLUSTERS:
            means, durations = _merged(np.array(self._means), np.array(self._seconds), _linkage, most=_MAX_CLUSTERS)
            self._means = list(means)
            self._seconds = durations.tolist()

    def speakers(self, min_seconds: float, most: int | None = None, least: int = 1) -> Floats:
        """Return a unit embedding for each speaker who spoke for `min_seconds`, and for at least `least` speakers."""
        sameness = partial(_sameness, cosine=float(np.interp(sum(self._seconds), _ALL_SECONDS, _SAME_MEANS)))
        for linkage in np.arange(_LINKAGE, 1, _LINKAGE_STEP):  # stricter, until there are enough
            link = partial(_linkage, threshold=linkage)
            means, seconds = _merged(np.array(self._means), np.array(self._seconds), link, len(self._means), 1)
            if (seconds >= min_seconds).sum() >= least or least == 1:
                break
        if least == 1:  # someone who says little may be in several clusters, each too brief to count
            means, seconds = _merged(means, seconds, sameness, len(means))
        kept = seconds >= min(min_seconds, np.sort(seconds)[-least:][0])
        return unit(_merged(means[kept], seconds[kept], sameness, most or len(means), least)[0])


def _sameness(means: Floats, seconds: Floats, rows: slice, cosine: float) -> Floats:
    """Return by how much the clusters in `rows` exceed the cosine for being one speaker with each of the others."""
    briefer = np.minimum(seconds[rows, None], seconds)
    needed = cosine * np.sqrt(briefer / (briefer + _NOISY_MEAN_SECONDS))
    return np.asarray(similarities(unit(means[rows]), unit(means)) - needed, np.float32)


def _linkage(means: Floats, seconds: Floats, rows: slice, threshold: float = 1.0) -> Floats:
    return similarities(means[rows], means) - np.float32(threshold)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9), np.float32)


def similarities(rows: Floats, columns: Floats) -> Floats:
    return np.asarray(np.einsum("rw,cw->rc", rows, columns))


def _merged(
    means: Floats, seconds: Floats, compare: Callable[[Floats, Floats, slice], Floats], most: int, least: int = 1
) -> tuple[Floats, Floats]:
    """Merge the closest two while there are more than `most`, or while they compare above 0, down to `least`."""
    means, seconds, is_left = means.copy(), seconds.copy(), np.ones(len(means), np.bool_)
    closeness = compare(means, seconds, slice(None))
    np.fill_diagonal(closeness, -np.inf)
    for count in range(len(means), least, -1):
        kept, gone = sorted(divmod(int(closeness.argmax()), len(means)))
        if count <= most and closeness[kept, gone] <= 0:
            break
        means[kept] = np.average(means[[kept, gone]], axis=0, weights=seconds[[kept, gone]])
        seconds[kept], is_left[gone] = seconds[kept] + seconds[gone], False
        changed = compare(means, seconds, slice(kept, kept + 1))[0]
        closeness[kept] = closeness[:, kept] = np.where(is_left, changed, -np.inf)
        closeness[gone] = closeness[:, gone] = closeness[kept, kept] = -np.inf
    return means[is_left], seconds[is_left]
