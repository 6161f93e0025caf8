import os
import signal
from pathlib import Path

import pytest

from parakeet_cli.batch import saving, watching
from parakeet_cli.errors import OutputError
from tests.platforms import native, send_signal, status_after
from tests.scripted import never_fetched, speak


class Enough(Exception):
    pass


class Clock:
    """The watcher's time. Each event happens at its second, and the last ends the watch."""

    def __init__(self, monkeypatch, events):
        self.now, self.events, self.sleeps = 0.0, dict(events), []
        monkeypatch.setattr(watching, "time", self)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.sleeps.append(seconds)
        for time in [time for time in self.events if time <= self.now]:
            self.events.pop(time)()
        if not self.events:
            raise Enough


@pytest.fixture
def watch(parakeet, monkeypatch, capfd):
    def run(events=(), until=20):
        Clock(monkeypatch, {**dict(events), until: lambda: None})
        with pytest.raises(Enough):
            parakeet("transcribe", "in", "--watch", "-o", "out")
        return capfd.readouterr().err

    return run


def texts():
    return {path.name: path.read_text() for path in Path("out").glob("*.txt")}


def test_a_file_is_ready_only_once_it_has_stopped_growing(monkeypatch):
    def grow():
        with open("in/a.wav", "ab") as file:
            file.write(b"more")

    os.mkdir("in")
    clock = Clock(monkeypatch, dict.fromkeys([*range(10), 20, 99], grow))
    looks = iter(watching.Watcher([Path("in")]))
    assert [(next(looks)[0], clock.now) for _ in range(2)] == [({Path("in/a.wav")}, 12), ({Path("in/a.wav")}, 23)]


def test_a_slow_scan_is_followed_by_a_short_sleep(monkeypatch):
    def slow(folder):
        clock.now += 60
        return [], []

    clock = Clock(monkeypatch, {1: lambda: None})
    monkeypatch.setattr(watching, "recordings_in", slow)
    with pytest.raises(Enough):
        next(iter(watching.Watcher([Path("in")])))
    assert clock.sleeps == [30]


def test_a_recording_that_takes_the_name_of_an_earlier_one_gets_its_own_text(watch, recording):
    recording("in/a.wav", "_ One _")
    watch({10: lambda: os.replace(recording("next.wav", "_ two _"), "in/a.wav")})
    assert texts() == {"a.txt": "One\n", "a.2.txt": "two\n"}


def test_what_is_done_at_the_start_is_left_alone(watch, recording):
    recording("in/a.wav"), watch(), Path("out/a.txt").write_text("mine")
    assert "is done" not in watch() and texts() == {"a.txt": "mine"}


def test_failed_writes_are_named_once_and_tried_again(watch, recording, monkeypatch):
    def full(path, *_):
        raise OutputError(f"cannot write {path}")

    for name in "abc":
        recording(f"in/{name}.wav")
    working = saving.replacing
    monkeypatch.setattr(saving, "replacing", full)
    said = watch({60: lambda: monkeypatch.setattr(saving, "replacing", working)}, until=120)
    assert said.count("cannot write") == said.count("is done") == len(texts()) == 3


def test_a_file_that_could_not_be_opened_is_tried_again(watch, recording, monkeypatch):
    def denied(*_, **__):
        raise PermissionError("denied")

    recording("in/a.wav")
    monkeypatch.setattr("parakeet_cli.audio.decode.reader.open", denied, raising=False)
    said = watch({10: lambda: monkeypatch.setattr("parakeet_cli.audio.decode.reader.open", open)}, until=30)
    assert said.count("cannot open") == 1 and texts() == {"a.txt": "One two six.\n"}


def test_a_file_of_an_unknown_kind_is_named_once(watch, recording):
    recording("in/a.wav").rename("in/a.xyz")
    assert watch().count(native("in/a.xyz")) == 1


def test_watching_goes_on_to_later_files_and_past_a_bad_one(spawn, recording):
    recording("in/a.wav"), Path("in/bad.wav").write_text("not audio")
    process = spawn("transcribe", "in", "--watch", "-o", "out", text=True)
    assert [process.stderr.readline().split()[:2] for _ in range(3)] == [
        ["watching", "in;"],
        [native("in/a.wav"), "is"],
        ["error:", native("in/bad.wav")],
    ]
    recording("in/later/b.wav", speak("_ nine _"))
    assert process.stderr.readline() == native("in/later/b.wav is done\n")
    send_signal(process)
    assert (process.wait(30), process.stderr.read()) == (status_after(signal.SIGINT), "")
    assert (Path("out/a.txt").read_text(), Path("out/later/b.txt").read_text()) == ("One two six.\n", "nine\n")


def test_only_folders_can_be_watched(command, recording):
    command("transcribe", recording("in/a.wav"), "--watch", store=never_fetched).refused(2, "folders")
    command("transcribe", "in", "--watch", "-f", "srt", store=never_fetched).refused(2, "-o FOLDER")
