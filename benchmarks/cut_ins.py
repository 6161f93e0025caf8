"""Join readers into conversations of 2 to 12, with short cut-ins, and score the speakers.

    python benchmarks/cut_ins.py FOLDER MANIFEST...

The manifests' clips must hold one voice each, and have `chapter`, which begins with the reader's number.
The voice model is that of PARAKEET_SPEAKER_MODEL, or the default.
"""

import json
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import soundfile

import parakeet_cli
from parakeet_cli.bench.speakers import read_rttm, score_speakers
from parakeet_cli.units import SAMPLE_RATE

COUNTS, ROUNDS, CUT_IN_SECONDS, PAUSE_SECONDS, HOP = (2, 3, 5, 8, 12), 2, (0.5, 2), (0.05, 0.4), 320


def trimmed(path: Path) -> np.ndarray:
    samples = soundfile.read(path)[0]
    loud = np.flatnonzero(np.abs(samples) > 0.05 * np.abs(samples).max())
    return samples[max(loud[0] - HOP, 0) : loud[-1] + HOP] / samples.std() / 20


def opening(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Up to a quiet moment."""
    first = round(random.uniform(CUT_IN_SECONDS[0], CUT_IN_SECONDS[1] - 0.4) * SAMPLE_RATE)
    return samples[: first + HOP * samples[first : first + 20 * HOP].reshape(20, HOP).std(axis=1).argmin()]


def make(folder: Path, manifests: list[Path]) -> None:
    clips, random = defaultdict(list), np.random.default_rng(0)
    for manifest in manifests:
        for row in map(json.loads, manifest.read_text("utf-8").splitlines()):
            if 4 < row["duration"] < 11:
                clips[row["chapter"].partition("-")[0]].append(manifest.parent / row["audio_filepath"])
    folder.mkdir(parents=True, exist_ok=True)
    for count in COUNTS:
        readers = random.choice([name for name in clips if len(clips[name]) > ROUNDS], count, replace=False)
        turns = []
        for index in range(ROUNDS * max(count, 4)):
            reader, other = readers[index % count], readers[(index - 1) % count]
            turns.append((reader, trimmed(clips[reader][index // count % len(clips[reader])])))
            if count > 3 or index % 2:
                turns.append((other, opening(trimmed(random.choice(clips[other])), random)))
                turns += [(reader, trimmed(random.choice(clips[reader])))] * (count == 2)
        parts, lines = [], []
        for reader, samples in turns:
            start, seconds = sum(map(len, parts)) / SAMPLE_RATE, len(samples) / SAMPLE_RATE
            lines.append(f"SPEAKER {count} 1 {start:.3f} {seconds:.3f} <NA> <NA> {reader} <NA> <NA>\n")
            parts += [samples, random.normal(0, 5e-4, round(random.uniform(*PAUSE_SECONDS) * SAMPLE_RATE))]
        soundfile.write(folder / f"{count}.wav", np.concatenate(parts).clip(-1, 1), SAMPLE_RATE)
        (folder / f"{count}.rttm").write_text("".join(lines))


def scored(words: tuple[parakeet_cli.Word, ...], rttm: Path) -> Counter:
    """A cut-in is right if most of its words have the label of most of that reader's words."""
    turns, labels = read_rttm(rttm, rttm.stem), defaultdict(Counter)
    inside = [Counter(w.speaker for w in words if t.start <= (w.start + w.end) / 2 <= t.end) for t in turns]
    for turn, own in zip(turns, inside, strict=True):
        labels[turn.speaker] += own
    cut_ins = [(t, own) for t, own in zip(turns, inside, strict=True) if own and t.end - t.start <= CUT_IN_SECONDS[1]]
    right = sum(2 * own[labels[turn.speaker].most_common(1)[0][0]] > own.total() for turn, own in cut_ins)
    wrong, count = score_speakers(words, turns)
    is_counted = len({word.speaker for word in words}) == len(labels)
    return Counter(words=count, wrong=wrong, cut_ins=len(cut_ins), cut_ins_right=right, right_counts=is_counted)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    make(out := Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
    model, voices = parakeet_cli.load(), {"speakers": True, "speaker_model": os.environ.get("PARAKEET_SPEAKER_MODEL")}
    results = (scored(model.transcribe(out / f"{n}.wav", **voices).words, out / f"{n}.rttm") for n in COUNTS)
    print(dict(sum(results, Counter())))
