"""Running the plain 8-bit encoder on clips, with inner values as extra outputs. The calibration scripts share it."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import Item
from parakeet_cli.models.features import log_mel, normalise
from parakeet_cli.models.interface import Runtime
from parakeet_cli.models.onnx.graphs.editing import EditedGraph
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.models.store.prepare import prepare
from parakeet_cli.system.parallel import usable_cores
from parakeet_cli.units import SAMPLE_RATE, Floats

T = TypeVar("T")
MAX_SECONDS = 14  # of each clip: the longest window


def plain_encoder(checkpoint: Path) -> EditedGraph:
    return EditedGraph(prepare(checkpoint.resolve(), "int8").path / "encoder.onnx")


def summarise_inner_values(
    graph: EditedGraph, values: list[str], items: Sequence[Item], summarise: Callable[[list[Floats]], T]
) -> Iterator[T]:
    """Yield a summary of the named values for each clip. Each value is [time, width]."""

    def run(item: Item) -> T:
        samples = np.concatenate(list(open_recording(item.path, item.selection).mono()))[: MAX_SECONDS * SAMPLE_RATE]
        features = normalise(log_mel(samples / np.abs(samples).max() / 2, session.inputs["features"][0]))
        return summarise([value[0] for value in session.run(values, {"features": features.T.copy()})])

    for value in values:
        graph.add_output(value)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(usable_cores()) as pool:
        graph.save(Path(folder, "encoder.onnx"))
        session = OnnxSession(Path(folder, "encoder.onnx"), Runtime())
        yield from pool.map(run, items)
