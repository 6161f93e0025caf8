"""Keeping two recorders in step by the sound that they share, when their clocks drift or one of them loses audio."""

import math
from typing import NamedTuple

import numpy as np

from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Floats, spectrum

PART_SAMPLES = 2 * SAMPLE_RATE
REACH_SAMPLES = 3 * SAMPLE_RATE  # the longest loss that is found
_TOP_HZ = 1000  # clocks that are 0.1% apart smear anything higher within a part
_CLEAR_PEAK = 10  # in standard deviations; unrelated speech stays under 7
_OVER_RIVALS = 1.5  # beeps and music on hold match at many delays
_ECHO_SAMPLES = SAMPLE_RATE // 2  # matches this near the best are its reflections, or the way back
_SLACK_SAMPLES = SAMPLE_RATE // 100
_ALIKE, _ALIKE_FRAMES = 0.3, 4  # any click matches any other, but only for a frame


def place_of(piece: Floats, samples: Floats) -> int | None:
    """Return where the piece, or an echo of it, begins in the samples. Return None unless the match is clear."""
    if not piece.any() or len(samples) < len(piece):
        return None
    size = 1 << (len(samples) - 1).bit_length()
    band = slice(size * _TOP_HZ // SAMPLE_RATE)
    shared = spectrum(samples, size)[band] * spectrum(piece, size)[band].conj()
    matches = np.abs(np.fft.irfft(shared / (np.abs(shared) + 1e-20), size))[: len(samples) - len(piece) + 1]
    best = int(matches.argmax())
    near = slice(max(best - _ECHO_SAMPLES, 0), best + _ECHO_SAMPLES)
    rival = max(matches[: near.start].max(initial=0), matches[near.stop :].max(initial=0))
    is_clear = matches[best] > max(_CLEAR_PEAK * np.sqrt(np.square(matches[near]).mean()), _OVER_RIVALS * rival)
    return best if is_clear else None


class Slip(NamedTuple):
    """One side of a pair has run ahead, and needs this many samples of silence inserted."""

    side: int
    at: int
    samples: int
    was_in_step: bool  # if not, they began out of step, and nothing has been lost


class Pair:
    """Learns the delay with which each side picks up the other, and detects a change in it."""

    def __init__(self) -> None:
        self._echoes: dict[int, int] = {}  # the usual delay of each side's crosstalk

    def slip(self, sides: tuple[Floats, Floats], start: int) -> Slip | None:
        """Look for a slip in the part at `start`. Both sides must have `REACH_SAMPLES` before and after that part."""
        parts = [side[start : start + PART_SAMPLES] for side in sides]
        loud = int(np.vecdot(parts[1], parts[1]) > np.vecdot(parts[0], parts[0]))
        for source in (loud, 1 - loud):
            around = sides[1 - source][start - REACH_SAMPLES : start + PART_SAMPLES + REACH_SAMPLES]
            if (place := place_of(parts[source], around)) is not None:
                break
        else:
            return None
        late = place - REACH_SAMPLES
        own, heard = (part.reshape(-1, FRAME_SAMPLES) for part in (parts[source], around[place:][:PART_SAMPLES]))
        alike = _likeness(heard, own) > _ALIKE
        if alike.sum() < _ALIKE_FRAMES:
            return None
        if heard[alike].std() > own[alike].std():  # the part was the echo
            source, late = 1 - source, -late
        if abs(late + self._echoes.get(1 - source, math.inf)) <= _SLACK_SAMPLES:  # a voice over it made an echo louder
            return None
        was_in_step = bool(self._echoes)
        usual = self._echoes.setdefault(source, late if 0 <= late <= _ECHO_SAMPLES else 0)
        if abs(late - usual) <= _SLACK_SAMPLES:
            return None
        early, ahead = (1 - source, 1) if late < usual else (source, -1)
        at = _slip_position(sides[early], sides[1 - early], start, ahead * usual, ahead * late)
        return Slip(early, at, abs(late - usual), was_in_step)


def _slip_position(early: Floats, other: Floats, start: int, old: int, new: int) -> int:
    """Return the position up to which the sides match at the old delay, and after which they match at the new one."""
    first, size = start - PART_SAMPLES, 2 * PART_SAMPLES

    def frames(samples: Floats, delay: int) -> Floats:
        padded = np.pad(samples, (REACH_SAMPLES, REACH_SAMPLES))[REACH_SAMPLES + first - delay :]
        return padded[:size].reshape(-1, FRAME_SAMPLES)

    own = frames(early, 0)
    gains = _likeness(own, frames(other, old)) - _likeness(own, frames(other, new))
    loudness = np.sqrt(np.vecdot(own, own))
    scores = np.cumsum(gains) - gains - loudness / (loudness.max() + 1e-20)  # of equally good places, a pause
    return first + int(scores.argmax()) * FRAME_SAMPLES


def _likeness(frames: Floats, others: Floats) -> Floats:
    """Rate each pair of frames from 0 to 1, allowing for a slight shift between them."""
    size = FRAME_SAMPLES + _SLACK_SAMPLES
    matches = np.abs(np.fft.irfft(spectrum(frames, size) * spectrum(others, size).conj()))
    best = np.roll(matches, _SLACK_SAMPLES, axis=1)[:, : 2 * _SLACK_SAMPLES].max(axis=1)
    return np.asarray((best / (np.sqrt(np.vecdot(frames, frames) * np.vecdot(others, others)) + 1e-20)) ** 2)
