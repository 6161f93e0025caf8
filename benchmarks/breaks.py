"""Score the breaks of lines and cues against printed punctuation.

    python benchmarks/breaks.py LANGUAGE=TEXT_FILE...

The commas, colons and semicolons are hidden, and the words are given an even pace. A break inside a sentence counts as
right if the print has one of those marks there.
"""

import argparse
from pathlib import Path

import sentencex

from parakeet_cli import Segment, Transcript, Word, render

WORD_SECONDS = 0.36
HIDDEN_MARKS = ",;:"


def score(language: str, text: str) -> tuple[int, int, int]:
    """Return the numbers of cues, of breaks inside sentences, and of those at a hidden mark."""
    cues = breaks = right = 0
    for printed in filter(None, map(str.split, sentencex.segment(language, " ".join(text.split())))):
        times = [(n * WORD_SECONDS, (n + 1) * WORD_SECONDS) for n in range(len(printed))]
        pairs = zip(printed, times, strict=True)
        words = tuple(Word(word.rstrip(HIDDEN_MARKS) or word, *time, 1.0, language=language) for word, time in pairs)
        blocks = render(Transcript((Segment(words),), (), words[-1].end + 9, ""), "srt").strip().split("\n\n")
        cues, done = cues + len(blocks), 0
        for line in [line for block in blocks for line in block.splitlines()[2:]][:-1]:
            done += len(line.split())
            breaks += 1
            right += printed[done - 1][-1] in HIDDEN_MARKS
    return cues, breaks, right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("texts", nargs="+")
    for argument in parser.parse_args().texts:
        language, _, path = argument.partition("=")
        cues, breaks, right = score(language, Path(path).read_text("utf-8-sig"))
        print(f"{Path(path).name}: {cues} cues; {right} of {breaks} breaks are at a printed mark")
