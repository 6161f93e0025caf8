"""Count the speakers of half minutes of interviews, through telephone codecs. Needs ffmpeg.

    python benchmarks/calls.py FOLDER

Each NAME.mp3 has a NAME.tsv of turns: start, end and speaker. A call of two is any half minute in which each says 3 s.
A call of one is that person's turns, joined.
"""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np

import parakeet_cli
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE, Floats

SECONDS, LEAST_SECONDS = 30, 3
CODECS = ("pcm_mulaw", "libgsm_ms")


def calls(recording: Path) -> Iterator[tuple[int, Floats]]:
    samples = np.concatenate(list(open_recording(recording, Selection()).mono()))
    rows = (line.split("\t") for line in recording.with_suffix(".tsv").read_text("utf-8").splitlines())
    turns, size = [(float(start), float(end), name) for start, end, name, *_ in rows], SECONDS * SAMPLE_RATE
    for at in range(0, len(samples) // SAMPLE_RATE - SECONDS, SECONDS):
        said: Counter[str] = Counter()
        for start, end, name in turns:
            said[name] += max(min(end, at + SECONDS) - max(start, at), 0)
        if min(said.values()) >= LEAST_SECONDS:
            yield 2, samples[at * SAMPLE_RATE :][:size]
    for person in dict.fromkeys(name for *_, name in turns):
        own = (samples[round(a * SAMPLE_RATE) : round(b * SAMPLE_RATE)] for a, b, name in turns if name == person)
        joined = np.concatenate([np.pad(turn, (0, SAMPLE_RATE // 2)) for turn in own])
        yield from ((1, joined[at : at + size]) for at in range(0, len(joined) - size, 2 * size))


def down_the_line(samples: Floats, codec: str) -> bytes:
    line = (
        f"ffmpeg -v error -f f32le -ar {SAMPLE_RATE} -i - -af highpass=300,lowpass=3400 -ar 8000 -c:a {codec} -f wav -"
    )
    return subprocess.run(line.split(), input=samples.tobytes(), stdout=subprocess.PIPE, check=True).stdout


def main(folder: str) -> None:
    model, counts, codecs = parakeet_cli.load(), Counter(), cycle(CODECS)
    for people, samples in (call for path in sorted(Path(folder).glob("*.mp3")) for call in calls(path)):
        sound, speaker_model = down_the_line(samples, next(codecs)), os.environ.get("PARAKEET_SPEAKER_MODEL")
        words = model.transcribe(sound, speakers=True, speaker_model=speaker_model).words
        counts[people, len({word.speaker for word in words})] += 1
    for (people, found), count in sorted(counts.items()):
        print(f"{people} speaking, {found} found: {count}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
