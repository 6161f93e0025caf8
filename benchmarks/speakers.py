"""Our speaker labels against sherpa-onnx's diarization, on the same voice model, recordings and words.

    python benchmarks/speakers.py MANIFEST VOICE.onnx SEGMENTATION.onnx

The manifest needs `rttm_filepath`. The models are WeSpeaker's ResNet34 and pyannote's segmentation-3.0. Needs
sherpa-onnx, which is tried at its default threshold and with the true number of speakers.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import sherpa_onnx

import parakeet_cli
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.bench.speakers import score_speakers
from parakeet_cli.cpu import usable_cores

VOICE = {"framework": "wespeaker", "language": "English", "sample_rate": 16_000, "output_dim": 256}
VOICE |= {"normalize_samples": 0, "feature_normalize_type": "global-mean"}
SEGMENTATION = {"sample_rate": 16_000, "window_size": 160_000, "num_speakers": 3, "powerset_max_classes": 2}
SEGMENTATION |= {"receptive_field_size": 991, "receptive_field_shift": 270, "num_classes": 7}


def with_settings(source: Path, target: Path, settings: dict) -> str:
    """sherpa-onnx reads these from the model."""
    model = onnx.load(source)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in settings.items()})
    onnx.save(model, target)
    return str(target)


def diarize(models: tuple[str, str], samples: np.ndarray, words: tuple, **clustering: float) -> list:
    pyannote = sherpa_onnx.OfflineSpeakerSegmentationPyannoteModelConfig(models[1])
    config = sherpa_onnx.OfflineSpeakerDiarizationConfig(
        sherpa_onnx.OfflineSpeakerSegmentationModelConfig(pyannote, usable_cores()),
        sherpa_onnx.SpeakerEmbeddingExtractorConfig(models[0], usable_cores()),
        sherpa_onnx.FastClusteringConfig(**clustering),
    )
    turns = sherpa_onnx.OfflineSpeakerDiarization(config).process(samples).sort_by_start_time()

    def speaker(word: parakeet_cli.Word) -> str:
        return str(max(turns, key=lambda turn: min(turn.end, word.end) - max(turn.start, word.start)).speaker)

    return [replace(word, speaker=speaker(word)) for word in words]


def main(manifest: Path, voice: Path, segmentation: Path) -> None:
    items, model = read_dataset([manifest]), parakeet_cli.load()
    audio = [np.concatenate(list(open_recording(item.path, item.selection).mono())) for item in items]

    def report(name: str, label, less_seconds: float = 0.0) -> None:
        began = time.perf_counter()
        wrong, count = np.sum([score_speakers(label(n), item.turns) for n, item in enumerate(items)], axis=0)
        print(f"{name:28}{wrong / count:7.1%} wrong{time.perf_counter() - began - less_seconds:7.1f} s", flush=True)

    began, words = time.perf_counter(), [model.transcribe(samples).words for samples in audio]
    print(f"transcribing took {(plain := time.perf_counter() - began):.1f} s; the times below are on top of that")
    report("parakeet", lambda n: model.transcribe(audio[n], speakers=True, speaker_model=voice).words, plain)
    with tempfile.TemporaryDirectory() as folder:
        models = (
            with_settings(voice, Path(folder, "a"), VOICE),
            with_settings(segmentation, Path(folder, "b"), SEGMENTATION),
        )
        counts = [len({turn.speaker for turn in item.turns}) for item in items]
        report("sherpa-onnx", lambda n: diarize(models, audio[n], words[n]))
        report("sherpa-onnx, count given", lambda n: diarize(models, audio[n], words[n], num_clusters=counts[n]))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
