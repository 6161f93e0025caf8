"""How often punctuation or case at a seam differs from the same utterance decoded whole.

    python benchmarks/seams.py MANIFEST...

Each utterance of 6 to 28 s is given a centre too short for it, so that it is cut at its best pause.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np

import parakeet_cli
from parakeet_cli import Options, Word
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import read_dataset
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Floats, to_seconds
from parakeet_cli.windows.chunkers import PauseChunker
from parakeet_cli.windows.levels import measure

WHOLE = Options(center=28.8)


def first_seam(samples: Floats, options: Options) -> float:
    chunker = PauseChunker(options.center_frames, options.context_frames)
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    windows = chunker.push(measure(frames), []) + chunker.finish()
    return to_seconds(windows[0].center.stop)


def marks_at(words: tuple[Word, ...], seam: float) -> tuple[str, bool] | None:
    """The punctuation before the seam, and whether a capital follows it."""
    after = sum(word.start < seam - to_seconds(1) for word in words)
    if not 0 < after < len(words):
        return None
    return re.findall(r"\W*$", words[after - 1].text)[0], words[after].text[0].isupper()


def ends_sentence(marks: tuple[str, bool] | None) -> bool:
    return bool(marks and set(marks[0]) & set(".?!"))


def main(manifests: list[Path]) -> None:
    model, seams = parakeet_cli.load(), 0
    differing, sentence_differing = Counter[str](), Counter[str]()
    for item in read_dataset(manifests):
        if not 6 <= item.seconds <= 28:
            continue
        samples = np.concatenate(list(open_recording(item.path, item.selection).mono()))
        cut = Options(center=min(0.75 * item.seconds, Options.center))
        seam = first_seam(samples, cut)
        if (whole := marks_at(model.transcribe(samples, WHOLE).words, seam)) is None:
            continue
        seams += 1
        with patch("parakeet_cli.transcript.stitch.punctuate_seam", lambda before, after: (before, after)):
            readings = {"cut, as decoded": model.transcribe(samples, cut)}
        readings["cut and mended"] = model.transcribe(samples, cut)
        readings["whole again, 40 ms later"] = model.transcribe(samples[SAMPLE_RATE // 25 :], WHOLE)
        for name, transcript in readings.items():
            marks = marks_at(transcript.words, seam)
            differing[name] += marks != whole
            sentence_differing[name] += ends_sentence(marks) != ends_sentence(whole)
    print(f"{seams} seams: any difference, and a sentence end gained or lost")
    for name, count in differing.items():
        print(f"{name:26} {count / seams:6.1%} {sentence_differing[name] / seams:6.1%}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(argument) for argument in sys.argv[1:]])
