"""The speaker model over a padded batch.

Its weights are taken from the quantised graph, so nothing more is downloaded.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parakeet_cli.errors import ModelError
from parakeet_cli.models.features import FFT_SAMPLES, HANN_SAMPLES, PREEMPHASIS
from parakeet_cli.models.speaker_model import PEAK, TAPER, kaldi_filters, long_enough
from parakeet_cli.models.torch.device import Device, with_spare_rows, within
from parakeet_cli.units import HOP_SAMPLES, Floats

_SAMPLE_MULTIPLE = 64 * HOP_SAMPLES  # few shapes
_VARIANCE_FLOOR = 1e-7  # as in the graph


class Layer(NamedTuple):
    """A convolution of one earlier output, or without a weight the sum of two. Output 0 is the features."""

    inputs: tuple[int, ...]
    limits: tuple[float, float]  # of the quantised output, which stand for its ReLU too
    weight: Floats | None = None
    bias: Floats | None = None
    stride: int = 1


class TorchSpeakerModel:
    """A ResNet, the mean and deviation over time, and a projection."""

    is_batched = True

    def __init__(self, device: Device, layers: Sequence[Layer], projection: tuple[Floats, Floats]) -> None:
        self._device, self._layers = device, layers
        self._last_use = {source: index for index, layer in enumerate(layers, 1) for source in layer.inputs}
        self._weights = [[device.weight(a) for a in (layer.weight, layer.bias) if a is not None] for layer in layers]
        exact = [torch.from_numpy(array).to(device.where) for array in (TAPER, kaldi_filters(), *projection)]
        self._taper, self._filters, *self._projection = exact

    def embed(self, pieces: Sequence[Floats]) -> list[Floats]:
        device = self._device
        rows = with_spare_rows(list(map(long_enough, pieces)))
        samples = device.staged(rows, _SAMPLE_MULTIPLE)
        lengths = device.staged_numbers([(len(row) - HANN_SAMPLES) // HOP_SAMPLES + 1 for row in rows])
        embeddings = device.run(lambda: device.fetch(self._run(device.put(samples), device.put(lengths))))
        return list(embeddings.numpy()[: len(pieces)].copy())

    def _run(self, samples: Tensor, lengths: Tensor) -> Tensor:
        outputs = {0: (self._fbank(samples, lengths).transpose(1, 2)[:, None].to(self._device.dtype), lengths)}
        for index, (layer, weights) in enumerate(zip(self._layers, self._weights, strict=True), 1):
            x, lengths = outputs[layer.inputs[0]]
            if weights:
                x = functional.conv2d(x, weights[0], weights[1], layer.stride, weights[0].shape[-1] // 2)
                lengths = (lengths + layer.stride - 1) // layer.stride
            else:
                x = x + outputs[layer.inputs[1]][0]
            is_real = within(lengths, x.shape[-1])[:, None, None]
            outputs = {source: kept for source, kept in outputs.items() if self._last_use[source] > index}
            outputs[index] = x.clamp_(*layer.limits).mul_(is_real), lengths
        x, count = x.float(), lengths[:, None, None, None]
        mean = x.sum(-1, keepdim=True) / count
        variance = ((x - mean) * is_real).square().sum(-1, keepdim=True) / (count - 1)
        pooled = torch.cat([mean.flatten(1), (variance + _VARIANCE_FLOOR).sqrt().flatten(1)], dim=1)
        return functional.normalize(functional.linear(pooled, *self._projection))

    def _fbank(self, samples: Tensor, lengths: Tensor) -> Tensor:
        """Compute `speaker_model.fbank` for each row, with zeros past its end."""
        frames = (samples / (samples.abs().amax(1, keepdim=True) + 1e-12) * PEAK).unfold(1, HANN_SAMPLES, HOP_SAMPLES)
        frames = frames - frames.mean(2, keepdim=True)
        frames = frames - PREEMPHASIS * torch.cat([frames[..., :1], frames[..., :-1]], dim=2)
        power = torch.view_as_real(torch.fft.rfft(frames * self._taper, FFT_SAMPLES)).square().sum(-1)
        mel = (power @ self._filters.T).clamp(min=torch.finfo(torch.float32).eps).log()
        is_real = within(lengths, mel.shape[1])[..., None]
        return (mel - (mel * is_real).sum(1, keepdim=True) / lengths[:, None, None]) * is_real


def load_speaker_model(device: Device, path: Path) -> TorchSpeakerModel:
    import onnx

    graph = onnx.load(path).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    layers: list[Layer] = []
    outputs: dict[str, int] = {}
    for node in (node for node in graph.node if node.op_type in ("QLinearConv", "QLinearAdd")):
        scale, zero = (float(constants[name]) for name in node.input[6:8])
        limits = -zero * scale, (255 - zero) * scale
        if node.op_type == "QLinearAdd":
            layers.append(Layer((outputs[node.input[0]], outputs[node.input[3]]), limits))
        else:
            input_scale, weight, weight_scale, bias = (constants[node.input[n]] for n in (1, 3, 4, 8))
            floats = weight * weight_scale[:, None, None, None], (bias * input_scale * weight_scale).astype(np.float32)
            stride = next(attribute.ints[0] for attribute in node.attribute if attribute.name == "strides")
            layers.append(Layer((outputs.get(node.input[0], 0),), limits, *floats, stride))
        outputs[node.output[0]] = len(layers)
    product = next(node for node in graph.node if node.op_type == "Gemm")
    centring = next(node for node in graph.node if product.output[0] in node.input)
    weight, bias, centre = (constants[name] for name in (*product.input[1:], centring.input[1]))
    try:
        return device.run(lambda: TorchSpeakerModel(device, layers, (weight.copy(), bias - centre)))
    except MemoryError:
        raise ModelError("the speaker model does not fit the GPU's free memory; close other programs") from None
