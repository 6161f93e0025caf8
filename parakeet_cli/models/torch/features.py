"""What `stretch.features_of` does, for a whole batch on the device. Only the plan of each row is made on the host."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from parakeet_cli.models.features import FFT_SAMPLES, MIN_DEVIATION, POWER_FLOOR, PREEMPHASIS, TAPER, mel_filters
from parakeet_cli.models.stretch import FADE_HOPS, PEAK, QUIET_SHARE, Hops, Stretch, background_ranks, hops_to_take
from parakeet_cli.units import HOP_SAMPLES, HOPS_PER_FRAME

_HOP_MULTIPLE = 8 * HOPS_PER_FRAME  # few shapes, since the convolution library plans each one anew


def stacked(rows: Sequence[NDArray[Any]], device: torch.device, multiple: int = 1) -> Tensor:
    """Rows of any length, padded with zeros."""
    length = -(-max(map(len, rows)) // multiple) * multiple
    batch = np.zeros((len(rows), length, *rows[0].shape[1:]), rows[0].dtype)
    for index, row in enumerate(rows):
        batch[index, : len(row)] = row
    return torch.from_numpy(batch).to(device)


def within(lengths: Tensor, size: int) -> Tensor:
    """[rows, size]: true where a row is not padding."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def features_of_all(stretches: Sequence[Stretch], bands: int, device: torch.device) -> tuple[Tensor, list[Hops]]:
    """[rows, hops, bands], zero past each row's end, and each row's hops."""
    mel, counts = _log_mel(stretches, bands, device), [len(s.samples) // HOP_SAMPLES for s in stretches]
    on_host = mel.cpu().numpy() if any(stretch.shorten_pauses for stretch in stretches) else np.zeros(0, np.float32)
    hops = [
        hops_to_take(stretch, count, on_host[row, :count] if stretch.shorten_pauses else None)
        for row, (stretch, count) in enumerate(zip(stretches, counts, strict=True))
    ]
    padded = _padded(mel, stretches, counts)
    places = [row + stretch.pad[0] * HOPS_PER_FRAME for row, stretch in zip(hops, stretches, strict=True)]
    before = stacked([row.astype(np.int64) for row in places], device, _HOP_MULTIPLE)
    share = stacked([(row % 1).astype(np.float32) for row in places], device, _HOP_MULTIPLE)[..., None]
    last = torch.tensor([n + sum(s.pad) * HOPS_PER_FRAME - 1 for s, n in zip(stretches, counts, strict=True)])
    after = torch.minimum(before + 1, last.to(device)[:, None])
    paced = _at(padded, before) * (1 - share) + _at(padded, after) * share

    lengths = torch.tensor([len(row) for row in hops], device=device)
    is_real, size = within(lengths, paced.shape[1])[..., None], lengths[:, None, None]
    centred = (paced - (paced * is_real).sum(1, keepdim=True) / size) * is_real
    return centred / ((centred.square().sum(1, keepdim=True) / (size - 1)).sqrt() + MIN_DEVIATION), hops


def _log_mel(stretches: Sequence[Stretch], bands: int, device: torch.device) -> Tensor:
    samples = stacked([stretch.samples for stretch in stretches], device)
    samples = samples / samples.abs().amax(1, keepdim=True) * PEAK
    emphasised = samples - PREEMPHASIS * functional.pad(samples[:, :-1], (1, 0))
    emphasised *= within(torch.tensor([len(s.samples) for s in stretches], device=device), samples.shape[1])
    frames = functional.pad(emphasised, (FFT_SAMPLES // 2,) * 2).unfold(1, FFT_SAMPLES, HOP_SAMPLES)
    power = torch.view_as_real(torch.fft.rfft(frames * torch.from_numpy(TAPER).to(device))).square().sum(-1)
    return (power @ torch.from_numpy(mel_filters(bands)).to(device).T + POWER_FLOOR).log()


def _padded(mel: Tensor, stretches: Sequence[Stretch], counts: list[int]) -> Tensor:
    device, size = mel.device, mel.shape[1]
    lengths = torch.tensor(counts, device=device)
    quietest = _at(mel, mel.mean(2).masked_fill(~within(lengths, size), torch.inf).argsort(dim=1, stable=True))
    quiet_counts = (lengths // QUIET_SHARE).clamp(min=1)
    background = (quietest * within(quiet_counts, size)[..., None]).sum(1, keepdim=True) / quiet_counts[:, None, None]
    gains, sources = [], []
    for stretch, count in zip(stretches, counts, strict=True):
        rise = np.minimum(np.arange(count, dtype=np.float32) / FADE_HOPS, 1)
        gains.append(rise ** bool(stretch.pad[0]) * rise[::-1] ** bool(stretch.pad[1]))
        lead, tail = background_ranks(count, stretch.pad)
        sources.append(np.concatenate([size + lead, np.arange(count), size + tail]))
    faded = background + (mel - background) * stacked(gains, device, size)[..., None]
    return _at(torch.cat([faded, quietest], 1), stacked(sources, device))


def _at(values: Tensor, places: Tensor) -> Tensor:
    return values[torch.arange(len(values), device=values.device)[:, None], places]
