"""What `stretch.features_of` does, for a whole batch on the device. Only its plan is made on the host."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parakeet_cli.models.features import (
    FADE_HOPS,
    FFT_SAMPLES,
    MIN_DEVIATION,
    PEAK,
    POWER_FLOOR,
    PREEMPHASIS,
    QUIET_SHARE,
    TAPER,
    Hops,
    Stretch,
    background_ranks,
    hops_to_take,
    mel_filters,
)
from parakeet_cli.models.torch.device import Device, within
from parakeet_cli.units import HOP_SAMPLES, HOPS_PER_FRAME

_HOP_MULTIPLE = 16 * HOPS_PER_FRAME  # few shapes, since the libraries plan each one anew


class Plan(NamedTuple):
    """Each has a row for each stretch."""

    samples: Tensor
    sample_counts: Tensor
    gains: Tensor  # of each hop, which fade it into the background
    sources: Tensor  # of each hop with the padding: its place among the hops, and after them the quietest
    before: Tensor  # of each hop at the new pace: the one that it follows...
    share: Tensor  # ...and how far it is on the way to the next
    last: Tensor
    lengths: Tensor


class Features:
    def __init__(self, device: Device, bands: int) -> None:
        self._device = device
        self._taper, self._filters = (torch.from_numpy(a).to(device.where) for a in (TAPER, mel_filters(bands)))

    def plan(self, stretches: Sequence[Stretch]) -> tuple[Plan, list[Hops]]:
        """On any thread. Also gives where each row's hops lie."""
        device, counts = self._device, [len(stretch.samples) // HOP_SAMPLES for stretch in stretches]
        samples = device.staged([stretch.samples for stretch in stretches], _HOP_MULTIPLE * HOP_SAMPLES)
        sample_counts = device.staged_numbers([len(stretch.samples) for stretch in stretches])
        size, mel = samples.shape[1] // HOP_SAMPLES, None
        if any(stretch.shorten_pauses for stretch in stretches):
            mel = device.run(lambda: device.fetch(self._log_mel(device.put(samples), device.put(sample_counts))))
        hops, places, gains, sources = [], [], [], []
        for row, (stretch, count) in enumerate(zip(stretches, counts, strict=True)):
            own_mel = mel.numpy()[row, :count] if mel is not None and stretch.shorten_pauses else None
            hops.append(hops_to_take(stretch, count, own_mel))
            places.append(hops[-1] + stretch.pad[0] * HOPS_PER_FRAME)
            rise = np.minimum(np.arange(count, dtype=np.float32) / FADE_HOPS, 1)
            gains.append(rise ** bool(stretch.pad[0]) * rise[::-1] ** bool(stretch.pad[1]))
            lead, tail = background_ranks(count, stretch.pad)
            sources.append(np.concatenate([size + lead, np.arange(count), size + tail]))
        plan = Plan(
            samples,
            sample_counts,
            device.staged(gains, size),
            device.staged(sources, _HOP_MULTIPLE),
            device.staged([row.astype(np.int64) for row in places], _HOP_MULTIPLE),
            device.staged([(row % 1).astype(np.float32) for row in places], _HOP_MULTIPLE),
            device.staged_numbers([len(row) - 1 for row in sources]),
            device.staged_numbers([len(row) for row in hops]),
        )
        return plan, hops

    def compute(self, plan: Plan) -> Tensor:
        """[rows, hops, bands], zero past each row's end, from a plan that is on the device."""
        padded, share = _padded(self._log_mel(plan.samples, plan.sample_counts), plan), plan.share[..., None]
        after = torch.minimum(plan.before + 1, plan.last[:, None])
        paced = _at(padded, plan.before) * (1 - share) + _at(padded, after) * share
        is_real, size = within(plan.lengths, paced.shape[1])[..., None], plan.lengths[:, None, None]
        centred = (paced - (paced * is_real).sum(1, keepdim=True) / size) * is_real
        return centred / ((centred.square().sum(1, keepdim=True) / (size - 1)).sqrt() + MIN_DEVIATION)

    def _log_mel(self, samples: Tensor, counts: Tensor) -> Tensor:
        samples = samples / samples.abs().amax(1, keepdim=True) * PEAK
        emphasised = samples - PREEMPHASIS * functional.pad(samples[:, :-1], (1, 0))
        emphasised *= within(counts, samples.shape[1])
        frames = functional.pad(emphasised, (FFT_SAMPLES // 2,) * 2).unfold(1, FFT_SAMPLES, HOP_SAMPLES)[:, :-1]
        power = torch.view_as_real(torch.fft.rfft(frames * self._taper)).square().sum(-1)
        return (power @ self._filters.T + POWER_FLOOR).log()


def _padded(mel: Tensor, plan: Plan) -> Tensor:
    counts, size = plan.sample_counts // HOP_SAMPLES, mel.shape[1]
    quietest = _at(mel, mel.mean(2).masked_fill(~within(counts, size), torch.inf).argsort(dim=1, stable=True))
    quiet_counts = (counts // QUIET_SHARE).clamp(min=1)
    background = (quietest * within(quiet_counts, size)[..., None]).sum(1, keepdim=True) / quiet_counts[:, None, None]
    faded = background + (mel - background) * plan.gains[..., None]
    return _at(torch.cat([faded, quietest], 1), plan.sources)


def _at(values: Tensor, places: Tensor) -> Tensor:
    return values[torch.arange(len(values), device=values.device)[:, None], places]
