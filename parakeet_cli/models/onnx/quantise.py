"""Quantising weights to signed 8 bits, in the widest range that this CPU multiplies exactly.

x86 without VNNI adds neighbouring products of an unsigned activation and a signed weight in 16 bits. 255 x (a + b) must
stay within 32767, or the sum saturates and the text is garbage.
"""

import json
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.models.calibration import DATA
from parakeet_cli.models.interface import Runtime
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.units import Floats


class WeightRange(StrEnum):
    FULL = "full"  # any weight within 127
    PAIRED = "paired"  # also the sum of rows 2k and 2k + 1 within 128
    HALF = "half"  # any weight within 63: safe whichever rows a kernel pairs


def quantise(weights: Floats, limit: WeightRange) -> tuple[NDArray[np.int8], Floats]:
    """Return weights [inputs, outputs] as integers, with one scale for each output."""
    peak = np.abs(weights).max(axis=0)
    if limit is WeightRange.PAIRED:
        pairs = weights[:-1:2] + weights[1::2]  # held to 127, since rounding both can add 1
        peak = np.maximum(peak, np.abs(pairs).max(axis=0))
    scale = np.maximum(peak, np.float32(1e-12)) / np.float32(63 if limit is WeightRange.HALF else 127)
    return np.rint(weights / scale).astype(np.int8), scale


def within_range(integers: NDArray[np.int8], limit: WeightRange) -> NDArray[np.int8]:
    """Restore the paired range after rows have been removed. A new pair that exceeds the limit shares the excess."""
    if limit is not WeightRange.PAIRED:
        return integers
    wide = integers.astype(np.int16)
    sums = wide[:-1:2] + wide[1::2]
    excess = sums - sums.clip(-128, 128)
    wide[:-1:2] -= excess // 2
    wide[1::2] -= excess - excess // 2
    return wide.astype(np.int8)


def is_exact(probe: Path | bytes) -> bool:
    """Return True if ONNX Runtime multiplies a probe's weights by the largest activations without error."""
    for prepack in (True, False):  # packed weights have a kernel of their own, and so has a single row
        session = OnnxSession(probe, Runtime(prepack=prepack))
        expected = json.loads(session.metadata["expected"])
        for rows in (1, 8):
            (product,) = session.run(["y"], {"x": np.full((rows, session.inputs["x"][1]), 255, np.float32)})
            if not np.allclose(product, expected, rtol=1e-6, atol=0.5):
                return False
    return True


def probe_path(limit: WeightRange) -> Path:
    """Return a probe's file. `scripts/make_probes.py` writes them ahead, since the onnx package is slow to import."""
    return DATA / f"probe-{limit}.onnx"


@cache
def exact_ranges() -> tuple[WeightRange, ...]:
    """Return the ranges that are safe on this CPU, widest first."""
    wider = (WeightRange.FULL, WeightRange.PAIRED)
    return (*(limit for limit in wider if is_exact(probe_path(limit))), WeightRange.HALF)
