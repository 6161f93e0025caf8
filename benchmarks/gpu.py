"""Measure every GPU figure.

    python benchmarks/gpu.py [--device cuda|mps|cpu] [--random] [--model FOLDER]

The real weights are used if the cache has them (`parakeet models pull --backend torch`, and `parakeet models pull
wespeaker-resnet34`), and seeded random ones if not. The audio is the example recording, repeated, as 44.1 kHz stereo
mp3. On a CPU there is far less of it. The last line needs transformers and librosa.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import random_models
import soundfile
import soxr
import torch

from parakeet_cli.about import EXAMPLE
from parakeet_cli.engine.loading import prepare_model
from parakeet_cli.models.features import EncoderInput
from parakeet_cli.models.interface import EncodeRequest, Runtime
from parakeet_cli.models.store import cache
from parakeet_cli.models.store.registry import default_name, speaker_model_entry
from parakeet_cli.options import ModelChoice
from parakeet_cli.units import SAMPLE_RATE

MP3_RATE = 44_100
SPEECH = soundfile.read(EXAMPLE, dtype="float32")[0]


class Size(NamedTuple):
    file_seconds: int
    files: int  # in the folder
    few_files: int  # in the slower runs, and joined in the long file
    batches: int


LARGE, SMALL = Size(300, 360, 36, 20), Size(10, 2, 1, 1)


def write_mp3(path: Path, seconds: int) -> None:
    """Write the example again and again, with pauses of many lengths, so that the windows differ."""
    random = np.random.default_rng(0)
    repeats = [np.pad(SPEECH, (0, random.integers(SAMPLE_RATE))) for _ in range(seconds // 5)]
    mono = soxr.resample(np.concatenate(repeats)[: seconds * SAMPLE_RATE], SAMPLE_RATE, MP3_RATE)
    stereo = (mono + random.normal(0, 0.001, (2, len(mono)))).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(stereo, "fltp", "stereo")
    frame.sample_rate = MP3_RATE
    with av.open(path, "w") as container:
        stream = container.add_stream("libmp3lame", MP3_RATE, layout="stereo", bit_rate=128_000)
        container.mux(stream.encode(frame) + stream.encode(None))


def time_commands(device: str, size: Size, scratch: Path) -> None:
    command = [sys.executable, "-m", "parakeet_cli", "transcribe", "--backend", "torch", "--device", device]
    write_mp3(one := scratch / "one.mp3", size.file_seconds)
    (scratch / "long.mp3").write_bytes(one.read_bytes() * size.few_files)
    for name, count in (("many", size.files), ("few", size.few_files)):
        (scratch / name).mkdir()
        for number in range(count):
            os.link(one, scratch / name / f"{number}.mp3")

    began = time.perf_counter()
    with subprocess.Popen([*command, "--quiet", one], stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            sys.exit("the command gave no text")
        start_up = time.perf_counter() - began
        process.terminate()
    print(f"the first word, from the start of the command: {start_up:.1f} s")

    runs = {
        "a folder of mp3 files to JSON": [scratch / "many"],
        "a smaller folder, in one process": [scratch / "few", "--threads", str(min(3, os.cpu_count()))],
        "the smaller folder with --speakers": [scratch / "few", "--speakers"],
        "one long file": [scratch / "long.mp3"],
    }
    for number, (label, arguments) in enumerate(runs.items()):
        outputs, began = scratch / f"out{number}", time.perf_counter()
        done = subprocess.run([*command, *arguments, "-f", "json", "-o", f"{outputs}/"], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        seconds, documents = time.perf_counter() - began, [json.loads(p.read_bytes()) for p in outputs.glob("*.json")]
        audio, words = sum(d["duration"] for d in documents), sum(len(d["text"].split()) for d in documents)
        speed = f"{audio / seconds:,.1f} times real time, with the start-up"
        print(f"{label}: {speed} ({audio / 60:,.0f} min, {words / audio:.1f} words a second, in {seconds:.0f} s)")


def batch_speed(run: Callable[[], object], rows: int, size: Size) -> str:
    run()  # the libraries plan their kernels
    began = time.perf_counter()
    for _ in range(size.batches):
        run()
    speed = size.batches * rows * len(SPEECH) / SAMPLE_RATE / (time.perf_counter() - began)
    return f"{speed:,.1f} times real time, in batches of {rows}"


def time_networks(device: str, size: Size) -> None:
    """Time the networks on clips that are already cut and in memory, as published figures do."""
    prepared = prepare_model(ModelChoice(os.environ.get("PARAKEET_MODEL"), device=device, backend="torch"))
    batches = prepared.source.load(Runtime(prepared.threads, device)).batches
    requests = [EncodeRequest(EncoderInput(SPEECH))] * (rows := 2 if size is SMALL else batches.size)
    print("the encoder alone:", batch_speed(lambda: batches.answer(requests), rows, size))
    if not (find_spec("transformers") and find_spec("librosa")):
        print("transformers' own Parakeet: not installed")
        return
    from transformers import AutoModelForTDT, ParakeetFeatureExtractor

    dtype = torch.float32 if device == "cpu" else torch.float16
    model = AutoModelForTDT.from_pretrained(prepared.source.path, dtype=dtype).to(device).eval()
    extractor, blank = ParakeetFeatureExtractor(feature_size=model.config.encoder_config.num_mel_bins), 8192
    durations = list(range(blank + 1, blank + 1 + len(model.config.durations)))

    def transcribe() -> None:
        inputs = extractor([SPEECH] * rows, sampling_rate=SAMPLE_RATE, return_tensors="pt").to(device, dtype)
        model.generate(**inputs, decoder_start_token_id=blank, suppress_tokens=durations).sequences.cpu()

    print("transformers' own Parakeet, from samples to tokens:", batch_speed(transcribe, rows, size))


def main(device: str, random: bool, model: str | None) -> None:
    os.environ |= {"PARAKEET_MODEL": model} if model else {}
    stored, size = cache.stored(), SMALL if device == "cpu" else LARGE
    has_weights = speaker_model_entry().name in stored and any(
        f.name == "torch" for f in stored.get(default_name(), [])
    )
    with tempfile.TemporaryDirectory() as scratch:
        if is_random := random or not (has_weights or model):
            os.environ["PARAKEET_HOME"] = str(Path(scratch, "cache"))
            random_models.fill_cache()
        name = torch.cuda.get_device_name() if device == "cuda" else device
        print(f"{name}, {os.cpu_count()} cores, torch {torch.__version__}, {'random' if is_random else 'real'} weights")
        time_commands(device, size, Path(scratch))
        time_networks(device, size)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--random", action="store_true", help="even if the cache has the real weights")
    parser.add_argument("--model", help="another checkpoint than the default model")
    main(**vars(parser.parse_args()))
