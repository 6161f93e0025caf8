"""Make two-voice mixtures, each with its script of turns, to measure what is lost under another voice.

    python benchmarks/mixtures.py OUT_FOLDER MANIFEST

The manifest's clips must hold one voice each, and have `text` and `chapter`, which stands for the voice.
"""

import json
import sys
from pathlib import Path

import numpy as np
import soundfile

from parakeet_cli.units import SAMPLE_RATE

COUNT, CLIP_SECONDS, OVERLAP_SECONDS, LEVELS_DB = 30, (3.5, 7), (1.5, 3), (-6, 6)


def main(out: Path, manifest: Path) -> None:
    rows = [json.loads(line) for line in manifest.read_text("utf-8").splitlines()]
    rows = [row for row in rows if CLIP_SECONDS[0] < row["duration"] < CLIP_SECONDS[1]]
    random, listed = np.random.default_rng(0), []
    out.mkdir(parents=True, exist_ok=True)
    while len(listed) < COUNT:
        pair = [rows[index] for index in random.integers(len(rows), size=2)]
        if pair[0]["chapter"] == pair[1]["chapter"]:
            continue
        first, second = (soundfile.read(manifest.parent / row["audio_filepath"])[0] for row in pair)
        start = len(first) - round(random.uniform(*OVERLAP_SECONDS) * SAMPLE_RATE)
        mixed = np.pad(second / second.std() * 10 ** (random.uniform(*LEVELS_DB) / 20), (start, 0))
        mixed[: len(first)] += first / first.std()
        name = f"{len(listed):02}"
        soundfile.write(out / f"{name}.wav", mixed / np.abs(mixed).max() / 2, SAMPLE_RATE)
        (out / f"{name}.txt").write_text(f"A: {pair[0]['text']}\nB: {pair[1]['text']}\n", "utf-8")
        listed.append({"audio_filepath": f"{name}.wav", "text": " ".join(row["text"] for row in pair)})
    (out / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in listed), "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
