"""Mixing to mono without cancelling speech or burying it."""

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.units import SAMPLE_RATE, Floats, percentiles, to_seconds

_HISTORY_FRAMES = 125  # 10 s
_MEMORY = 0.98  # of the covariance, for each frame
_OPPOSED = -0.3  # a correlation under this means that a channel is wired the other way round
_LIVELIER = 10 ** (10 / 20)
_HEADROOM = 10 ** (-35 / 20)
_SURROUND = (0.35, 0.35, 1, 0.1, 0.2, 0.2, 0.2, 0.2)  # dialogue is in the centre channel
_THINNING = 5  # one change in five gives a frame's loudness to within half a decibel

_Changes = NDArray[np.float64]  # [channels, time]


class Mixer:
    """Sums channels with signs and weights learned from the audio so far, a stride at a time.

    It works at the audio's own rate, so that only one channel has to be resampled.
    """

    def __init__(self, rate: int, channels: int, stride_frames: int) -> None:
        base = np.array(_SURROUND[:channels] if channels in (6, 8) else [1] * channels)
        self._base = base / base.sum()
        self._lag = max(round(rate / SAMPLE_RATE), 1)  # the samples that stand for one of the model's
        self._step = _THINNING * self._lag
        self._frame_changes = round(to_seconds(1) * rate / self._step)
        self._frame_samples = self._frame_changes * self._step
        self._stride = np.empty((channels, stride_frames * self._frame_samples), np.float32)
        self._filled = 0
        self._loudness = np.zeros((0, channels))
        self._covariance = np.zeros((channels, channels))
        self._signs = np.ones(channels)
        self._weights: Floats | None = None

    def push(self, block: Floats, last: bool = False) -> Floats:
        mixed = [np.zeros(0, np.float32)]
        size = self._stride.shape[1]
        while len(block):
            part, block = block[: size - self._filled], block[size - self._filled :]
            self._stride[:, self._filled : self._filled + len(part)] = part.T
            self._filled += len(part)
            if self._filled == size:
                mixed.append(self._mix())
        if last and self._filled:
            mixed.append(self._mix())
        return np.concatenate(mixed)

    def _mix(self) -> Floats:
        channels, self._filled = self._stride[:, : self._filled], 0
        changes = self._changes(channels)
        weights = (self._base * self._polarity(changes) * self._noise_gains(changes)).astype(np.float32)
        mixed = _weighted(channels, weights)
        if self._weights is not None and (weights != self._weights).any():  # fade over from the old ones
            excess = _weighted(channels[:, : self._frame_samples], self._weights - weights)
            mixed[: len(excess)] += excess * (1 - np.arange(len(excess), dtype=np.float32) / self._frame_samples)
        self._weights = weights
        return mixed

    def _changes(self, channels: Floats) -> _Changes:
        """Return a thinned derivative of each channel, which ignores offset, rumble and frequencies over 8 kHz."""
        if short := -channels.shape[1] % self._step:
            channels = np.pad(channels, ((0, 0), (0, short)), "edge")
        changes = np.zeros((len(channels), channels.shape[1] // self._step), np.float32)
        for at in range(self._lag):
            changes += channels[:, at + self._lag :: self._step] - channels[:, at :: self._step]
        return changes.astype(np.float64)

    def _polarity(self, changes: _Changes) -> Floats:
        """Return a sign for each channel, which is negative for one that is wired the other way round."""
        self._covariance *= _MEMORY ** (changes.shape[1] / self._frame_changes)
        self._covariance += np.einsum("it,jt->ij", changes, changes)
        power = np.diag(self._covariance)
        lead = power.argmax()
        correlation = self._covariance[lead] / (np.sqrt(power * power[lead]) + 1e-30)
        aligned = np.sign(correlation) * self._signs[lead]
        self._signs = np.where(np.abs(correlation) > -_OPPOSED, aligned, self._signs)
        return self._signs.astype(np.float32)

    def _noise_gains(self, changes: _Changes) -> Floats:
        """Return gains that turn a channel of noise or music down until it is well under a channel with speech."""
        starts = np.arange(0, changes.shape[1], self._frame_changes)
        loudness = np.sqrt(np.add.reduceat(changes**2, starts, axis=1)).T + 1e-9
        self._loudness = np.concatenate([self._loudness, loudness])[-_HISTORY_FRAMES:]
        floor, peak = percentiles(self._loudness, 10, 95)
        swing = np.minimum(peak / floor, 30)  # any speech swings this much, however clean
        lead = swing.argmax()
        limit = np.minimum(1, peak[lead] * _HEADROOM / floor)
        return np.where(swing * _LIVELIER < swing[lead], limit, 1).astype(np.float32)


def _weighted(channels: Floats, weights: Floats) -> Floats:
    """Sum the weighted channels. A BLAS matmul would start threads that compete with the encoder's."""
    return np.asarray(np.einsum("c,ct->t", weights, channels))
