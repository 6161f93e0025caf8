"""Running the ONNX files of each layout: our own graphs, onnx-asr's, sherpa-onnx's and the streaming EOU model's."""

import json
from pathlib import Path

import numpy as np

from parakeet_cli.models.calibration import Calibration, LanguageVectors
from parakeet_cli.models.interface import Arrays, Cancel, Runtime, StreamingModel, WindowModel
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.units import Floats

_CACHES = ("cache_last_channel", "cache_last_time", "cache_last_channel_len")
_MAX_DURATIONS = 16


class _BuiltEncoder:
    def __init__(self, folder: Path, runtime: Runtime, vectors: LanguageVectors | None) -> None:
        self._session = OnnxSession(folder / "encoder.onnx", runtime)
        self._vectors = vectors
        self.bands: int = self._session.inputs["features"][0]

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, Floats | None]:
        inputs = {"features": features.T.copy()}
        if not self._vectors:
            return self._session.run(["frames"], inputs, cancel)[0], None
        inputs["steering"] = np.zeros_like(self._vectors.steering[0]) if steering is None else steering
        frames, hidden = self._session.run(["frames", "language"], inputs, cancel)
        return frames, hidden[0]


class _BuiltTransducer:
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
    return WindowModel(
        _BuiltEncoder(folder, runtime, vectors), _BuiltTransducer(folder), vocabulary, vectors
    ).calibrated(calibration)


class _ExportedEncoder:
    def __init__(self, path: Path, runtime: Runtime) -> None:
        self._session = OnnxSession(path, runtime)
        bands = self._session.inputs["audio_signal"][1]
        self.bands: int = bands if isinstance(bands, int) else 128

    def _feed(self, features: Floats) -> dict[str, Floats]:
        return {"audio_signal": features.T[None].copy(), "length": np.array([len(features)], np.int64)}

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, None]:
        frames, lengths = self._session.run(["outputs", "encoded_lengths"], self._feed(features), cancel)
        return np.ascontiguousarray(frames[0].T[: lengths[0]]), None


class _StreamingEncoder(_ExportedEncoder):
    def __init__(self, path: Path, layers: int, runtime: Runtime) -> None:
        super().__init__(path, runtime)

        def zeros(name: str, usual: tuple[int, int]) -> Floats:
            declared = self._session.inputs[name][2:]
            shape = [size if isinstance(size, int) else other for size, other in zip(declared, usual, strict=True)]
            return np.zeros((layers, 1, *shape), np.float32)

        self._empty = zeros(_CACHES[0], (70, 512)), zeros(_CACHES[1], (512, 8)), np.zeros(1, np.int64)

    def step(self, features: Floats, caches: Arrays | None) -> tuple[Floats, Arrays]:
        state: Arrays = caches or self._empty
        inputs = self._feed(features) | dict(zip(_CACHES, state, strict=True))
        frames, *updated = self._session.run(["outputs", *(f"new_{name}" for name in _CACHES)], inputs)
        return np.ascontiguousarray(frames[0].T), tuple(updated)


class _ExportedTransducer:
    """NeMo exports the predictor and the joint as one graph, so a prediction here is only that graph's inputs."""

    def __init__(self, path: Path, vocabulary: Vocabulary, width: int) -> None:
        self._session = OnnxSession(path, Runtime())
        layers, _, size = self._session.inputs["input_states_1"]
        self._zeros = (np.zeros((layers, 1, size), np.float32),) * 2
        self.blank = vocabulary.blank
        declared = self._session.inputs["encoder_outputs"][1]
        frame = np.zeros(declared if isinstance(declared, int) else width, np.float32)
        self.durations = _durations(self.joint(frame, self.predict(self.blank, None))[0], vocabulary)

    def predict(self, token: int, memory: Arrays | None) -> Arrays:
        return np.array([[token]], np.int32), *(memory or self._zeros)

    def joint(self, frame: Floats, prediction: Arrays) -> tuple[Floats, Arrays]:
        inputs = dict(zip(("targets", "input_states_1", "input_states_2"), prediction, strict=True))
        inputs |= {"encoder_outputs": frame[None, :, None], "target_length": np.ones(1, np.int32)}
        scores, *memory = self._session.run(["outputs", "output_states_1", "output_states_2"], inputs)
        return scores.ravel(), tuple(memory)


class _SplitTransducer:
    """sherpa-onnx's decoder and joiner. Their exporter numbers some inputs and outputs, so all go by position."""

    def __init__(self, decoder: Path, joiner: Path, vocabulary: Vocabulary) -> None:
        self._decoder = OnnxSession(decoder, Runtime())
        self._joiner = OnnxSession(joiner, Runtime())
        layers, _, size = list(self._decoder.inputs.values())[2]
        self._zeros = (np.zeros((layers, 1, size), np.float32),) * 2
        self.blank = vocabulary.blank
        frame = np.zeros(next(iter(self._joiner.inputs.values()))[1], np.float32)
        self.durations = _durations(self.joint(frame, self.predict(self.blank, None))[0], vocabulary)

    def predict(self, token: int, memory: Arrays | None) -> Arrays:
        values: Arrays = (np.array([[token]], np.int32), np.ones(1, np.int32), *(memory or self._zeros))
        inputs = dict(zip(self._decoder.inputs, values, strict=True))
        prediction, _, *updated = self._decoder.run(self._decoder.outputs, inputs)
        return prediction, *updated

    def joint(self, frame: Floats, prediction: Arrays) -> tuple[Floats, Arrays]:
        values: Arrays = (frame[None, :, None], prediction[0])
        inputs = dict(zip(self._joiner.inputs, values, strict=True))
        return self._joiner.run(self._joiner.outputs, inputs)[0].ravel(), prediction[1:]


def _durations(scores: Floats, vocabulary: Vocabulary) -> tuple[int, ...]:
    """Return the durations, whose scores follow those of the vocabulary."""
    count = len(scores) - len(vocabulary.pieces)
    if not 0 <= count <= _MAX_DURATIONS:
        raise ValueError(f"the vocabulary has {len(vocabulary.pieces)} pieces, the joint {len(scores)} scores")
    return tuple(range(count))


def load_sherpa(encoder: Path, decoder: Path, joiner: Path, pieces: Path, runtime: Runtime) -> WindowModel:
    vocabulary = Vocabulary.from_list(pieces)
    return WindowModel(_ExportedEncoder(encoder, runtime), _SplitTransducer(decoder, joiner, vocabulary), vocabulary)


def load_exported(encoder: Path, decoder: Path, pieces: Path, runtime: Runtime) -> WindowModel:
    vocabulary = Vocabulary.from_list(pieces)
    transducer = _ExportedTransducer(decoder, vocabulary, 1024)
    return WindowModel(_ExportedEncoder(encoder, runtime), transducer, vocabulary)


def load_eou(encoder: Path, decoder: Path, tokenizer: Path, layers: int, runtime: Runtime) -> StreamingModel:
    vocabulary = Vocabulary.from_tokenizer(tokenizer)
    transducer = _ExportedTransducer(decoder, vocabulary, 512)
    return StreamingModel(_StreamingEncoder(encoder, layers, runtime), transducer, vocabulary)
