"""Score the naming of stored voices among strangers. Each file's name begins with its reader, as in LibriSpeech.

    python benchmarks/voices.py FOLDER ...

Each half of the readers is enrolled in turn, from one utterance each, and sought in all the other utterances.
"""

import os
import sys
from collections import Counter
from pathlib import Path

from parakeet_cli.engine.speakers import SpeakerModels
from parakeet_cli.options import Options
from parakeet_cli.speakers.names import embed_clip, name_of_voice, read_clip
from parakeet_cli.units import SAMPLE_RATE

ENROLLED_SECONDS = 10


def main(folders: list[str]) -> None:
    model, _ = SpeakerModels(2).known(Options(speakers=True, speaker_model=os.environ.get("PARAKEET_SPEAKER_MODEL")))
    samples: dict[str, list[tuple[float, object]]] = {}
    for path in (path for folder in folders for path in sorted(Path(folder).glob("*.flac"))):
        sound = read_clip(path.name, path)
        samples.setdefault(path.name.split("-")[0], []).append((len(sound) / SAMPLE_RATE, embed_clip(model, sound)))
    counts: Counter[str] = Counter()
    for half in (list(samples)[::2], list(samples)[1::2]):
        enrolled = {name: min(samples[name], key=lambda sample: abs(sample[0] - ENROLLED_SECONDS))[1] for name in half}
        for reader, own in samples.items():
            for vector in (vector for _, vector in own if vector is not enrolled.get(reader)):
                name = name_of_voice(vector, list(enrolled.items()))
                outcome = "named wrongly" if name not in (None, reader) else "named" if name else "left a number"
                counts[f"{'enrolled' if reader in enrolled else 'stranger'}, {outcome}"] += 1
    print(f"{len(samples)} readers: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
