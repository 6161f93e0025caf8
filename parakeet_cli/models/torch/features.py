"""`features.features_of` for a whole batch on the device. Only the plan is made on the host."""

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
    EncoderInput,
    Hops,
    background_ranks,
    hops_to_take,
    mel_filters,
)
from parakeet_cli.models.torch.device import Device, within
from parakeet_cli.units import HOP_SAMPLES, HOPS_PER_FRAME

_HOP_MULTIPLE = 16 * HOPS_PER_FRAME  # few shapes, since the libraries plan each one anew


class Plan(NamedTuple):
    """The inputs of `Features.compute`. Each tensor has a row for each encoder input."""

    samples: Tensor
    sample_counts: Tensor
    gains: Tensor  # the gain of each hop, which fades it into the background
    sources: Tensor  # where each padded hop comes from: one of the hops, or of the quietest that follow them
    before: Tensor  # for each hop at the new speed, the old hop before it
    share: Tensor  # how far it lies on the way to the next old hop
    last: Tensor
    lengths: Tensor


class Features:
    def __init__(self, device: Device, bands: int) -> None:
        self._device = device
        self._taper, self._filters = (torch.from_numpy(a).to(device.where) for a in (TAPER, mel_filters(bands)))

    def plan(self, inputs: Sequence[EncoderInput]) -> tuple[Plan, list[Hops]]:
        """Return the plan, and where each row's hops lie. This may run on any thread."""
        device = self._device
        counts = [len(audio.samples) // HOP_SAMPLES for audio in inputs]
        samples = device.staged([audio.samples for audio in inputs], _HOP_MULTIPLE * HOP_SAMPLES)
        sample_counts = device.staged_numbers([len(audio.samples) for audio in inputs])
        size = samples.shape[1] // HOP_SAMPLES
        hops, places, gains, sources = [], [], [], []
        for audio, count in zip(inputs, counts, strict=True):
            hops.append(hops_to_take(audio, count))
            places.append(hops[-1] + audio.pad[0] * HOPS_PER_FRAME)
            rise = np.minimum(np.arange(count, dtype=np.float32) / FADE_HOPS, 1)
            gains.append(rise ** bool(audio.pad[0]) * rise[::-1] ** bool(audio.pad[1]))
            lead, tail = background_ranks(count, audio.pad)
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
        """Return features [rows, hops, bands], which are zero past each row's end. The plan must be on the device."""
        padded = _padded(self._log_mel(plan.samples, plan.sample_counts), plan)
        share = plan.share[..., None]
        after = torch.minimum(plan.before + 1, plan.last[:, None])
        paced = _at(padded, plan.before) * (1 - share) + _at(padded, after) * share
        is_real = within(plan.lengths, paced.shape[1])[..., None]
        size = plan.lengths[:, None, None]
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
    counts = plan.sample_counts // HOP_SAMPLES
    size = mel.shape[1]
    quietest = _at(mel, mel.mean(2).masked_fill(~within(counts, size), torch.inf).argsort(dim=1, stable=True))
    quiet_counts = (counts // QUIET_SHARE).clamp(min=1)
    background = (quietest * within(quiet_counts, size)[..., None]).sum(1, keepdim=True) / quiet_counts[:, None, None]
    faded = background + (mel - background) * plan.gains[..., None]
    return _at(torch.cat([faded, quietest], 1), plan.sources)


def _at(values: Tensor, places: Tensor) -> Tensor:
    return values[torch.arange(len(values), device=values.device)[:, None], places]
