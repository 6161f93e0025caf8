"""A model behind the real interface, whose language is tones: each pitch is a word.

`python -m tests.scripted ARGUMENTS` runs the command line on it.
"""

from functools import partial
from itertools import groupby

import numpy as np

from parakeet_cli import Model
from parakeet_cli.engine.loading import Engine, Setup
from parakeet_cli.events import Words
from parakeet_cli.models.features import log_mel
from parakeet_cli.models.interface import WindowModel
from parakeet_cli.models.vocabulary import Vocabulary

RATE, FRAME = 16_000, 1280
WORDS = ["One", "two", "three", "four", "five", "six.", "Seven", "eight,", "nine", "ten.", "café", "<i>&"]
PITCHES = [600 + 500 * index for index in range(len(WORDS))]
SENTENCES = "One two three four five six. _ Seven eight, nine ten. _ "


def tone(hz, frames):
    return (0.2 * np.sin(2 * np.pi * hz * np.arange(frames * FRAME) / RATE)).astype(np.float32)


def hush(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.001, round(seconds * RATE)).astype(np.float32)


BANDS = [int(log_mel(tone(hz, 1), 128)[4].argmax()) for hz in PITCHES]


def speak(script):
    """A word takes 0.4 s, with a frame of quiet at its end. `_` is a pause of 0.8 s, and `_2` one of 2 s."""
    parts = [
        np.zeros(round(float(word[1:] or 0.8) * RATE / FRAME) * FRAME, np.float32)
        if word.startswith("_")
        else np.pad(tone(PITCHES[WORDS.index(word)], 4), (0, FRAME))
        for word in script.split()
    ]
    samples = np.concatenate(parts)
    return samples + hush(len(samples) / RATE)


def said(script):
    return " ".join(word for word in script.split() if not word.startswith("_"))


class Encoder:
    """A frame is [token or -1, duration, position, movement]. It is deaf to windows over `deaf_over` frames."""

    bands = 128

    def __init__(self, deaf_over=1000, before=lambda features, cancel: None):
        self.deaf_over, self.before = deaf_over, before
        self.lengths = []

    def encode(self, features, steering, cancel):
        return self.frames(features, cancel), None

    def frames(self, features, cancel):
        self.before(features, cancel)
        count = -(-len(features) // 8)
        self.lengths.append(count)
        inner = np.pad(features, ((0, 8 * count - len(features)), (0, 0))).reshape(count, 8, -1)[:, 2:7, BANDS]
        steady = (inner.std(axis=1) < 0.005) & (inner.mean(axis=1) > 0.2)
        tokens = np.where(steady.any(axis=1), np.where(steady, inner.mean(axis=1), 0).argmax(axis=1), -1)
        for at in range(1, count - 1):  # a live source may bend a tone for a moment, which does not make it two words
            if tokens[at] < 0 <= tokens[at - 1] == tokens[at + 1] and inner[at, :, tokens[at - 1]].mean() > 0.2:
                tokens[at] = tokens[at - 1]
        frames = np.array([[-1, 1, at, 1000 * (-1) ** at * (tokens[at] >= 0)] for at in range(count)], np.float32)
        for token, run in groupby(range(count), key=tokens.__getitem__):
            places = list(run)
            if token >= 0 and count <= self.deaf_over:
                frames[places[0], :2] = token, min(len(places), 4)
        return frames


class Transducer:
    blank = len(WORDS)
    durations = (0, 1, 2, 3, 4)

    def predict(self, token, memory):
        return memory or (np.zeros(3),)

    def joint(self, frame, prediction):
        fresh = frame[0] >= 0 and not np.array_equal(prediction[0], frame[:3])
        scores = np.zeros(self.blank + 1 + len(self.durations), np.float32)
        scores[[int(frame[0]) if fresh else self.blank, self.blank + 1 + int(frame[1])]] = 20
        return scores, (frame[:3],)


def model(**faults):
    return WindowModel(Encoder(**faults), Transducer(), Vocabulary([*(f"▁{word}" for word in WORDS), "<blank>"]))


def loaded(workers=2, name="scripted", **faults):
    return Engine(model(**faults), name, Setup(workers=workers), ("en", "ru"))


def stream(loaded, live=False, **options):
    return Model(loaded).stream(live=live, **options)


def transcribe(loaded, samples, block=RATE, live=False, **options):
    opened = stream(loaded, live, **options)
    events = [event for at in range(0, len(samples), block) for event in opened.feed(samples[at : at + block])]
    return events + opened.finish()


def words(events):
    return [word for event in events if type(event) is Words for word in event.words]


def text(events):
    return " ".join(word.text for word in words(events))


class Source:
    """What a store gives in the place of a model's folder."""

    is_streaming, fingerprint = False, ""

    def __init__(self, name, precision, **faults):
        self.precision, self.faults = precision, faults

    def load(self, runtime):
        return model(**self.faults)


def never_fetched(name, precision):
    raise AssertionError("the model was fetched")


def store(**faults):
    return partial(Source, **faults)


if __name__ == "__main__":
    from parakeet_cli.cli.main import main
    from tests import scripted  # a cluster's workers cannot find what belongs to __main__

    main(scripted.store())
