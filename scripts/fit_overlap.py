"""Fit the probe that detects two voices at once in the encoder's middle layer.

    python scripts/fit_overlap.py OUT.overlap.npz MANIFEST... [--mixtures N]

It mixes the manifests' clips, each of which must hold one voice. Needs torch.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soxr
import torch

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.engine.loading import prepare_model
from parakeet_cli.models.features import EncoderInput, features_of
from parakeet_cli.models.interface import Cancel, Runtime, WindowModel
from parakeet_cli.options import ModelChoice
from parakeet_cli.system.parallel import usable_cores
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Flags, Floats

MIXTURES, FRAMES = 480, 70
LONE_SHARE = 0.25  # of the mixtures have one voice
LEVELS_DB = (-10, 6)  # of the second voice
HIDDEN, DECAY = 16, 0.02
FRAMES_PER_STEP = 84  # gives 400 training steps for the usual number of mixtures


def speaking(samples: Floats) -> Flags:
    """Flag the frames within 22 dB of the loud ones, and the short dips between them."""
    loudness = samples.reshape(-1, FRAME_SAMPLES).std(axis=1)
    loud = loudness > 0.08 * np.percentile(loudness[loudness > 0], 90)
    return loud | (np.roll(loud, 1) & (np.roll(loud, -1) | np.roll(loud, -2)))


def voice(clips: list[Floats], frames: int, start: int, random: np.random.Generator) -> tuple[Floats, Flags]:
    """Place a part of a clip in a silent mixture. Half of the time, add the echoes of a room."""
    clip = clips[random.integers(len(clips))]
    part = clip[random.integers(max(len(clip) - frames * FRAME_SAMPLES, 1)) :][: frames * FRAME_SAMPLES]
    laid = np.zeros(FRAMES * FRAME_SAMPLES, np.float32)
    laid[start * FRAME_SAMPLES :][: len(part)] = part
    is_speaking = speaking(laid)
    if random.random() < 0.5:
        echoes = random.normal(0, random.uniform(0.005, 0.04), 8000) * np.exp(
            -np.arange(8000) / random.uniform(300, 1400)
        )
        size = len(laid) + len(echoes)
        laid = laid + np.fft.irfft(np.fft.rfft(laid, size) * np.fft.rfft(echoes, size))[: len(laid)]
    return laid / laid.reshape(FRAMES, -1)[is_speaking].std(), is_speaking


def example(model: WindowModel, clips: list[Floats], seed: int) -> tuple[Floats, Flags]:
    random = np.random.default_rng(seed)
    samples, first = voice(clips, FRAMES if random.random() < 0.6 else random.integers(25, FRAMES), 0, random)
    second = np.zeros(FRAMES, np.bool_)
    if random.random() > LONE_SHARE:
        start = random.integers(FRAMES - 10)
        other, second = voice(clips, random.integers(8, FRAMES - start), start, random)
        samples = samples + other * 10 ** (random.uniform(*LEVELS_DB) / 20)
    noise = np.convolve(random.normal(size=len(samples)), np.ones(random.integers(1, 30)), "same")
    samples = samples + noise / noise.std() * 10 ** (random.uniform(-50, -12) / 20)
    if random.random() < 0.2:  # a telephone
        samples = soxr.resample(soxr.resample(samples, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)
    features, _ = features_of(EncoderInput(samples.astype(np.float32)), model.encoder.bands)
    return model.encoder.encode(features, None, Cancel())[1], first & second


def fit(hidden_states: Floats, labels: Flags) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    steps = len(labels) // FRAMES_PER_STEP
    mean, deviation = hidden_states.mean(axis=0), hidden_states.std(axis=0)
    x, y = torch.from_numpy((hidden_states - mean) / deviation), torch.from_numpy(labels).float()
    first, last = torch.nn.Linear(x.shape[1], HIDDEN), torch.nn.Linear(HIDDEN, 1)
    network = torch.nn.Sequential(torch.nn.Dropout(0.2), first, torch.nn.ReLU(), last)
    optimiser = torch.optim.Adam(network.parameters(), 2e-3, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for rows in torch.randint(len(x), (steps, 1024)):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(network(x[rows])[:, 0], y[rows]).backward()
        optimiser.step()
        schedule.step()
    weights, bias, outputs, offset = (parameter.detach().numpy() for parameter in network.parameters())
    weights = weights / deviation
    return {"weights": weights, "bias": bias - weights @ mean, "outputs": outputs[0], "offset": offset}


def main(out: Path, manifests: list[Path], mixtures: int) -> None:
    clips = [np.concatenate(list(open_recording(i.path, i.selection).mono())) for i in read_dataset(manifests)]
    model = prepare_model(ModelChoice()).source.load(Runtime())
    with ThreadPoolExecutor(usable_cores()) as pool:
        hidden_states, labels = zip(*pool.map(partial(example, model, clips), range(mixtures)), strict=True)
    np.savez_compressed(out, **fit(np.concatenate(hidden_states), np.concatenate(labels)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("manifests", type=Path, nargs="+")
    parser.add_argument("--mixtures", type=int, default=MIXTURES)
    main(**vars(parser.parse_args()))
