"""Whatever people do to their recordings and outputs, in any order, no text is lost and a finished run is finished.

Every sentence and every correction is unique, so it can be looked for. HISTORIES=500 runs more of them.
"""

import json
import os
import re
import shutil
import signal
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
import soundfile
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from parakeet_cli.cli.main import run
from parakeet_cli.cli.signals import Stopped
from tests import scripted
from tests.models.graphs import write_voice

DIGITS = ["two", "three", "four", "five", "nine"]
UNIQUE = re.compile(rf"Seven(?: (?:{'|'.join(DIGITS)})){{3}} six|Fix\d+")
places = st.sampled_from([Path(name) for name in ("mon/a.wav", "mon/a.flac", "mon/a.2.wav", "tue/a.wav")])
folders = st.sampled_from(["mon", "tue"])
formats = st.sampled_from(["json,srt", "json,srt", "json", "srt", "txt,json"])
targets = st.sampled_from(["out/", "subs/"])
choices = st.integers(0, 20)  # among what there is at the time
stops = st.none() | st.integers(0, 12)  # the steps after which a run is interrupted


def outputs(pattern="*"):
    return sorted(path for folder in ("out", "subs") for path in Path(folder).glob(pattern) if path.name[0] != ".")


def texts_in(paths):
    return {found for path in paths for found in UNIQUE.findall(" ".join(path.read_text().split()))}


def one_of(things, choice):
    return things[choice % len(things)]


class History(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        for name in ("mon", "tue", "scripts"):
            (folder / name).mkdir(parents=True)
        os.chdir(folder)
        self.numbers = count()
        self.recordings = {}  # the sentences of each

    def sentence(self):
        number = next(self.numbers)
        return f"Seven {' '.join(DIGITS[number // 5**place % 5] for place in range(3))} six"

    def write(self, path, sentences):
        self.recordings[path] = sentences
        soundfile.write(path, scripted.speak("_ " + " ".join(f"{one}. _2.4" for one in sentences)), scripted.RATE)

    @initialize()
    def begin(self):
        self.add_or_replace(Path("mon/a.wav")), self.add_or_replace(Path("tue/a.wav"))
        self.transcribe("mon", "json,srt", None)

    @rule(path=places)
    def add_or_replace(self, path):
        self.write(path, [self.sentence()])

    @rule(choice=choices)
    def grow(self, choice):
        path = one_of(list(self.recordings), choice)
        self.write(path, [*self.recordings[path], self.sentence()])

    @rule(choice=choices, to=places, is_copy=st.booleans())
    def move_or_copy(self, choice, to, is_copy):
        if (path := one_of(list(self.recordings), choice)) != to and path.suffix == to.suffix:
            (shutil.copy2 if is_copy else os.replace)(path, to)
            self.recordings[to] = self.recordings[path] if is_copy else self.recordings.pop(path)

    @precondition(lambda _: outputs())
    @rule(choice=choices)
    def correct(self, choice):
        path, fix = one_of(outputs(), choice), f"Fix{next(self.numbers)}"
        if path.suffix == ".json":
            document = json.loads(path.read_text())
            document["segments"][0]["text"] = f"{fix} {document['segments'][0]['text']}"
            path.write_text(json.dumps(document))
        else:
            path.write_text(path.read_text().replace("Seven", f"{fix} Seven", 1))

    @precondition(lambda _: outputs())
    @rule(choice=choices)
    def delete(self, choice):
        one_of(outputs(), choice).unlink()

    @rule(folder=folders, kinds=formats, stop=stops)
    def transcribe(self, folder, kinds, stop):
        own = [sentences for path, sentences in self.recordings.items() if path.parent.name == folder]
        line = ["transcribe", folder, "--speakers", "-f", kinds, "-o", "out/", "--skip-existing"]
        if own and self.finishes(line, stop):
            for kind in kinds.split(","):
                held = [texts_in([path]) for path in outputs(f"*.{kind}")]
                assert all(any(texts >= set(sentences) for texts in held) for sentences in own)

    @rule(folder=folders)
    def transcribe_without_resuming(self, folder):
        self.attempt(["transcribe", folder, "-f", "json,srt", "-o", "out/"])

    @precondition(lambda _: outputs("*.json"))
    @rule(choice=choices, to=targets, stop=stops)
    def render(self, choice, to, stop):
        saved = one_of(outputs("*.json"), choice)
        if self.finishes(["render", str(saved), "-f", "srt", "-o", to, "--skip-existing"], stop):
            assert any(texts_in([path]) >= texts_in([saved]) for path in Path(to).glob("*.srt"))

    @rule(choice=choices, to=targets, is_corrected=st.booleans(), stop=stops)
    def align(self, choice, to, is_corrected, stop):
        path, sentences = one_of(list(self.recordings.items()), choice)
        script = Path("scripts", f"{sentences[-1]}.txt")
        text = script.read_text() if script.exists() else " ".join(f"{one}." for one in sentences)
        script.write_text(text.replace(" six.", f" six Fix{next(self.numbers)}.", is_corrected))
        self.finishes(["align", str(path), str(script), "-f", "srt", "-o", to, "--skip-existing"], stop)

    @precondition(lambda _: outputs("*.json"))
    @rule(choice=choices, stop=stops)
    def name_a_voice(self, choice, stop):
        run(["voices", "add", "Ana", str(one_of(outputs("*.json"), choice))])
        self.attempt(["voices", "apply", "out"], stop)

    def attempt(self, line, stop=None):
        """Return the run's status, or None if it was interrupted before or after a rename, or while decoding."""
        steps, rename, status = count(), Path.replace, None

        def step(*_):
            if next(steps) == stop:
                raise Stopped(signal.SIGINT)

        def renaming(path, to):
            step(), rename(path, to), step()

        before = texts_in(outputs())
        progress = patch("parakeet_cli.cli.batch.show_progress", step)
        with patch.object(Path, "replace", renaming), progress, suppress(Stopped):
            status = run(line, scripted.store())
        assert before <= texts_in(outputs())
        return status

    def finishes(self, line, stop):
        if (status := self.attempt(line, stop)) is None:
            return False
        files = {path: path.stat().st_ino for path in outputs()}
        assert (status, run(line, scripted.never_fetched)) == (0, 0)
        assert files == {path: path.stat().st_ino for path in outputs()}
        return True


@pytest.mark.parametrize("number", range(2))
def test_no_text_is_lost_and_a_finished_run_leaves_nothing_to_do(tmp_path, monkeypatch, number):
    monkeypatch.setenv("PARAKEET_SPEAKER_MODEL", str(write_voice(tmp_path / "voice.onnx")))
    numbers = count()

    @seed(number)
    def history():
        folder = tmp_path / str(next(numbers))
        monkeypatch.setenv("XDG_DATA_HOME", str(folder / ".data"))
        return History(folder)

    examples = int(os.environ.get("HISTORIES", 15))
    limits = settings(max_examples=examples, stateful_step_count=30, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(history, settings=limits)
