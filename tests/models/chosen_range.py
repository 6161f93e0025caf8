"""Check that the probes choose the widest range of 8-bit weights that this CPU multiplies exactly.

`.ci/arm` runs this by itself on emulated CPUs, where pytest would be slow.
"""

import sys

import numpy as np

from parakeet_cli.models.onnx.quantise import WeightRange, exact_ranges, is_exact, quantise
from scripts.make_probes import probe_graph

WEIGHTS = np.random.default_rng(0).uniform(-1, 1, (1024, 256)).astype(np.float32)


def really_exact_ranges():
    return tuple(limit for limit in WeightRange if is_exact(probe_graph(quantise(WEIGHTS, limit)[0])))


if __name__ == "__main__":
    assert exact_ranges() == really_exact_ranges(), (exact_ranges(), really_exact_ranges())
    sys.stdout.write(f"the {exact_ranges()[0]} range is chosen, and is the widest exact one\n")
