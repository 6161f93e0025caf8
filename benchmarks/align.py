"""Score `align` on texts and cues that are spoiled on purpose.

    python benchmarks/align.py MANIFEST...

Each recording needs its `text`, and should be a few minutes long. The cues are our own, from all of them joined.
"""

import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pysubs2

import parakeet_cli
from parakeet_cli import Model, Segment, Transcript
from parakeet_cli.bench.dataset import Item, read_dataset

ADDED_WORDS, LEFT_OUT_SECONDS, CHANGED_SHARE, ROUNDS = 60, 60, 0.1, 10


def score_text(model: Model, item: Item, foreign: list[str], chance: random.Random) -> Counter:
    """Align a recording with its own text, and then with words changed, a paragraph added, and a minute left out."""
    words = model.align(item.path, item.text).words
    counts = Counter(words=len(words), aligned=sum(word.aligned for word in words))
    if item.seconds < 2.4 * LEFT_OUT_SECONDS:
        return counts
    cut = chance.uniform(10, item.seconds - LEFT_OUT_SECONDS - 10)
    kept = [word for word in words if not cut <= word.start < cut + LEFT_OUT_SECONDS]
    text = [(chance.choice(foreign), "changed") if chance.random() < CHANGED_SHARE else (w.text, w) for w in kept]
    at, first = chance.randrange(len(text)), chance.randrange(len(foreign) - ADDED_WORDS)
    text[at:at] = [(word, "added") for word in foreign[first : first + ADDED_WORDS]]
    spoiled = model.align(item.path, " ".join(word for word, _ in text))
    for word, (_, was) in zip(spoiled.words, text, strict=True):
        if isinstance(was, str):
            counts.update({was: 1, f"{was} and named": not word.aligned})
        elif was.aligned:
            counts.update({"others": 1, "others in place": word.aligned and abs(word.start - was.start) <= 0.1})
    gaps = [gap for gap in spoiled.gaps if gap.reason == "unscripted"]
    named = sum(max(min(gap.end, cut + LEFT_OUT_SECONDS) - max(gap.start, cut), 0) for gap in gaps)
    return counts + Counter({"seconds left out": LEFT_OUT_SECONDS, "seconds named": round(named)})


def joined(transcripts: list[Transcript]) -> Transcript:
    segments, start = [], 0.0
    for transcript in transcripts:
        for segment in transcript.segments:
            segments.append(Segment(tuple(replace(w, start=w.start + start, end=w.end + start) for w in segment.words)))
        start += transcript.duration
    return Transcript(tuple(segments), (), start, "")


def score_cues(model: Model, decoded: Transcript, has_words: bool, chance: random.Random) -> Counter:
    """Retime cues that are each a little off, and are then made late, given another frame rate, and cut twice."""
    cues = pysubs2.SSAFile.from_string(parakeet_cli.render(decoded, "srt"))
    right, offset, ratio = [], chance.uniform(0, 600), chance.choice([25 / 23.976, 23.976 / 25])
    cuts = [(decoded.duration * chance.uniform(low, low + 0.2), chance.uniform(20, 180)) for low in (0.2, 0.6)]
    for cue in cues:
        right.append(start := cue.start / 1000 + chance.gauss(0, 0.08))
        late = offset + sum(seconds for at, seconds in cuts if start > at)
        times = start, max(cue.end / 1000 + chance.uniform(-0.1, 0.6), start + 0.3)
        cue.start, cue.end = (round(1000 * (time * ratio + late)) for time in times)
        cue.text = cue.text if has_words else re.sub(r"\w+", "ōō", cue.plaintext).replace("\n", " ")
    with tempfile.TemporaryDirectory() as folder:
        cues.save(path := Path(folder, "late.srt"))
        try:
            segments = model.align(decoded, path).segments
        except parakeet_cli.ParakeetError:  # it was refused, so none is in place
            return Counter(cues=len(right))
    limit = 0.25 if has_words else 0.5
    return Counter(
        cues=len(right), in_place=sum(abs(s.start - t) <= limit for s, t in zip(segments, right, strict=True))
    )


def main(manifest: Path, foreign: list[str]) -> None:
    items, chance = read_dataset([manifest]), random.Random(0)
    print(manifest, dict(sum((score_text(MODEL, item, foreign, chance) for item in items), Counter())))
    decoded = joined([MODEL.transcribe(item.path) for item in items])
    for has_words in (True, False):
        counts = sum((score_cues(MODEL, decoded, has_words, chance) for _ in range(ROUNDS)), Counter())
        print("  cues", "with" if has_words else "without", "words:", dict(counts))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    MODEL = parakeet_cli.load()
    prose = re.findall(r"\b[a-z]+\b", (Path(__file__).parent.parent / "docs" / "how-it-works.md").read_text("utf-8"))
    for argument in sys.argv[1:]:
        main(Path(argument), prose)
