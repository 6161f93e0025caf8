"""Score the glossary: learn each term from its first wrong occurrence, and transcribe everything again with them all.

    python benchmarks/glossary.py MANIFEST... [--terms N] [--timed-terms N]

If fewer than N terms were wrong, long words that the model had right are learnt too. They only count as a danger.
"""

import argparse
import time
from collections import Counter
from functools import partial
from pathlib import Path

from parakeet_cli.align import transcribed_with_frames
from parakeet_cli.align.anchors import anchors, spoken_words
from parakeet_cli.align.corrections import Correction, corrections_in
from parakeet_cli.archive.glossary import term_of
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import Item, read_dataset
from parakeet_cli.engine.loading import Engine, load_engine, prepare_model
from parakeet_cli.engine.transcription import Transcription
from parakeet_cli.events import Word
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.text.glossary import Glossary, Term
from parakeet_cli.text.terms import bare_term, commonness
from parakeet_cli.text.words import normalise_word

LONG_WORD_LETTERS = 6


def keys_of(texts: list[str]) -> list[str]:
    return [key for text in texts if (key := normalise_word(bare_term(text)))]


def right_words(reference: list[str], words: list[Word]) -> dict[int, Word]:
    """Return the transcript's word for each word of the reference that it has right."""
    return {at: words[own] for at, own in anchors(reference, keys_of([word.text for word in words]))}


def transcribe(engine: Engine, item: Item, terms: list[Term]) -> list[Word]:
    opener = partial(open_recording, item.path, item.selection)
    return spoken_words(Transcription(engine, Options(glossary=Glossary.of(terms)), opener).transcript())


def learn(engine: Engine, item: Item, wrong: dict[str, Term], right: dict[str, Term]) -> list[Word]:
    """Add the recording's new terms to `wrong`, and its long words to `right`. Return its plain words."""
    with transcribed_with_frames(engine, Options(), partial(open_recording, item.path, item.selection)) as heard:
        words = spoken_words(heard.transcript)
        for correction in corrections_in(item.text.split(), words) or ():
            wrong.setdefault(correction.term.lower(), term_of(correction, engine, heard.aligner))
        for word in right_words(keys_of(item.text.split()), words).values():
            if len(text := bare_term(word.text)) >= LONG_WORD_LETTERS and text.lower() not in right:
                right[text.lower()] = term_of(Correction(text, text, word.start, word.end), engine, heard.aligner)
    return words


def score(item: Item, plain: list[Word], words: list[Word], wrong: dict[str, Term], learnt: set[str]) -> Counter:
    """Count one recording. `learnt` has the terms whose first wrong occurrence has gone by, and is added to."""
    reference, counts = keys_of(item.text.split()), Counter()
    was_right, is_right = right_words(reference, plain), right_words(reference, words)
    for name, term in wrong.items():
        own = keys_of(term.text.split())
        for at in (at for at in range(len(reference)) if reference[at : at + len(own)] == own):
            before, after = (int(all(at + n in right for n in range(len(own)))) for right in (was_right, is_right))
            if name in learnt:
                counts.update({"later": 1, "later, right": after, "later, right without the glossary": before})
                print("" if after else f"  {term.text} is still wrong at word {at}\n", end="")
            elif not before:
                learnt.add(name)
    counts["right words"] = len(was_right)
    for at in sorted(was_right.keys() - is_right.keys()):
        word = was_right[at]
        if term := next((new for new in words if new.original and new.start < word.end and word.start < new.end), None):
            counts["right words replaced"] += 1
            print(f"  {word.text} became {term.text}")
    return counts


def main(manifests: list[Path], terms: int, timed_terms: int) -> None:
    engine, items = load_engine(prepare_model(ModelChoice())), read_dataset(manifests)
    wrong, right, learnt, total = {}, {}, set(), Counter()
    plain = [learn(engine, item, wrong, right) for item in items]
    rarest = sorted(right.keys() - wrong.keys(), key=lambda text: (commonness(text, "en"), text))
    every = [*wrong.values(), *(right[text] for text in rarest)]
    used = every[: max(terms, len(wrong))]
    for item, before in zip(items, plain, strict=True):
        counts = score(item, before, transcribe(engine, item, used), wrong, learnt)
        print(item.path.name, dict(counts))
        total.update(counts)
    print(f"{len(used)} terms, of which {len(wrong)} were wrong:", dict(total))

    if timed_terms:
        print_cost(engine, items[0], every[:timed_terms])


def print_cost(engine: Engine, item: Item, timed: list[Term]) -> None:
    glossaries = {"none": [], "with sounds": timed, "spellings only": [Term(term.text) for term in timed]}
    seconds = Counter()
    transcribe(engine, item, [])  # the first run is slower
    for name in [*glossaries, *reversed(glossaries)]:
        began = time.process_time()
        transcribe(engine, item, glossaries[name])
        seconds[name] += time.process_time() - began
    print(
        f"CPU time with {len(timed)} terms:", {name: round(own / seconds["none"], 3) for name, own in seconds.items()}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--terms", type=int, default=100)
    parser.add_argument("--timed-terms", type=int, default=1000)
    main(**vars(parser.parse_args()))
