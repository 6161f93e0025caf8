"""Runs that break off, and folders that are transcribed again and again."""

import json
import os
import shutil
import signal
import stat
import time
from pathlib import Path

import pytest

from parakeet_cli.batch import saving, watching
from parakeet_cli.cli.signals import Stopped
from parakeet_cli.errors import ModelError, OutputError
from tests.models.graphs import write_voice
from tests.scripted import SENTENCES, never_fetched, speak, store

LONG = (SENTENCES + "_2 nine _2 ") * 16
AGAIN = ["transcribe", "in", "-f", "json,srt", "-o", "out/", "--skip-existing"]


def journals():
    return list(Path(".cache").glob("journals*/*"))


def counting(limit=None):
    """A store whose model counts its encodings, and breaks down after so many."""
    calls = []

    def count(*_):
        if len(calls) == limit:
            raise ModelError("broken")
        calls.append(1)

    return store(before=count), calls


@pytest.mark.parametrize("flags", [[], ["--eou"], ["--chunking", "fixed"], ["--speakers", "--speaker-model", "v.onnx"]])
def test_a_second_run_goes_on_from_the_journal_and_gives_the_same_bytes(command, recording, flags):
    write_voice(Path("v.onnx"))
    line = ["transcribe", recording("a.wav", LONG), "-f", "json", "--threads", 1, *flags]
    unbroken, all_calls = counting()
    whole = command(*line, store=unbroken)
    assert whole.code == 0 and not journals()
    assert command(*line, store=counting(len(all_calls) * 3 // 4)[0]).code == 3
    (journal,) = journals()
    assert stat.S_IMODE(journal.stat().st_mode) == 0o600 and stat.S_IMODE(journal.parent.stat().st_mode) == 0o700
    journal.write_bytes(journal.read_bytes()[:-9] + b"\0" * 20)  # as a power cut leaves it
    second, calls = counting()
    assert command(*line, store=second) == (0, whole.out, "a.wav: going on from an earlier run\n")
    assert 0 < len(calls) < len(all_calls) / 2 and not journals()


@pytest.mark.parametrize("change", ["recording", "option", "model"])
def test_a_changed_recording_option_or_model_starts_afresh(command, recording, change):
    line = ["transcribe", recording("a.wav", LONG)]
    command(*line, store=counting(10)[0])
    facts = os.stat("a.wav")
    if change == "recording":
        recording("a.wav", LONG.replace("two", "nine"))
        os.utime("a.wav", ns=(facts.st_atime_ns, facts.st_mtime_ns))
    more = {"option": ["--language", "en"], "model": ["--precision", "fp32"]}.get(change, [])
    ran = command(*line, *more, store=store())
    assert (ran.code, ran.err, "two" in ran.out) == (0, "", change != "recording")


def test_an_abandoned_journal_expires(command, parakeet, recording):
    command("transcribe", recording("a.wav", LONG), store=counting(10)[0])
    parakeet("transcribe", recording("b.wav"))
    (journal,) = journals()
    os.utime(journal, (0, time.time() - 8 * 24 * 3600))
    parakeet("transcribe", "b.wav")
    assert not journals()


def test_ctrl_c_says_how_far_it_came(parakeet, recording, monkeypatch, capfd):
    def interrupt(tasks, first, index, done, duration):
        if done > 60:
            raise Stopped(signal.SIGINT)

    monkeypatch.setattr("parakeet_cli.cli.batch.show_progress", interrupt)
    with pytest.raises(Stopped):
        parakeet("transcribe", recording("a.wav", LONG), "-o", "a.txt")
    said = capfd.readouterr().err
    assert said.startswith("a.wav: stopped at 1:0") and said.endswith("of 2:40; the same command goes on from there\n")
    assert journals() and not Path("a.txt").exists()


@pytest.fixture
def archive(parakeet, recording):
    recording("in/a.wav", "_ One two six. _")
    assert parakeet(*AGAIN).code == 0


def correct(old="two", new="too"):
    document = json.loads(Path("out/a.json").read_text())
    document["segments"][0]["text"] = document["segments"][0]["text"].replace(old, new)
    Path("out/a.json").write_text(json.dumps(document))


@pytest.mark.parametrize("script", ["_ One two six. _ nine _", "_ One nine six. _"])
def test_a_recording_that_has_changed_is_done_again(archive, parakeet, recording, script):
    recording("in/a.wav", script)
    assert parakeet(*AGAIN) == (0, "", "")
    assert "nine" in Path("out/a.srt").read_text() and "nine" in Path("out/a.json").read_text()
    assert parakeet(*AGAIN).err == "0 transcribed, 1 already done\n"


@pytest.mark.parametrize("edited", ["out/a.json", "out/a.srt"])
def test_an_edited_text_outlives_a_change_of_its_recording(archive, parakeet, recording, edited):
    Path(edited).write_text(Path(edited).read_text().replace("two", "too"))
    recording("in/a.wav", "_ nine _")
    for _ in range(2):
        ran = parakeet(*AGAIN)
        assert ran.code == 0 and f"warning: {edited} is from before" in ran.err and "has been edited" in ran.err
        assert "too" in Path(edited).read_text() and "too" in Path("out/a.srt").read_text()


@pytest.mark.parametrize("has_notes", [True, False])
def test_other_formats_come_from_the_corrected_json(archive, command, has_notes):
    correct()
    if not has_notes:
        os.remove("out/.a.json.made"), os.remove("out/a.srt")
    assert command(*AGAIN, "-f", "txt", store=never_fetched).code == 0
    assert Path("out/a.txt").read_text() == "One too six.\n" and "too" in Path("out/a.srt").read_text()
    correct("too", "to")
    assert command("render", "out", "-f", "srt,txt", "-o", "out/", "--skip-existing").code == 0
    assert Path("out/a.txt").read_text() == "One to six.\n" and "One to six." in Path("out/a.srt").read_text()


def test_a_missing_format_is_what_the_first_run_would_have_written(parakeet, command, recording):
    flags = ["--replace", "two=two two", "-o", "out/", "--skip-existing"]
    parakeet("transcribe", recording("a.wav"), "-f", "json", *flags)
    command("transcribe", "a.wav", *flags, store=never_fetched)
    assert Path("out/a.txt").read_text() == "One two two six.\n"


def test_json_with_other_options_or_of_another_program_is_not_used(archive, parakeet, recording):
    parakeet("transcribe", "in", "-o", "out/", "--skip-existing", "--end", 1.2)
    assert Path("out/a.txt").read_text() == "One\n"
    Path("out/b.json").write_text('{"title": "a video"}')
    parakeet("transcribe", recording("b.wav"), "-o", "out/", "--skip-existing")
    assert Path("out/b.txt").read_text() == "One two six.\n"


def test_aligned_subtitles_are_not_taken_for_an_outdated_transcript(archive, parakeet, recording):
    Path("mine.txt").write_text("ONE TWO SIX")
    assert parakeet("align", "out/a.json", "mine.txt", "-o", "out/a.srt", "--overwrite").code == 0
    recording("in/a.wav", "_ nine _")
    parakeet(*AGAIN)
    assert "ONE TWO SIX" in Path("out/a.srt").read_text()


@pytest.mark.parametrize("has_notes", [True, False])
def test_a_copy_of_the_tree_is_finished(archive, command, monkeypatch, has_notes):
    for name in ("in", "out"):
        ignore = None if has_notes else shutil.ignore_patterns("*.made")
        shutil.copytree(name, f"copy/{name}", ignore=ignore, copy_function=shutil.copyfile)
    monkeypatch.chdir("copy")
    assert command(*AGAIN, store=never_fetched) == (0, "", "0 transcribed, 1 already done\n")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_an_output_that_is_replaced_keeps_its_permissions(archive, parakeet, mode):
    os.chmod("out/a.srt", mode)
    parakeet("transcribe", "in", "-f", "srt", "-o", "out/", "--overwrite")
    assert stat.S_IMODE(os.stat("out/a.srt").st_mode) == mode


def test_a_folder_whose_every_write_fails_stops(parakeet, recording, monkeypatch):
    def full(path, *_):
        raise OutputError(f"cannot write {path}")

    monkeypatch.setattr(saving, "replacing", full)
    for name in "abcdef":
        recording(f"in/{name}.wav")
    ran = parakeet("transcribe", "in", "-o", "out/")
    assert ran.code == 4 and ran.err.count("cannot write") == 2 and "stopped" in ran.err


def test_a_file_is_ready_only_once_it_has_stopped_growing(monkeypatch):
    os.mkdir("in")
    clock = [0.0]

    def sleep(seconds):
        clock[0] += seconds
        if clock[0] < 10 or clock[0] == 20:
            with open("in/a.wav", "ab") as file:
                file.write(b"more")

    monkeypatch.setattr(watching, "time", type("Clock", (), {"sleep": sleep, "monotonic": lambda: clock[0]}))
    looks = watching.settled_in([Path("in")])
    assert [(next(looks)[0], clock[0]) for _ in range(2)] == [({Path("in/a.wav")}, 12.5), ({Path("in/a.wav")}, 23)]


def test_watching_goes_on_to_later_files_and_past_a_bad_one(spawn, recording):
    recording("in/a.wav"), Path("in/bad.wav").write_text("not audio")
    process = spawn("transcribe", "in", "--watch", "-o", "out", text=True)
    assert [process.stderr.readline().split()[:2] for _ in range(3)] == [
        ["watching", "in;"],
        ["in/a.wav", "is"],
        ["error:", "in/bad.wav"],
    ]
    recording("in/later/b.wav", speak("_ nine _"))
    assert process.stderr.readline() == "in/later/b.wav is done\n"
    process.send_signal(signal.SIGINT)
    assert (process.wait(30), process.stderr.read()) == (-signal.SIGINT, "")
    assert (Path("out/a.txt").read_text(), Path("out/later/b.txt").read_text()) == ("One two six.\n", "nine\n")


def test_only_folders_can_be_watched(command, recording):
    command("transcribe", recording("in/a.wav"), "--watch", store=never_fetched).refused(2, "folders")
    command("transcribe", "in", "--watch", "-f", "srt", store=never_fetched).refused(2, "-o FOLDER")
