"""Reading a model in the transformers layout, and the weights that both back ends derive from it."""

import json
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from parakeet_cli.units import MAX_WINDOW_FRAMES, Floats

EPSILON = 1e-5  # torch's default, for both kinds of norm


class Checkpoint:
    """A model's config, and the tensors below a prefix. Each tensor is read when it is asked for."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self.config: dict[str, Any] = json.loads(files["config.json"].read_bytes())
        self._prefix = ""
        self._files: dict[str, Path] = {}
        for path in (path for name, path in files.items() if name.endswith(".safetensors")):
            with safe_open(path, "np") as file:
                self._files |= dict.fromkeys(file.keys(), path)

    def below(self, name: str) -> "Checkpoint":
        part = copy(self)
        part._prefix = f"{self._prefix}{name}."
        return part

    def __getitem__(self, name: str) -> Floats:
        # Opened each time, so that the pages already read do not stay in this process.
        with safe_open(self._files[self._prefix + name], "np") as file:
            return np.asarray(file.get_tensor(self._prefix + name), np.float32)

    def get(self, name: str) -> Floats | None:
        return self[name] if self._prefix + name in self._files else None

    def layer(self, name: str) -> tuple[Floats, Floats]:
        """Return a layer's weight and its bias, which is zero if it has none."""
        weight = self[f"{name}.weight"]
        bias = self.get(f"{name}.bias")
        return weight, np.zeros(len(weight), np.float32) if bias is None else bias


def sinusoids(width: int) -> Floats:
    """Return the relative position encodings [2 x MAX_WINDOW_FRAMES, width], for descending distances."""
    distances = np.arange(MAX_WINDOW_FRAMES - 1, -MAX_WINDOW_FRAMES - 1, -1)
    angles = distances[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(-1, width).astype(np.float32)


def depthwise_with_norm(w: Checkpoint) -> tuple[Floats, Floats]:
    """Return a conformer layer's depthwise kernel and bias, with the batch norm folded in."""
    kernel, bias = w.layer("depthwise_conv")
    gain = w["norm.weight"] / np.sqrt(w["norm.running_var"] + EPSILON)
    return np.asarray(kernel * gain[:, None, None], np.float32), (bias - w["norm.running_mean"]) * gain + w["norm.bias"]
