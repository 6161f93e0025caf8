"""Count the echoed words in a call where only the far side speaks, and the microphone picks that up.

    python benchmarks/drift.py RECORDING SECONDS

The recording is repeated. The clocks are 0.1% apart, and the microphone loses a second after a third of the call.
"""

import resource
import sys
from collections.abc import Iterator
from heapq import merge
from pathlib import Path

import numpy as np
import soxr

import parakeet_cli
from parakeet_cli.audio.crosstalk import Crosstalk
from parakeet_cli.audio.live.devices import Sides
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.audio.sides import Side, line_up, side_by_side
from parakeet_cli.events import Gap
from parakeet_cli.options import Selection
from parakeet_cli.units import SAMPLE_RATE, Floats

SPEED = 1.001
ECHO_GAIN, ECHO_SAMPLES, ROOM = 0.25, 1600, 0.0005  # -12 dB, after 0.1 s
BLOCK = 640


def blocks(samples: Floats, length: float, speed: float = 1, lost_at: float = np.inf) -> Iterator[tuple[float, Floats]]:
    """Yield each block with the time at which it is complete."""
    for at in range(0, round(length * SAMPLE_RATE * speed), BLOCK):
        if not lost_at <= (seconds := (at + BLOCK) / SAMPLE_RATE / speed) < lost_at + 1:
            yield seconds, samples.take(range(at, at + BLOCK), mode="wrap")


def from_files(near: Floats, far: Floats, length: float) -> Iterator[Floats | Gap]:
    sides = [
        Side((b[:, None] for _, b in side), None)
        for side in (blocks(near, length, SPEED, length / 3), blocks(far, length))
    ]
    line_up(sides)
    return side_by_side(sides, 0, share_a_clock=False)


def live(near: Floats, far: Floats, length: float) -> Iterator[Floats | Gap]:
    sides, crosstalk = Sides([False, True]), Crosstalk(2)
    devices = (
        ((t, 0, b) for t, b in blocks(near, length, SPEED, length / 3)),
        ((t, 1, b) for t, b in blocks(far, length)),
    )
    for seconds, index, block in merge(*devices, key=lambda arrival: arrival[0]):
        yield from (
            item if isinstance(item, Gap) else crosstalk.push(item) for item in sides.push(index, seconds, block)
        )


def main(path: str, length: float) -> None:
    far = np.concatenate(list(open_recording(Path(path), Selection()).mono()))
    far = far[: len(far) // 1000 * 1000]  # so that it is whole samples on both clocks
    near = soxr.resample(ECHO_GAIN * np.roll(far, ECHO_SAMPLES), SAMPLE_RATE, SAMPLE_RATE * SPEED)
    near += ROOM * np.random.default_rng(0).standard_normal(len(near), np.float32)
    model = parakeet_cli.load()
    for way in (from_files, live):
        events, gaps, peaks = [], [], []
        with model.stream(live=way is live) as stream:
            for item in way(near, far, length):
                if isinstance(item, Gap):
                    gaps.append(item)
                elif len(item):
                    events += stream.feed(np.ascontiguousarray(item[:, 0]))
                    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
            text = parakeet_cli.render(events + stream.finish())
        print(f"{way.__name__}: lost {[(gap.start, gap.end) for gap in gaps]}; echoed {text.split()}")
        print(f"  peak memory after a sixth {peaks[len(peaks) // 6]} MB, at the end {peaks[-1]} MB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], float(sys.argv[2]))
