"""The FastConformer over a padded batch. Masks make each row's frames what they would be alone."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.checkpoint import Checkpoint, depthwise_with_norm, sinusoids
from parakeet_cli.models.interface import Cancel, Encoded, EncodeRequest
from parakeet_cli.models.torch.device import Device, with_spare_rows, within
from parakeet_cli.models.torch.features import Features, Plan
from parakeet_cli.units import HOPS_PER_FRAME, MAX_WINDOW_FRAMES, Floats

Weights = tuple[Tensor, Tensor]  # a weight and its bias
_NORMS = ("feed_forward1", "self_att", "conv", "feed_forward2", "out")
_MATMULS = [f"feed_forward{block}.linear{half}" for block in "12" for half in "12"]
_MATMULS += ["self_attn.o_proj", "conv.pointwise_conv1", "conv.pointwise_conv2"]


class Encoder:
    """The FastConformer.

    In fp16 the activations fit but their squares do not, so it relies on torch's fp32 layer norm.
    """

    def __init__(self, model: Checkpoint, device: Device, vectors: LanguageVectors | None) -> None:
        config = model.config["encoder_config"]
        weights = model.below("encoder")
        self._device, self._vectors = device, vectors
        self.bands: int = config["num_mel_bins"]
        self._features = Features(device, self.bands)
        self._width = config["hidden_size"]
        self._heads = config["num_attention_heads"]
        self._gain = self._width**0.5 if config.get("scale_input", True) else 1.0
        self._convolutions = [self._layer(*weights.layer(f"subsampling.layers.{n}")) for n in (0, 2, 3, 5, 6)]
        self._first = self._layer(*weights.layer("subsampling.linear"))
        self._last = self._layer(*model.layer("encoder_projector"))
        table = torch.from_numpy(sinusoids(self._width)).to(device.where)
        self._blocks = [self._block(weights.below(f"layers.{n}"), table) for n in range(config["num_hidden_layers"])]

    def encode_all(self, requests: Sequence[EncodeRequest]) -> list[Encoded]:
        """Encode a batch. It is planned on the caller's thread, while the device may be running another."""
        device = self._device
        rows = with_spare_rows(requests)
        plan, hops = self._features.plan([request.audio for request in rows])
        steering = self._staged_steering([request.steering for request in rows])

        def run() -> tuple[Tensor, Tensor, Tensor | None]:
            on_device = Plan(*map(device.put, plan))
            return self._run(self._features.compute(on_device), on_device.lengths, steering)

        kept, frames, hidden = device.run(run)
        answers = []
        for row in range(len(requests)):
            own = row, slice(-(-len(hops[row]) // HOPS_PER_FRAME))
            answers.append(
                Encoded(frames.numpy()[own], hops[row], None if hidden is None else hidden.numpy()[own], kept[own])
            )
        return answers

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, Floats | None]:
        device = self._device
        pushes = self._staged_steering([steering])
        staged = device.staged([features]), device.staged_numbers([len(features)])
        _, frames, hidden = device.run(lambda: self._run(device.put(staged[0]), device.put(staged[1]), pushes))
        return frames.numpy()[0], None if hidden is None else hidden.numpy()[0]

    def _staged_steering(self, rows: list[Floats | None]) -> Tensor | None:
        if not self._vectors or all(row is None for row in rows):
            return None
        return self._device.staged([np.zeros_like(self._vectors.steering[0]) if row is None else row for row in rows])

    def _run(self, features: Tensor, lengths: Tensor, steering: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the frames on the device, and the frames and the middle layer on their way to the host."""
        device, pushes, hidden = self._device, {}, None
        x, is_real = self._subsample(features.to(device.dtype), lengths)
        if self._vectors and steering is not None:
            by_layer = device.put(steering).to(device.dtype).transpose(0, 1)[:, :, None]
            pushes = dict(zip(self._vectors.steered_layers, by_layer, strict=True))
        for index, w in enumerate(self._blocks):
            x = x.add(_feed_forward(w, "feed_forward1", x), alpha=0.5)
            x = x + self._attention(w, _norm(w, "self_att", x), is_real)
            x = x + _convolution(w, _norm(w, "conv", x), is_real)
            x = _norm(w, "out", x.add(_feed_forward(w, "feed_forward2", x), alpha=0.5))
            x = x + pushes[index] if index in pushes else x
            hidden = x if self._vectors and index == self._vectors.language_layer else hidden
        frames = functional.linear(x, *self._last).float()
        return frames, device.fetch(frames), None if hidden is None else device.fetch(hidden.float())

    def _subsample(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x = features[:, None]
        for weight, bias in self._convolutions:
            size = weight.shape[-1]
            groups = x.shape[1] // weight.shape[1]
            x = functional.conv2d(x, weight, bias, 2 if size > 1 else 1, size // 2, groups=groups)
            lengths = (lengths + 1) // 2 if size > 1 else lengths
            is_real = within(lengths, x.shape[2])
            if groups == 1:  # the end of a stage
                x = x.relu_().masked_fill_(~is_real[:, None, :, None], 0)
        return functional.linear(x.transpose(1, 2).flatten(2), *self._first) * self._gain, is_real

    def _attention(self, w: dict[str, Weights], x: Tensor, is_real: Tensor) -> Tensor:
        """Run relative-position attention, as plain attention with the position term as its mask."""
        rows, time, _ = x.shape
        query, key, value = functional.linear(x, *w["qkv"]).view(rows, time, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        keys, bias = w["positions"]
        by_distance = (query + bias) @ keys[:, :, MAX_WINDOW_FRAMES - time : MAX_WINDOW_FRAMES + time]
        # Each row has 2 x time distances. Reading on in rows one shorter moves row i left by i.
        skewed = by_distance.flatten(2)[:, :, time - 1 : -1].unflatten(2, (time, 2 * time - 1))[..., :time]
        mask = skewed.masked_fill(~is_real[:, None, None], -torch.inf)
        mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        return functional.linear(mixed.transpose(1, 2).flatten(2), *w["self_attn.o_proj"])

    def _block(self, w: Checkpoint, table: Tensor) -> dict[str, Weights]:
        block = {name: self._layer(*w.layer(f"norm_{name}")) for name in _NORMS}
        for name in _MATMULS:
            weight, bias = w.layer(name)
            block[name] = self._layer(weight.reshape(len(weight), -1), bias)
        block["depthwise"] = self._layer(*depthwise_with_norm(w.below("conv")))
        weights, biases = zip(*(w.layer(f"self_attn.{name}_proj") for name in "qkv"), strict=True)
        content = w["self_attn.bias_u"]
        position = w["self_attn.bias_v"]
        block["qkv"] = self._layer(np.concatenate(weights), np.concatenate([biases[0] + content.ravel(), *biases[1:]]))
        projected = table @ torch.from_numpy(w["self_attn.relative_k_proj.weight"]).to(table.device).T
        keys = projected.view(len(table), self._heads, -1).permute(1, 2, 0) * content.shape[1] ** -0.5
        block["positions"] = (
            keys.to(self._device.dtype).contiguous(),
            self._device.weight((position - content)[:, None]),
        )
        return block

    def _layer(self, weight: Floats, bias: Floats) -> Weights:
        return self._device.weight(weight), self._device.weight(bias)


def _norm(w: dict[str, Weights], name: str, x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], *w[name])


def _feed_forward(w: dict[str, Weights], name: str, x: Tensor) -> Tensor:
    hidden = functional.silu(functional.linear(_norm(w, name, x), *w[f"{name}.linear1"]), inplace=True)
    return functional.linear(hidden, *w[f"{name}.linear2"])


def _convolution(w: dict[str, Weights], x: Tensor, is_real: Tensor) -> Tensor:
    gated = functional.glu(functional.linear(x, *w["conv.pointwise_conv1"])).masked_fill_(~is_real[..., None], 0)
    kernel, bias = w["depthwise"]
    mixed = functional.conv1d(gated.transpose(1, 2), kernel, bias, padding=kernel.shape[-1] // 2, groups=len(bias))
    return functional.linear(functional.silu(mixed).transpose(1, 2), *w["conv.pointwise_conv2"])
