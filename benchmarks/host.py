"""Measure how fast one process could feed a GPU, by replaying the networks' answers from memory.

OPENBLAS_NUM_THREADS=1 python benchmarks/host.py RECORDING
"""

import sys
import time
from dataclasses import replace

from parakeet_cli import Model, render
from parakeet_cli.engine.loading import Engine, Setup, load_engine, prepare_model
from parakeet_cli.models.interface import Cancel, DecodeRequest, EncodeRequest
from parakeet_cli.options import ModelChoice


class Replay:
    size = 128

    def __init__(self, engine: Engine) -> None:
        self._backend, self._answers = engine.batcher.runner, {}

    def answer(self, requests: list) -> list:
        return [self._answer(request) for request in requests]

    def _answer(self, request: tuple) -> object:
        if isinstance(request, EncodeRequest):
            key = request.audio.samples[::997].tobytes(), *request.audio[1:], request.steering is None
        elif isinstance(request, DecodeRequest):
            key = request.frames[-1].tobytes(), request.mask is None or request.mask.tobytes()
        else:
            key = request.frame.tobytes()
        if key not in self._answers:
            self._answers[key] = self._backend.answer([request], Cancel())[0]
        return self._answers[key]


def main(recording: str) -> None:
    real = load_engine(prepare_model(ModelChoice()), live=True)
    model = Model(Engine(replace(real.model, batches=Replay(real)), real.name, Setup(workers=2), real.languages))
    for label in ("with the networks", "replayed", "replayed"):
        began = time.perf_counter()
        render(transcript := model.transcribe(recording), "json")
        print(f"{label}: {transcript.duration / (time.perf_counter() - began):.0f} times real time")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
