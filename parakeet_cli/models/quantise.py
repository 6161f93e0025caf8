"""Signed 8-bit weights, in the widest range whose products this CPU computes exactly.

x86 without VNNI adds neighbouring products of an unsigned activation and a signed weight in
16 bits. 255 x (a + b) must stay within 32767, or the sum saturates and the text is garbage.
"""

from enum import StrEnum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.models.interface import Runtime
from parakeet_cli.models.runtime import OnnxSession
from parakeet_cli.units import Floats

# y = com.microsoft.DynamicQuantizeMatMul(x, w, s), serialised: this runs at every start, and onnx is slow to import.
_PROBE = bytes.fromhex(
    "08093a510a320a01780a01770a0173120179221544796e616d69635175616e74697a654d61744d756c3a0d636f6d2e6d6963726f"
    "736f6674120570726f62655a090a017812040a02080162090a017912040a02080142040a00101142110a0d636f6d2e6d6963726f"
    "736f66741001"
)


class WeightRange(StrEnum):
    FULL = "full"  # any weight within 127
    PAIRED = "paired"  # also the sum of rows 2k and 2k + 1 within 128
    HALF = "half"  # any weight within 63: safe whichever rows a kernel pairs


def quantise(weights: Floats, limit: WeightRange) -> tuple[NDArray[np.int8], Floats]:
    """Weights [inputs, outputs] as integers, with one scale for each output."""
    peak = np.abs(weights).max(axis=0)
    if limit is WeightRange.PAIRED:
        pairs = weights[:-1:2] + weights[1::2]  # held to 127, since rounding both can add 1
        peak = np.maximum(peak, np.abs(pairs).max(axis=0))
    scale = np.maximum(peak, np.float32(1e-12)) / np.float32(63 if limit is WeightRange.HALF else 127)
    return np.rint(weights / scale).astype(np.int8), scale


def within_range(integers: NDArray[np.int8], limit: WeightRange) -> NDArray[np.int8]:
    """For rows that have new neighbours. The few pairs that now pass the limit share the excess."""
    if limit is not WeightRange.PAIRED:
        return integers
    wide = integers.astype(np.int16)
    sums = wide[:-1:2] + wide[1::2]
    excess = sums - sums.clip(-128, 128)
    wide[:-1:2] -= excess // 2
    wide[1::2] -= excess - excess // 2
    return wide.astype(np.int8)


def is_exact(weights: NDArray[np.int8]) -> bool:
    """Whether ONNX Runtime multiplies these weights by the largest activations without error."""
    expected = 255 * weights.sum(axis=0, dtype=np.int64)
    for prepack in (True, False):  # packed weights have a kernel of their own, and so has a single row
        session = OnnxSession(probe_graph(weights), Runtime(prepack=prepack))
        for rows in (1, 8):
            (product,) = session.run(["y"], {"x": np.full((rows, len(weights)), 255, np.float32)})
            if not np.allclose(product, expected, rtol=1e-6, atol=0.5):
                return False
    return True


def probe_graph(weights: NDArray[np.int8]) -> bytes:
    """y = x times the weights, which are constants as in the model. Protobuf merges what is appended to a message."""

    def number(value: int) -> bytes:
        return bytes([value & 127 | 128]) + number(value >> 7) if value > 127 else bytes([value])

    def field(tag: int, data: bytes) -> bytes:
        return number(tag << 3 | 2) + number(len(data)) + data

    def constant(name: bytes, kind: int, array: NDArray[Any]) -> bytes:
        shape = b"".join(b"\x08" + number(size) for size in array.shape)
        return field(7, field(5, shape + b"\x10" + number(kind) + field(8, name) + field(9, array.tobytes())))

    return _PROBE + constant(b"w", 3, weights) + constant(b"s", 1, np.ones(weights.shape[1], np.float32))


@cache
def exact_ranges() -> tuple[WeightRange, ...]:
    """The ranges that are safe on this CPU, widest first."""
    signs = np.array([[1, 1, 1, 1], [1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0]], np.float32)
    worst = np.tile(np.concatenate([signs, -signs]).T, (16, 4))
    wider = (WeightRange.FULL, WeightRange.PAIRED)
    return (*(limit for limit in wider if is_exact(quantise(worst, limit)[0])), WeightRange.HALF)
