"""Fit the probe that predicts the end of a turn, and score it on each kind of speech and language that is left out.

    python scripts/fit_turns.py OUT.turns.npz KIND=MANIFEST...

A recording with `rttm_filepath` is played one speaker at a time. Any other is one turn. Each turn is followed by three
seconds of the room, and every pause after words is an example. Needs scikit-learn.
"""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import filterfalse, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.bench.dataset import Item, read_dataset
from parakeet_cli.engine.batcher import JobQueue
from parakeet_cli.engine.loading import Engine, load_engine, prepare_model
from parakeet_cli.engine.stream import POLL_SECONDS, WindowedStream
from parakeet_cli.models.calibration import TurnProbe, turn_features
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.pipeline.encoder import PipelineSettings
from parakeet_cli.pipeline.eou import END_OF_TURN_SHARES, Endpointer, end_of_turn_probability, ending_kind, wait_seconds
from parakeet_cli.pipeline.timeline import Origin
from parakeet_cli.pipeline.words import DecodedWord
from parakeet_cli.text.languages import NAMES
from parakeet_cli.units import SAMPLE_RATE, Floats, to_seconds

MARGIN_SECONDS, ROOM_SECONDS = 0.3, 3
FINAL_WIDTH = 2 * 640  # of an ending; the rest is from the middle layer
STRENGTH = 0.003  # the inverse of the penalty
USUAL_PAUSE_SECONDS, LONG_PAUSE_SECONDS = 0.65, 1.5
TIMING_SECONDS = 0.16  # a wait is counted from about this long before the end of its window
MAX_WEIGHT = 5  # of one pause


class Pause(NamedTuple):
    kind: str
    recording: str
    ending: Floats
    word: DecodedWord
    seconds: float  # until the next word of the turn; infinite at its end

    @property
    def is_over(self) -> bool:
        return self.seconds == math.inf


def sides(items: list[Item]) -> Iterator[tuple[str, list[Floats]]]:
    """Yield the turns of each speaker of a conversation, and then the other recordings of each language."""
    clips = defaultdict(list)
    for item in items:
        samples = np.concatenate(list(open_recording(item.path, item.selection).mono()))
        if not item.turns:
            clips[item.language or "en"].append(samples)
            continue
        turns = [list(run) for _, run in groupby(sorted(item.turns), key=lambda turn: turn.speaker)]
        spans = [(run[0].start, max(turn.end for turn in run), run[0].speaker) for run in turns]
        by_speaker = defaultdict(list)
        for index, (start, end, speaker) in enumerate(spans):
            before = max([0.0, *(span[1] for span in spans[:index])])
            after = spans[index + 1][0] if index + 1 < len(spans) else math.inf
            if max(before, end) <= min(after, end):  # another voice at its end would teach nothing
                first, last = max(start - MARGIN_SECONDS, min(before, start)), min(end + MARGIN_SECONDS, after)
                by_speaker[speaker].append((first, last))
        for own in by_speaker.values():
            yield item.path.stem, [samples[int(first * SAMPLE_RATE) : int(last * SAMPLE_RATE)] for first, last in own]
    yield from clips.items()


def room_of(samples: Floats) -> Floats:
    """Make room noise by repeating one of the recording's quietest tenths of a second."""
    tenths = samples[: len(samples) // 1600 * 1600].reshape(-1, 1600)
    return np.resize(tenths[np.argsort(tenths.std(axis=1))[len(tenths) // 30]], ROOM_SECONDS * SAMPLE_RATE)


def pauses_of(engine: Engine, kind: str, recording: str, turns: list[Floats]) -> list[Pause]:
    decoded, queue, rooms = [], JobQueue(engine.batcher), list(map(room_of, turns))

    class Watched(WindowedStream):
        def _stitch(self, submitted):
            window, result = submitted.window, submitted.job and submitted.job.future.result()
            if result and result.words:
                encoding = result.first_encoding
                ending = turn_features(encoding.frames, encoding.hidden) if window.is_last else None
                decoded.append((result.words, ending, window.center.stop))
            return super()._stitch(submitted)

    at_every_pause = Endpointer(1, fixed=0)
    stream = Watched(PipelineSettings(engine.model, Options()), queue, engine.stats, Origin(), None, at_every_pause)
    parts = [rooms[0], *(np.concatenate(pair) for pair in zip(turns, rooms, strict=True))]
    for part in parts:
        queue.wait_for_room()
        stream.feed(part)
        stream.poll(0)
    stream.end()
    while not stream.is_drained:
        stream.poll(POLL_SECONDS)
    limits = np.cumsum([len(part) for part in parts]) / SAMPLE_RATE - ROOM_SECONDS / 2
    pauses = []
    for (words, ending, stop), following in zip(decoded, [*decoded[1:], None], strict=False):
        start, resumed = to_seconds(words[-1].start), to_seconds(following[0][0].start) if following else math.inf
        is_over = limits.searchsorted(start) != limits.searchsorted(resumed)
        if ending is not None and np.isfinite(ending).all():
            seconds = math.inf if is_over else resumed - to_seconds(stop - 1) + TIMING_SECONDS
            pauses.append(Pause(kind, recording, ending, words[-1], seconds))
    return pauses


def fit(pauses: list[Pause]) -> TurnProbe:
    """Fit a logistic regression to each of the two layers, and average them.

    Within each kind, ends weigh as much as other pauses, so that it does not just learn to tell the kinds apart.
    Then a pause inside a turn weighs by its length, since a short one is outlasted by any wait.
    """
    kinds, counts = Counter(p.kind for p in pauses), Counter((p.kind, p.is_over) for p in pauses)
    shares = [min(kinds[p.kind] / 2 / counts[p.kind, p.is_over], MAX_WEIGHT) for p in pauses]
    lengths = [1 if p.is_over else min(p.seconds, LONG_PAUSE_SECONDS) / USUAL_PAUSE_SECONDS for p in pauses]
    shares = np.multiply(shares, lengths)
    endings, labels = np.array([pause.ending for pause in pauses]), [pause.is_over for pause in pauses]
    mean, deviation = endings.mean(axis=0), endings.std(axis=0) + 1e-6
    layers = np.split((endings - mean) / deviation, [FINAL_WIDTH], axis=1)
    models = [LogisticRegression(C=STRENGTH, max_iter=500).fit(layer, labels, shares) for layer in layers]
    weights = np.concatenate([model.coef_[0] for model in models]) / deviation / 2
    bias = np.mean([model.intercept_[0] for model in models]) - weights @ mean
    return TurnProbe(weights.astype(np.float32), np.float32(bias))


def with_log_odds(word: DecodedWord, log_odds: float | None) -> DecodedWord:
    return word._replace(ending=word.ending._replace(turn_log_odds=log_odds))


def outcome(pauses: list[Pause], probe: TurnProbe | None) -> str:
    log_odds = [probe and float(pause.ending @ probe.weights + probe.bias) for pause in pauses]
    words = [with_log_odds(pause.word, value) for pause, value in zip(pauses, log_odds, strict=True)]
    waits, seconds = (
        np.array([wait_seconds(end_of_turn_probability(w)) for w in words]),
        np.array([p.seconds for p in pauses]),
    )
    at_ends = waits[seconds == math.inf]
    cuts = 100 * (waits[seconds < math.inf] <= seconds[seconds < math.inf]).sum() / len(at_ends)
    return f"{cuts:4.0f} cuts for 100 turns at a mean wait of {at_ends.mean():.2f} s"


def gather(manifests: list[str]) -> list[Pause]:
    engine, named = load_engine(prepare_model(ModelChoice())), [text.split("=") for text in manifests]
    played = [(kind, *side) for kind, path in named for side in sides(read_dataset([Path(path)]))]
    with ThreadPoolExecutor(engine.setup.workers + 1) as pool:
        return [pause for side in pool.map(lambda side: pauses_of(engine, *side), played) for pause in side]


def compare(name: str, pauses: list[Pause], is_left_out: Callable[[Pause], bool]) -> None:
    own, probe = list(filter(is_left_out, pauses)), fit(list(filterfalse(is_left_out, pauses)))
    print(f"{name}, {sum(pause.is_over for pause in own)} turns")
    print(f"  fitted on the others: {outcome(own, probe)}\n  by punctuation alone:  {outcome(own, None)}")


def main(out: str, *manifests: str) -> None:
    pauses = gather(list(manifests))
    for mark in END_OF_TURN_SHARES:
        print(
            f"over after {mark}: {np.mean([pause.is_over for pause in pauses if ending_kind(pause.word) == mark]):.2f}"
        )
    for kind in dict.fromkeys(pause.kind for pause in pauses):
        compare(kind, pauses, lambda pause, kind=kind: pause.kind == kind)
    for language in sorted({pause.recording for pause in pauses if pause.recording in NAMES} - {"en"}):
        compare(language, pauses, lambda pause, language=language: pause.recording == language)
    np.savez_compressed(out, **fit(pauses)._asdict())


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
