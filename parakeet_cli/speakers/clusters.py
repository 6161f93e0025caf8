"""Grouping embeddings into speakers, in bounded memory."""

import numpy as np

from parakeet_cli.units import Floats

MIN_PIECE_SECONDS = 1.0  # a shorter piece says too little to found a cluster
_LINKAGE = 0.40  # the mean cosine between the pieces of two clusters, over which they are one speaker
_SAME_MEANS = 0.70  # and the cosine of their means, which stays high where noise has scattered the pieces
_STRAY, _STRAY_SECONDS = 0.25, 4.0  # a briefer cluster this like a longer one is that speaker, overlapped or laughing
_STRAY_SHARE = 0.003  # of all the speech, if that is more: a long recording gathers more such moments
_MAX_CLUSTERS = 200  # finer ones are merged as they come, so that time and memory stay flat


class Clusters:
    """Average linkage, weighted by duration. A cluster is the mean of its embeddings, and their seconds."""

    def __init__(self) -> None:
        self._means: list[Floats] = []
        self._seconds: list[float] = []

    def add(self, embedding: Floats, seconds: float) -> None:
        self._means.append(embedding)
        self._seconds.append(seconds)
        if len(self._means) >= 2 * _MAX_CLUSTERS:
            means, durations = _merged(np.array(self._means), np.array(self._seconds), _MAX_CLUSTERS)
            self._means, self._seconds = list(means), durations.tolist()

    def speakers(self, min_seconds: float, most: int | None) -> Floats:
        """A unit vector for each speaker who has spoken that long. There is always one, if anything was added."""
        means, seconds = _merged(np.array(self._means), np.array(self._seconds), len(self._means), _LINKAGE)
        is_like_a_longer = ((similarities(unit(means), unit(means)) > _STRAY) & (seconds > seconds[:, None])).any(
            axis=1
        )
        stray_seconds = max(_STRAY_SECONDS, _STRAY_SHARE * float(seconds.sum()))
        kept = seconds >= np.where(is_like_a_longer, stray_seconds, min(min_seconds, seconds.max()))
        means, _ = _merged(means[kept], seconds[kept], most or len(means), _SAME_MEANS, by_direction=True)
        return unit(means)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9), np.float32)


def similarities(rows: Floats, columns: Floats) -> Floats:
    return np.asarray(np.einsum("rw,cw->rc", rows, columns))


def _merged(
    means: Floats, seconds: Floats, most: int, threshold: float = np.inf, by_direction: bool = False
) -> tuple[Floats, Floats]:
    """Join the closest two while there are more than `most`, or while they are closer than `threshold`."""
    means, seconds, is_left = means.copy(), seconds.copy(), np.ones(len(means), np.bool_)
    compared = unit(means) if by_direction else means
    closeness = similarities(compared, compared)
    np.fill_diagonal(closeness, -np.inf)
    for count in range(len(means), 1, -1):
        kept, gone = sorted(divmod(int(closeness.argmax()), len(means)))
        if count <= most and closeness[kept, gone] < threshold:
            break
        means[kept] = np.average(means[[kept, gone]], axis=0, weights=seconds[[kept, gone]])
        seconds[kept], is_left[gone] = seconds[kept] + seconds[gone], False
        compared[kept] = unit(means[kept]) if by_direction else means[kept]
        closeness[kept] = closeness[:, kept] = np.where(is_left, similarities(compared[[kept]], compared)[0], -np.inf)
        closeness[gone] = closeness[:, gone] = closeness[kept, kept] = -np.inf
    return means[is_left], seconds[is_left]
