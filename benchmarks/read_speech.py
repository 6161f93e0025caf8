"""Build a read-speech set: the listed LibriSpeech utterances, joined into one recording for each chapter.

    python benchmarks/read_speech.py LibriSpeech/test-clean benchmarks/sets/clean.txt OUT [--music FILE | --turns]

`--music` lays a recording under the speech. `--turns` puts pauses and room noise between the utterances, for
`parakeet bench --live`.
"""

import argparse
import json
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.options import Selection
from parakeet_cli.units import HOP_SAMPLES, SAMPLE_RATE

MUSIC_SNR_DB = 5
PAUSE_SECONDS, ROOM_NOISE = 2, 0.001
SPEECH_SHARE = 0.05  # of an utterance's loudest 10 ms: it ends with the last one over this


def samples_of(path: Path) -> np.ndarray:
    return np.concatenate(list(open_recording(path, Selection()).mono()))


def spoken_samples(clip: np.ndarray) -> int:
    loudness = np.array([clip[at : at + HOP_SAMPLES].std() for at in range(0, len(clip), HOP_SAMPLES)])
    return (np.flatnonzero(loudness > SPEECH_SHARE * loudness.max()).max() + 1) * HOP_SAMPLES


def main(corpus: Path, ids: Path, out: Path, music: Path | None, turns: bool) -> None:
    items, wanted = {item.path.stem: item for item in read_dataset([corpus])}, ids.read_text().split()
    if missing := [name for name in wanted if name not in items]:
        sys.exit(f"{corpus} lacks {len(missing)} of the utterances, such as {missing[0]}")
    out.mkdir(parents=True, exist_ok=True)
    lines = []
    for chapter, names in groupby(wanted, key=lambda name: name.rpartition("-")[0]):
        chosen, audio, ends = [items[name] for name in names], np.zeros(0), []
        for clip in (samples_of(item.path) for item in chosen):
            ends.append(round(float(len(audio) + spoken_samples(clip)) / SAMPLE_RATE, 2))
            audio = np.concatenate([audio, clip, np.zeros(PAUSE_SECONDS * SAMPLE_RATE * turns)])
        if turns:
            audio += np.random.default_rng(0).normal(0, ROOM_NOISE, len(audio))
        if music:
            under = np.resize(samples_of(music), len(audio))
            audio += under * (audio.std() / under.std() * 10 ** (-MUSIC_SNR_DB / 20))
        soundfile.write(out / f"{chapter}.wav", audio.clip(-1, 1), SAMPLE_RATE, "PCM_16")
        line = {"audio_filepath": f"{chapter}.wav", "text": " ".join(item.text for item in chosen), "lang": "en"}
        lines.append(json.dumps(line | ({"turn_ends": ends} if turns else {})) + "\n")
    (out / "manifest.jsonl").write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    for argument in ("corpus", "ids", "out", "--music"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--turns", action="store_true")
    main(**vars(parser.parse_args()))
