"""Running ONNX files that NeMo's exporter wrote: the onnx-asr and sherpa-onnx layouts, and the streaming EOU model."""

from pathlib import Path

import numpy as np

from parakeet_cli.models.interface import Arrays, Cancel, Runtime, StepModel, WindowModel
from parakeet_cli.models.onnx.session import OnnxSession
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.units import Floats

_CACHES = ("cache_last_channel", "cache_last_time", "cache_last_channel_len")
_MAX_DURATIONS = 16


class _Encoder:
    def __init__(self, path: Path, runtime: Runtime) -> None:
        self._session = OnnxSession(path, runtime)
        bands = self._session.inputs["audio_signal"][1]
        self.bands: int = bands if isinstance(bands, int) else 128

    def _feed(self, features: Floats) -> dict[str, Floats]:
        return {"audio_signal": features.T[None].copy(), "length": np.array([len(features)], np.int64)}

    def encode(self, features: Floats, steering: Floats | None, cancel: Cancel) -> tuple[Floats, None]:
        frames, lengths = self._session.run(["outputs", "encoded_lengths"], self._feed(features), cancel)
        return np.ascontiguousarray(frames[0].T[: lengths[0]]), None


class _StepEncoder(_Encoder):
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


class _Transducer:
    """The predictor and the joint are one graph, so a prediction is only that graph's inputs."""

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
        self._decoder, self._joiner = OnnxSession(decoder, Runtime()), OnnxSession(joiner, Runtime())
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
    """The scores past the vocabulary are those of durations."""
    count = len(scores) - len(vocabulary.pieces)
    if not 0 <= count <= _MAX_DURATIONS:
        raise ValueError(f"the vocabulary has {len(vocabulary.pieces)} pieces, the joint {len(scores)} scores")
    return tuple(range(count))


def load_sherpa(encoder: Path, decoder: Path, joiner: Path, pieces: Path, runtime: Runtime) -> WindowModel:
    vocabulary = Vocabulary.from_list(pieces)
    return WindowModel(_Encoder(encoder, runtime), _SplitTransducer(decoder, joiner, vocabulary), vocabulary)


def load_exported(encoder: Path, decoder: Path, pieces: Path, runtime: Runtime) -> WindowModel:
    vocabulary = Vocabulary.from_list(pieces)
    transducer = _Transducer(decoder, vocabulary, 1024)
    return WindowModel(_Encoder(encoder, runtime), transducer, vocabulary)


def load_eou(encoder: Path, decoder: Path, tokenizer: Path, layers: int, runtime: Runtime) -> StepModel:
    vocabulary = Vocabulary.from_tokenizer(tokenizer)
    transducer = _Transducer(decoder, vocabulary, 512)
    return StepModel(_StepEncoder(encoder, layers, runtime), transducer, vocabulary)
