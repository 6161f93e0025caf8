"""The reader against the decoder under it, in seconds of audio for each second of CPU time.

python benchmarks/reader.py RECORDING...
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import av

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE

ROUNDS = 5


def decode(path: Path) -> float:
    with av.open(path) as container:
        return sum(frame.samples for frame in container.decode(audio=0)) / container.streams.audio[0].rate


def read(path: Path) -> float:
    return sum(map(len, open_recording(path, Selection()).mono())) / SAMPLE_RATE


def speed(work: Callable[[Path], float], path: Path) -> float:
    began = time.process_time()
    return work(path) / (time.process_time() - began)


def main(paths: list[Path]) -> None:
    for path in paths:
        rounds = [(speed(decode, path), speed(read, path)) for _ in range(ROUNDS)]
        theirs, ours = map(max, zip(*rounds, strict=True))
        print(f"{path.name}: PyAV alone {theirs:.0f}, the reader {ours:.0f}, which is {ours / theirs:.2f} of it")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(list(map(Path, sys.argv[1:])))
