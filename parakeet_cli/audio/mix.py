"""Mixing to mono without cancelling speech or burying it."""

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.units import FRAME_SAMPLES, Floats

_HISTORY_FRAMES = 125  # 10 s
_MEMORY = 0.98  # of the covariance, for each frame
_OPPOSED = -0.3  # a correlation under this means that a channel is wired the other way round
_LIVELIER = 10 ** (10 / 20)
_HEADROOM = 10 ** (-35 / 20)
_SURROUND = (0.35, 0.35, 1, 0.1, 0.2, 0.2, 0.2, 0.2)  # dialogue is in the centre channel


class Mixer:
    """Sums channels with signs and weights learned from the audio so far, a stride at a time."""

    def __init__(self, channels: int, stride_frames: int) -> None:
        base = np.array(_SURROUND[:channels] if channels in (6, 8) else [1] * channels)
        self._base = base / base.sum()
        self._stride = stride_frames * FRAME_SAMPLES
        self._pending = np.zeros((0, channels), np.float32)
        self._loudness = np.zeros((0, channels))
        self._covariance = np.zeros((channels, channels))
        self._signs = np.ones(channels)
        self._weights: Floats | None = None

    def push(self, block: Floats, last: bool = False) -> Floats:
        if block.shape[1] == 1:
            return block[:, 0]
        pending = np.concatenate([self._pending, block])
        size = len(pending) if last else len(pending) // self._stride * self._stride
        self._pending = pending[size:]
        mixed = [self._mix(pending[at : at + self._stride]) for at in range(0, size, self._stride)]
        return np.concatenate([np.zeros(0, np.float32), *mixed])

    def _mix(self, part: Floats) -> Floats:
        changes = np.diff(part.astype(np.float64), axis=0, prepend=part[:1])  # deaf to offset and rumble
        weights = (self._base * self._polarity(changes) * self._restraint(changes)).astype(np.float32)
        before = weights if self._weights is None else self._weights
        self._weights = weights
        ramp = np.minimum(np.arange(len(part), dtype=np.float32) / FRAME_SAMPLES, 1)[:, None]
        return np.asarray((part * (before + (weights - before) * ramp)).sum(axis=1), np.float32)

    def _polarity(self, changes: NDArray[np.float64]) -> Floats:
        self._covariance *= _MEMORY ** (len(changes) / FRAME_SAMPLES)
        self._covariance += np.einsum("ti,tj->ij", changes, changes)
        power = np.diag(self._covariance)
        lead = power.argmax()
        correlation = self._covariance[lead] / (np.sqrt(power * power[lead]) + 1e-30)
        aligned = np.sign(correlation) * self._signs[lead]
        self._signs = np.where(np.abs(correlation) > -_OPPOSED, aligned, self._signs)
        return self._signs.astype(np.float32)

    def _restraint(self, changes: NDArray[np.float64]) -> Floats:
        """Turn down a channel of noise or music until it lies well under a channel that speaks."""
        starts = np.arange(0, len(changes), FRAME_SAMPLES)
        loudness = np.sqrt(np.add.reduceat(changes**2, starts)) + 1e-9
        self._loudness = np.concatenate([self._loudness, loudness])[-_HISTORY_FRAMES:]
        floor, peak = np.percentile(self._loudness, [10, 95], axis=0)
        swing = np.minimum(peak / floor, 30)  # any speech swings this much, however clean
        lead = swing.argmax()
        limit = np.minimum(1, peak[lead] * _HEADROOM / floor)
        return np.where(swing * _LIVELIER < swing[lead], limit, 1).astype(np.float32)
