"""Whatever people do to their recordings and outputs, in any order, no text is lost and a finished run is finished.

Every sentence and every correction is unique, so it can be looked for. HISTORIES=500 runs more of them.
"""

import json
import os
import random
import re
import shutil
import signal
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
import soundfile

from parakeet_cli.cli.main import run
from parakeet_cli.cli.signals import Stopped
from tests import scripted
from tests.models.graphs import write_voice

DIGITS = ["two", "three", "four", "five", "nine"]
UNIQUE = re.compile(rf"Seven(?: (?:{'|'.join(DIGITS)})){{3}} six|Fix\d+")
PLACES = [Path(name) for name in ("mon/a.wav", "mon/a.flac", "mon/a.2.wav", "tue/a.wav")]


def outputs(pattern="*"):
    return sorted(path for folder in ("out", "subs") for path in Path(folder).glob(pattern) if path.name[0] != ".")


def texts_in(paths):
    return {found for path in paths for found in UNIQUE.findall(" ".join(path.read_text().split()))}


class History:
    """The model of a user. Each step is a method, which makes its own random choices."""

    def __init__(self, seed):
        for name in ("mon", "tue", "scripts"):
            os.mkdir(name)
        self.random, self.numbers = random.Random(seed), count()
        self.recordings = {}  # the sentences of each
        self.written = []  # the files that runs have written, the latest first
        self.write(PLACES[0], [self.sentence()])

    def step(self):
        weights = {self.add_or_replace: 1, self.grow: 3, self.move_or_copy: 1, self.align: 1, self.transcribe: 6}
        weights |= {self.transcribe_without_resuming: 0.5}
        weights |= {self.correct: 3, self.delete: 1.5} if outputs() else {}
        weights |= {self.render: 3, self.name_a_voice: 1} if outputs("*.json") else {}
        (step,) = self.random.choices(list(weights), list(weights.values()))
        print(step.__name__)  # noqa: T201 (pytest shows the history if it fails)
        step()

    def sentence(self):
        number = next(self.numbers)
        return f"Seven {' '.join(DIGITS[number // 5**place % 5] for place in range(3))} six"

    def latest(self, pattern="*"):
        """People mostly work on what was written last."""
        paths = sorted(outputs(pattern), key=self.written.index)
        return self.random.choice(paths[:2] if self.random.random() < 0.7 else paths)

    def write(self, path, sentences):
        self.recordings[path] = sentences
        soundfile.write(path, scripted.speak("_ " + " ".join(f"{one}. _2.4" for one in sentences)), scripted.RATE)

    def add_or_replace(self):
        self.write(self.random.choice(PLACES), [self.sentence() for _ in range(self.random.randint(1, 2))])

    def grow(self):
        path = self.random.choice(list(self.recordings))
        self.write(path, [*self.recordings[path], self.sentence()])

    def move_or_copy(self):
        path, to = self.random.choice(list(self.recordings)), self.random.choice(PLACES)
        if path != to and path.suffix == to.suffix:
            is_copy = self.random.random() < 0.5
            (shutil.copy2 if is_copy else os.replace)(path, to)
            self.recordings[to] = self.recordings[path] if is_copy else self.recordings.pop(path)

    def correct(self):
        path, fix = self.latest(), f"Fix{next(self.numbers)}"
        if path.suffix == ".json":
            document = json.loads(path.read_text())
            document["segments"][0]["text"] = f"{fix} {document['segments'][0]['text']}"
            path.write_text(json.dumps(document))
        else:
            path.write_text(path.read_text().replace("Seven", f"{fix} Seven", 1))

    def delete(self):
        self.latest().unlink()

    def transcribe(self):
        folder = self.random.choice(list(self.recordings)).parent
        kinds = self.random.choice(["json,srt", "json,srt", "json", "srt", "txt,json"])
        if self.finishes(["transcribe", folder, "--speakers", "-f", kinds, "-o", "out/", "--skip-existing"]):
            for kind in kinds.split(","):
                held = [texts_in([path]) for path in outputs(f"*.{kind}")]
                for path, sentences in self.recordings.items():
                    assert path.parent != folder or any(texts >= set(sentences) for texts in held)

    def transcribe_without_resuming(self):
        self.attempt(["transcribe", self.random.choice(list(self.recordings)), "-f", "json,srt", "-o", "out/"])

    def render(self):
        saved, to = self.latest("*.json"), self.random.choice(["out/", "subs/"])
        if self.finishes(["render", saved, "-f", "srt", "-o", to, "--skip-existing"]):
            assert any(texts_in([path]) >= texts_in([saved]) for path in Path(to).glob("*.srt"))

    def align(self):
        path, sentences = self.random.choice(list(self.recordings.items()))
        script, to = Path("scripts", f"{sentences[-1]}.txt"), self.random.choice(["out/", "subs/"])
        text = script.read_text() if script.exists() else " ".join(f"{one}." for one in sentences)
        script.write_text(text.replace(" six.", f" six Fix{next(self.numbers)}.", 1))
        self.finishes(["align", path, script, "-f", "srt", "-o", to, "--skip-existing"])

    def name_a_voice(self):
        run(["voices", "add", "Ana", str(self.latest("*.json"))])
        self.attempt(["voices", "apply", "out"])

    def attempt(self, line):
        """Return the run's status, or None if it was interrupted before or after a rename, or while decoding."""
        stop = self.random.randrange(12) if self.random.random() < 0.3 else None
        steps, rename, status = count(), Path.replace, None

        def step(*_):
            if next(steps) == stop:
                raise Stopped(signal.SIGINT)

        def renaming(path, to):
            step(), rename(path, to), self.written.insert(0, Path(os.path.relpath(to))), step()

        print(*line, f"(stops at {stop})")  # noqa: T201
        before = texts_in(outputs())
        progress = patch("parakeet_cli.cli.batch.show_progress", step)
        with patch.object(Path, "replace", renaming), progress, suppress(Stopped):
            status = run(list(map(str, line)), scripted.store())
        assert before <= texts_in(outputs())
        return status

    def finishes(self, line):
        if (status := self.attempt(line)) is None:
            return False
        files = {path: path.stat().st_ino for path in outputs()}
        assert (status, run(list(map(str, line)), scripted.never_fetched)) == (0, 0)
        assert files == {path: path.stat().st_ino for path in outputs()}
        return True


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 24))))
def test_no_text_is_lost_and_a_finished_run_leaves_nothing_to_do(monkeypatch, seed):
    monkeypatch.setenv("PARAKEET_SPEAKER_MODEL", str(write_voice(Path("voice.onnx"))))
    history = History(seed)
    for _ in range(30):
        history.step()
