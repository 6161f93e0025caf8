"""Runs that break off, and go on from their journal."""

import os
import signal
import time
from pathlib import Path

import pytest

from parakeet_cli.cli.signals import Stopped
from parakeet_cli.engine.journal import Journal
from parakeet_cli.errors import ModelError
from parakeet_cli.pipeline.recognise import WindowResult
from parakeet_cli.pipeline.words import DecodedWord, Ending, Opening
from tests.models.graphs import write_voice
from tests.platforms import as_stored, mode_of
from tests.scripted import SENTENCES, store

LONG = (SENTENCES + "_2 nine _2 ") * 16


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


@pytest.mark.parametrize("changes", [False, True])
def test_a_resumed_run_has_the_terms_that_the_glossary_has_then(command, parakeet, recording, changes):
    line = ["transcribe", recording("a.wav", LONG), "-f", "json", "--threads", 1]
    assert command("glossary", "add", "Tuthri", "--sounds-like", "two three").code == 0
    assert command(*line, store=counting(8)[0]).code == 3
    if changes:
        assert command("glossary", "add", "Forfive", "--sounds-like", "four five").code == 0
    second = parakeet(*line)
    assert second.out == parakeet(*line).out and ("going on" in second.err) != changes and '"original"' in second.out


@pytest.mark.parametrize("flags", [[], ["--eou"], ["--chunking", "fixed"], ["--speakers", "--speaker-model", "v.onnx"]])
def test_a_second_run_goes_on_from_the_journal_and_gives_the_same_bytes(command, recording, flags):
    write_voice(Path("v.onnx"))
    line = ["transcribe", recording("a.wav", LONG), "-f", "json", "--threads", 1, *flags]
    unbroken, all_calls = counting()
    whole = command(*line, store=unbroken)
    assert whole.code == 0 and not journals()
    assert command(*line, store=counting(len(all_calls) * 3 // 4)[0]).code == 3
    (journal,) = journals()
    assert mode_of(journal) == as_stored(0o600) and mode_of(journal.parent) == as_stored(0o700, folder=True)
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


@pytest.mark.parametrize("damage", ["a word", "the header", "the end"])
def test_a_damaged_journal_gives_no_wrong_word(command, parakeet, recording, damage):
    line = ["transcribe", recording("a.wav", LONG), "--threads", 1]
    whole = parakeet(*line)
    command(*line, store=counting(10)[0])
    data = (journal := journals()[0]).read_bytes()
    assert b'"three"' in data
    damaged = {"a word": data.replace(b'"three"', b'"threw"'), "the header": data[7:], "the end": data[:-5000]}
    journal.write_bytes(damaged[damage])
    assert parakeet(*line)[:2] == whole[:2] and not journals()


def test_a_run_with_other_options_deletes_the_journal(command, parakeet, recording):
    command("transcribe", recording("a.wav", LONG), store=counting(10)[0])
    assert journals() and parakeet("transcribe", "a.wav", "--end", 2).code == 0 and not journals()


def test_the_journal_gives_back_all_that_a_window_found():
    word = DecodedWord(
        "ёж", 3, 5, 0.5, language="ru", token_count=2, opening=Opening(True), ending=Ending(0.5, True, 0.25)
    )
    found = WindowResult([word], ((range(6, 9), "language"),), (range(9, 12),), (range(2, 4),), "ru")

    def remembered(result):
        def work():
            return result
            yield

        journal = Journal(["a.wav"], "options", "a.wav")
        with pytest.raises(StopIteration) as stop:
            next(journal.window("key", work()))
        journal.keep()
        return stop.value.value

    assert remembered(found) == remembered(WindowResult([])) == found


def test_a_change_early_in_a_recording_has_all_later_windows_decoded_again(command, recording):
    """Their samples are the same, but their language and their lead-ins may not be."""
    line = ["transcribe", recording("a.wav", LONG), "--threads", 1]
    command(*line, store=counting(10)[0])
    recording("a.wav", LONG.replace("two", "nine", 1))
    ran = command(*line, store=store())
    assert (ran.code, ran.err) == (0, "")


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
