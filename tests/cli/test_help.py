import re
from pathlib import Path

import pytest


def flags_in(text):
    return re.findall(r"^. (--[\w-]+)", text, re.MULTILINE)


def test_help_begins_with_the_main_options_and_h_shows_only_those(command):
    short, whole = (flags_in(command("transcribe", flag).out) for flag in ("-h", "--help"))
    assert short[:2] == ["--output", "--format"] and len(short) < 10
    assert whole[: len(short)] == short and whole.index("--speakers") < whole.index("--cluster")
    assert len(whole) == len(set(whole))


@pytest.mark.parametrize(
    ("line", "code", "hint"),
    [
        ("transcribe a.wav --speakers 2", 2, "--num-speakers 2"),
        ("transcribe --speakers=3 a.wav", 2, "--num-speakers 3"),
        ("stream-mic --speakers 2", 2, "--num-speakers 2"),
        ("a.wav", 2, "`parakeet transcribe a.wav`"),
        ("render a.wav", 1, "`parakeet transcribe`"),
        ("transcribe a.wav --diarize", 2, "is --speakers"),
        ("transcribe a.wav --prompt Ana", 2, "is --hotword"),
        ("transcribe a.wav --initial_prompt=Ana", 2, "is --hotword"),
        ("render a.json --output_dir out", 2, "is --output"),
    ],
)
def test_a_common_mistake_gets_the_right_hint(parakeet, recording, line, code, hint):
    recording("a.wav")
    parakeet(*line.split()).refused(code, hint)


def test_a_file_whose_name_is_a_number_may_follow_speakers(parakeet):
    Path("2").touch()
    parakeet("transcribe", "--speakers", "2").refused(1, "2 is empty")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("transcribe -f srt,js", ["srt,json", "srt,jsonl"]),
        ("stream-mic -f j", ["jsonl"]),
        ("transcribe --language f", ["fi", "fr"]),
        ("transcribe --model e", ["eou-120m"]),
    ],
)
def test_values_are_completed(spawn, monkeypatch, typed, offered):
    monkeypatch.setenv("_PARAKEET_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"parakeet {typed}")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert spawn(text=True).communicate()[0].split() == offered
