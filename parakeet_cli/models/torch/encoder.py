"""The FastConformer over a padded batch. Masks make each row's frames what they would be alone."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.checkpoint import Checkpoint, depthwise_with_norm, sinusoids
from parakeet_cli.models.interface import Cancel
from parakeet_cli.models.requests import Encode, Encoded
from parakeet_cli.models.torch.features import features_of_all, within
from parakeet_cli.units import HOPS_PER_FRAME, MAX_WINDOW_FRAMES, Floats

Layer = tuple[Tensor, Tensor]  # a weight and its bias
_NORMS = ("feed_forward1", "self_att", "conv", "feed_forward2", "out")
_PRODUCTS = [f"feed_forward{block}.linear{half}" for block in "12" for half in "12"]
_PRODUCTS += ["self_attn.o_proj", "conv.pointwise_conv1", "conv.pointwise_conv2"]


class Encoder:
    """In fp16 the activations fit but their squares do not; torch's layer norm sums in fp32."""

    def __init__(
        self, model: Checkpoint, device: torch.device, dtype: torch.dtype, vectors: LanguageVectors | None
    ) -> None:
        config, weights = model.config["encoder_config"], model.below("encoder")
        self.device, self.dtype, self._vectors = device, dtype, vectors
        self.bands: int = config["num_mel_bins"]
        self._width, self._heads = config["hidden_size"], config["num_attention_heads"]
        self._gain = self._width**0.5 if config.get("scale_input", True) else 1.0
        self._convolutions = [self._layer(*weights.layer(f"subsampling.layers.{n}")) for n in (0, 2, 3, 5, 6)]
        self._first = self._layer(*weights.layer("subsampling.linear"))
        self._last = self._layer(*model.layer("encoder_projector"))
        table = torch.from_numpy(sinusoids(self._width)).to(device)
        self._blocks = [self._block(weights.below(f"layers.{n}"), table) for n in range(config["num_hidden_layers"])]

    def encode_all(self, requests: Sequence[Encode]) -> list[Encoded]:
        features, hops = features_of_all([request.stretch for request in requests], self.bands, self.device)
        frames, middle = self._run(features, [len(row) for row in hops], [request.steering for request in requests])
        counts = [-(-len(row) // HOPS_PER_FRAME) for row in hops]
        return [
            Encoded(frames[row, :count], hops[row], None if middle is None else middle[row, :count])
            for row, count in enumerate(counts)
        ]

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, Floats | None]:
        frames, middle = self._run(torch.from_numpy(features).to(self.device)[None], [len(features)], [steering])
        return frames[0], None if middle is None else middle[0]

    def _run(self, features: Tensor, hops: list[int], steering: list[Floats | None]) -> tuple[Floats, Floats | None]:
        x, is_real = self._subsample(features.to(self.dtype), torch.tensor(hops, device=self.device))
        pushes, middle = {}, None
        if self._vectors and any(row is not None for row in steering):
            rows = [np.zeros_like(self._vectors.steering[0]) if row is None else row for row in steering]
            by_layer = torch.from_numpy(np.stack(rows, axis=1)).to(self.device, self.dtype)
            pushes = dict(zip(self._vectors.steered_layers, by_layer[:, :, None], strict=True))
        for index, w in enumerate(self._blocks):
            x = x.add(_feed_forward(w, "feed_forward1", x), alpha=0.5)
            x = x + self._attention(w, _norm(w, "self_att", x), is_real)
            x = x + _convolution(w, _norm(w, "conv", x), is_real)
            x = _norm(w, "out", x.add(_feed_forward(w, "feed_forward2", x), alpha=0.5))
            x = x + pushes[index] if index in pushes else x
            middle = x if self._vectors and index == self._vectors.telling_layer else middle
        frames = functional.linear(x, *self._last)
        return frames.float().cpu().numpy(), None if middle is None else middle.float().cpu().numpy()

    def _subsample(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x = features[:, None]
        for weight, bias in self._convolutions:
            size, groups = weight.shape[-1], x.shape[1] // weight.shape[1]
            x = functional.conv2d(x, weight, bias, 2 if size > 1 else 1, size // 2, groups=groups)
            lengths = (lengths + 1) // 2 if size > 1 else lengths
            is_real = within(lengths, x.shape[2])
            if groups == 1:  # the end of a stage
                x = x.relu_().masked_fill_(~is_real[:, None, :, None], 0)
        return functional.linear(x.transpose(1, 2).flatten(2), *self._first) * self._gain, is_real

    def _attention(self, w: dict[str, Layer], x: Tensor, is_real: Tensor) -> Tensor:
        """Relative-position attention, with the position term as the mask of a plain one."""
        rows, time, _ = x.shape
        query, key, value = functional.linear(x, *w["qkv"]).view(rows, time, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        keys, bias = w["positions"]
        by_distance = (query + bias) @ keys[:, :, MAX_WINDOW_FRAMES - time : MAX_WINDOW_FRAMES + time]
        # Each row has 2 x time distances. Reading on in rows one shorter moves row i left by i.
        skewed = by_distance.flatten(2)[:, :, time - 1 : -1].unflatten(2, (time, 2 * time - 1))[..., :time]
        mask = skewed.masked_fill(~is_real[:, None, None], -torch.inf)
        mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        return functional.linear(mixed.transpose(1, 2).flatten(2), *w["self_attn.o_proj"])

    def _block(self, w: Checkpoint, table: Tensor) -> dict[str, Layer]:
        block = {name: self._layer(*w.layer(f"norm_{name}")) for name in _NORMS}
        for name in _PRODUCTS:
            weight, bias = w.layer(name)
            block[name] = self._layer(weight.reshape(len(weight), -1), bias)
        block["depthwise"] = self._layer(*depthwise_with_norm(w.below("conv")))
        weights, biases = zip(*(w.layer(f"self_attn.{name}_proj") for name in "qkv"), strict=True)
        content, position = w["self_attn.bias_u"], w["self_attn.bias_v"]
        block["qkv"] = self._layer(np.concatenate(weights), np.concatenate([biases[0] + content.ravel(), *biases[1:]]))
        projected = table @ torch.from_numpy(w["self_attn.relative_k_proj.weight"]).to(self.device).T
        keys = projected.view(len(table), self._heads, -1).permute(1, 2, 0) * content.shape[1] ** -0.5
        block["positions"] = keys.to(self.dtype).contiguous(), self._tensor((position - content)[:, None])
        return block

    def _layer(self, weight: Floats, bias: Floats) -> Layer:
        return self._tensor(weight), self._tensor(bias)

    def _tensor(self, array: Floats) -> Tensor:
        return torch.from_numpy(array).to(self.device, self.dtype)


def _norm(w: dict[str, Layer], name: str, x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], *w[name])


def _feed_forward(w: dict[str, Layer], name: str, x: Tensor) -> Tensor:
    hidden = functional.silu(functional.linear(_norm(w, name, x), *w[f"{name}.linear1"]), inplace=True)
    return functional.linear(hidden, *w[f"{name}.linear2"])


def _convolution(w: dict[str, Layer], x: Tensor, is_real: Tensor) -> Tensor:
    gated = functional.glu(functional.linear(x, *w["conv.pointwise_conv1"])).masked_fill_(~is_real[..., None], 0)
    kernel, bias = w["depthwise"]
    mixed = functional.conv1d(gated.transpose(1, 2), kernel, bias, padding=kernel.shape[-1] // 2, groups=len(bias))
    return functional.linear(functional.silu(mixed).transpose(1, 2), *w["conv.pointwise_conv2"])
