"""Measure the speed that this CPU's 8-bit matmul kernel would allow if nothing else took any time.

python benchmarks/ceiling.py
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from parakeet_cli.models.interface import Runtime
from parakeet_cli.models.onnx.graphs.graph import Graph
from parakeet_cli.models.onnx.quantise import exact_ranges
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.system.parallel import usable_cores

GOP_PER_AUDIO_SECOND = 14.5  # the matmuls in the 0.6B encoder
ROWS, INPUTS, OUTPUTS, CALLS = 180, 1024, 4096, 100  # a feed-forward matmul of the longest window


def kernel_gops() -> float:
    """Return the rate of all usable cores at once, with the weights in their caches. It is the best of five."""
    random, cores = np.random.default_rng(0), usable_cores()
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "weights").open("wb") as data:
            graph = Graph(data, exact_ranges()[0])
            weight = random.standard_normal((OUTPUTS, INPUTS), np.float32)
            graph.save(Path(folder, "graph"), {"y": graph.linear(graph.input("x", [ROWS, INPUTS]), weight)})
        session = OnnxSession(Path(folder, "graph"), Runtime())
    x = random.standard_normal((ROWS, INPUTS), np.float32)

    def work(_: int) -> None:
        for _ in range(CALLS):
            session.run(["y"], {"x": x})

    def seconds() -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(work, range(cores)))
        return time.perf_counter() - began

    return 2 * ROWS * INPUTS * OUTPUTS * CALLS * cores / min(seconds() for _ in range(5)) / 1e9


if __name__ == "__main__":
    rate = kernel_gops()
    print(f"{rate:.0f} GOP/s on {usable_cores()} cores: at most {rate / GOP_PER_AUDIO_SECOND:.1f}x real time")
