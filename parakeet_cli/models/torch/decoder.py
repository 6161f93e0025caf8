"""The predictor and the joint, for any number of rows. They are small, and stay in fp32."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parakeet_cli.models.checkpoint import Checkpoint
from parakeet_cli.models.interface import Arrays
from parakeet_cli.units import Floats


class Decoder:
    """A memory is [rows, 2 x layers, width]: each layer's hidden state, then its cell."""

    def __init__(self, model: Checkpoint, device: torch.device) -> None:
        def tensors(*arrays: Floats) -> list[Tensor]:
            return [torch.from_numpy(array).to(device) for array in arrays]

        w, layers = model.below("decoder"), range(model.config["num_decoder_layers"])
        self.blank = int(model.config["blank_token_id"])
        self.durations: tuple[int, ...] = tuple(model.config.get("durations", ()))
        self.no_memory = np.zeros((2 * len(layers), model.config["decoder_hidden_size"]), np.float32)
        (self._embedding,) = tensors(w["embedding.weight"])
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        self._layers = [tensors(*(w[f"lstm.{name}_l{layer}"] for name in names)) for layer in layers]
        self._projector, self._head = tensors(*w.layer("decoder_projector")), tensors(*model.layer("joint.head"))

    def predict(self, tokens: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        x, updated = self._embedding[tokens], []
        for index, weights in enumerate(self._layers):
            x, cell = torch.lstm_cell(x, (memory[:, 2 * index], memory[:, 2 * index + 1]), *weights)
            updated += [x, cell]
        return functional.linear(x, *self._projector), torch.stack(updated, dim=1)

    def joint(self, frames: Tensor, predictions: Tensor) -> Tensor:
        return functional.linear((frames + predictions).relu(), *self._head)


class HostTransducer:
    """One step at a time on the CPU, for searches that no batch can share."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder, self.blank, self.durations = decoder, decoder.blank, decoder.durations

    def predict(self, token: int, memory: Arrays | None) -> Arrays:
        before = torch.from_numpy(memory[0] if memory else self._decoder.no_memory)
        return tuple(rows[0].numpy() for rows in self._decoder.predict(torch.tensor([token]), before[None]))

    def joint(self, frame: Floats, prediction: Arrays) -> tuple[Floats, Arrays]:
        return self._decoder.joint(torch.from_numpy(frame), torch.from_numpy(prediction[0])).numpy(), prediction[1:]
