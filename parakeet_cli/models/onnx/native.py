"""Running the graphs that `build` writes."""

import json
from pathlib import Path

import numpy as np

from parakeet_cli.models.calibration import Calibration, LanguageVectors
from parakeet_cli.models.interface import Arrays, Cancel, Runtime, WindowModel
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.units import Floats


class _Encoder:
    def __init__(self, folder: Path, runtime: Runtime, vectors: LanguageVectors | None) -> None:
        self._session, self._vectors = OnnxSession(folder / "encoder.onnx", runtime), vectors
        self.bands: int = self._session.inputs["features"][0]

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, Floats | None]:
        inputs = {"features": features.T.copy()}
        if not self._vectors:
            return self._session.run(["frames"], inputs, cancel)[0], None
        inputs["steering"] = np.zeros_like(self._vectors.steering[0]) if steering is None else steering
        frames, middle = self._session.run(["frames", "language"], inputs, cancel)
        return frames, middle[0]


class _Transducer:
    def __init__(self, folder: Path) -> None:
        # Single rows are too small to gain from threads or a GPU.
        self._predictor = OnnxSession(folder / "predictor.onnx", Runtime())
        self._joint = OnnxSession(folder / "joint.onnx", Runtime())
        self._zeros = np.zeros(self._predictor.inputs["memory"], np.float32)
        self.blank = int(self._joint.metadata["blank"])
        self.durations: tuple[int, ...] = tuple(json.loads(self._joint.metadata["durations"]))

    def predict(self, token: int, memory: Arrays | None) -> Arrays:
        inputs = {"token": np.array([token], np.int64), "memory": memory[0] if memory else self._zeros}
        return tuple(self._predictor.run(["prediction", "next_memory"], inputs))

    def joint(self, frame: Floats, prediction: Arrays) -> tuple[Floats, Arrays]:
        (scores,) = self._joint.run(["scores"], {"frame": frame, "prediction": prediction[0]})
        return scores[0], prediction[1:]


def load_native(folder: Path, runtime: Runtime, calibration: Calibration | None = None) -> WindowModel:
    vocabulary = Vocabulary.from_tokenizer(folder / "tokenizer.json")
    vectors = calibration.languages() if calibration else None
    return WindowModel(_Encoder(folder, runtime, vectors), _Transducer(folder), vocabulary, vectors).calibrated(
        calibration
    )
