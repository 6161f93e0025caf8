"""Compare parakeet with its peers and with the kernel's ceiling, by timing whole processes one after another.

    python benchmarks/compare.py MANIFEST CLIP [--peers NAME...] [--release COMMAND] [--rounds N] [--folder FOLDER]

The manifest's recordings, in English, are joined into one file, as 16 kHz WAV and as 44.1 kHz stereo mp3, which needs
ffmpeg. CLIP times the start-up. The first run makes the peers' environment and models in
FOLDER (benchmarks/.peers, 8 GB). Unix only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

import soundfile
from ceiling import GOP_PER_AUDIO_SECOND, kernel_gops

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.bench.scoring import score
from parakeet_cli.options import Selection
from parakeet_cli.system.parallel import usable_cores
from parakeet_cli.units import SAMPLE_RATE

HERE = Path(__file__).parent
PEERS = ("sherpa-onnx", "transcribe-cpp", "onnx-asr-int8")


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    text: str


def prepare(folder: Path, peers: list[str]) -> None:
    """Install the peers and convert the model for them. Each step leaves a marker, so an interrupted one is redone."""
    programs = folder / "venv" / "bin"
    steps: dict[str, list[str | Path]] = {
        "venv": [sys.executable, "-m", "venv", folder / "venv"],
        "packages": [programs / "pip", "install", "-q", "-r", HERE / "requirements.txt"],
        "vad": [programs / "pip", "install", "-q", "--no-deps", "silero-vad"],  # only for its ONNX file
        "onnx": [programs / "python", HERE.parent / "scripts" / "export_onnx.py", folder / "onnx"],
        "gguf": [programs / "python", HERE.parent / "scripts" / "export_gguf.py", folder / "q8_0.gguf"],
    }
    needed_by = {"onnx": "onnx", "gguf": "cpp"}
    for name, command in steps.items():
        is_needed = any(needed_by.get(name, "") in peer for peer in peers)
        if is_needed and not (marker := folder / f"{name}.done").exists():
            subprocess.run(command, check=True, stdout=sys.stderr)
            marker.touch()


def join(paths: list[Path], target: Path) -> float:
    with soundfile.SoundFile(target, "w", SAMPLE_RATE, 1, "PCM_16") as wav:
        for path in paths:
            for block in open_recording(path, Selection()).mono():
                wav.write(block)
        return wav.frames / SAMPLE_RATE


def run(command: list[str | Path]) -> Run:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        text = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Run(time.perf_counter() - began, megabytes, text)


def main(manifest: Path, clip: Path, peers: list[str], release: str | None, rounds: int, folder: Path) -> None:
    prepare(folder, peers)
    items, cores = read_dataset([manifest]), usable_cores()
    reference = " ".join(item.text or "" for item in items)
    ours = [sys.executable, "-m", "parakeet_cli", "transcribe"]
    programs = {"parakeet": ours, "parakeet --fast": [*ours, "--fast"]}
    programs |= {"the release": [release, "transcribe"]} if release else {}
    peer = [folder / "venv" / "bin" / "python", HERE / "peer.py", folder]
    with tempfile.TemporaryDirectory() as scratch:
        long, short = Path(scratch, "long.wav"), Path(scratch, "short.wav")
        duration, _ = join([item.path for item in items], long), join([clip], short)
        mp3 = long.with_suffix(".mp3")
        subprocess.run(["ffmpeg", "-v", "error", "-i", long, "-ar", "44100", "-ac", "2", mp3], check=True)
        commands = {name: (program, program) for name, program in programs.items()}
        for name in peers:
            commands[name] = [*peer, name, str(cores), "vad"], [*peer, name, str(cores), "whole"]
        ceilings, runs = [], defaultdict(list)
        for _ in range(rounds):  # medians of turns, since a machine's speed drifts
            ceilings.append(kernel_gops() / GOP_PER_AUDIO_SECOND)
            for name, (for_long, for_short) in commands.items():
                run([*for_short, short])  # warms the disk cache
                runs[name].append([run(line) for line in ([*for_long, long], [*for_long, mp3], [*for_short, short])])
    print(f"{duration:.0f} s of audio on {cores} cores; ceiling {median(ceilings):.1f}x real time")
    print(f"{'':24}{'x real time':>12}{'on mp3':>8}{'WER %':>8}{'on mp3':>8}{'peak MB':>9}{'clip s':>8}")
    for name, turns in runs.items():
        wav_seconds, mp3_seconds, clip_seconds = (median(r.seconds for r in same) for same in zip(*turns, strict=True))
        speeds = f"{duration / wav_seconds:12.1f}{duration / mp3_seconds:8.1f}"
        errors = "".join(f"{score(reference, r.text).wer:8.2f}" for r in turns[0][:2])
        print(f"{name:24}{speeds}{errors}{max(r.peak_mb for turn in turns for r in turn):9.0f}{clip_seconds:8.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--release", help="the parakeet command of an earlier version, with a cache of its own")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=HERE / ".peers")
    main(**vars(parser.parse_args()))
