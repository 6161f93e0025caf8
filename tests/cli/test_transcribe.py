import json
import os
import re
import sys
import threading
import warnings
import zlib
from hashlib import sha256
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest

from parakeet_cli import __version__
from tests import scripted
from tests.places import ffmpeg
from tests.platforms import STOP_SIGNALS, WINDOWS, needs_fifos, send_signal, status_after
from tests.scripted import SENTENCES, speak

LINES = "One two three four five six.\nSeven eight, nine ten.\n"


def test_each_sentence_is_a_line_and_stderr_is_empty(parakeet, recording):
    assert parakeet("transcribe", recording("a.wav", SENTENCES)) == (0, LINES, "")
    assert parakeet("--version") == (0, f"parakeet {__version__}\n", "")


def test_the_json_fields(parakeet, recording):
    word = {"word": "six.", "start": 0.8, "end": 1.12, "confidence": 1.0}
    sums = {"check": f"00:{zlib.crc32(b'six.') % 256:02x}", "crc": f"00000000:{zlib.crc32(b'six.'):08x}"}
    assert json.loads(parakeet("transcribe", recording("a.wav", "_ six. _"), "--format", "json").out) == {
        "text": "six.",
        "duration": 2.0,
        "recordings": [{"file": "a.wav", "size": 64_044, "sha256": sha256(Path("a.wav").read_bytes()).hexdigest()}],
        "model": "tdt-0.6b-v3",
        "gaps": [],
        "overlaps": [],
        "segments": [{"start": 0.8, "end": 1.12, "text": "six.", "language": None, "words": [word], **sums}],
        "language": None,
        "file": "a.wav",
    }


def test_sound_without_words_gets_one_warning_and_status_0(command, recording):
    deaf = scripted.store(deaf_over=0)
    ran = command("transcribe", recording("a.wav", "_2.4 One two three four " * 9), "-f", "json", "--quiet", store=deaf)
    assert (ran.code, len(json.loads(ran.out)["gaps"]), ran.err.count("\n")) == (0, 9, 1)
    assert ran.err.startswith("warning: a.wav: sound without words at 0:") and "and 4 shorter" in ran.err


def test_markers_reach_text_subtitles_and_json(parakeet, recording):
    parakeet("transcribe", recording("a.wav", "One six. _2 Seven ten."), "--eou", "-ftxt", "-fsrt", "-fjson", "-o", ".")
    assert Path("a.txt").read_text() == "One six. [EOU]\nSeven ten. [EOU]\n"
    assert Path("a.srt").read_text().count(" [EOU]\n\n") == 2
    assert [segment["eou"] for segment in json.loads(Path("a.json").read_text())["segments"]] == [True, True]


def test_start_and_end_keep_the_original_times(parakeet, recording):
    path = recording("a.wav", "One six. _63.2 Seven ten. _4 One")
    ran = parakeet("transcribe", path, "--start", "1:03.2", "--end", "66", "-f", "tsv")
    assert ran.out == "start\tend\ttext\n64.000\t64.720\tSeven ten.\n"


def test_a_call_is_split_by_channel_and_merged_by_time(parakeet, recording):
    recording("call.wav", np.stack([speak("One six. _4 two six. _"), speak("_2.4 Seven ten. _3.2")], axis=1))
    assert parakeet("transcribe", "call.wav", "--split-channels").out == "[1] One six.\n[2] Seven ten.\n[1] two six.\n"
    assert parakeet("transcribe", "call.wav", "--channel", 2).out == "Seven ten.\n"


def test_a_truncated_file_gives_its_text_the_time_and_status_1(parakeet, recording):
    os.truncate(recording("a.wav", SENTENCES * 2), 44 + 2 * len(speak(SENTENCES)))
    ran = parakeet("transcribe", "a.wav")
    assert (ran.code, ran.out) == (1, LINES) and "a.wav is cut off at 0:05.6" in ran.err


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"", "is empty"), (b"hello", "is not audio")])
def test_a_bad_file_is_named_before_any_download(command, content, cause):
    name = "bad\x85[red].wav"  # a line break that Windows allows too
    if content is not None:
        Path(name).write_bytes(content)
    command("transcribe", name, store=scripted.never_fetched).refused(1, r"bad\x85[red].wav", cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--center 40", "--center must be"),
        ("--center nan", "--center must be"),
        ("--center 30 --context 5", "twice --context"),
        ("--chunking fixed --center 11.25", "multiple of 0.08"),
        ("--chunking wrong", "--chunking"),
        ("--threads 0", "--threads must be"),
        ("--language xx", "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"),
        ("--start 1:99", "not a time"),
        ("--start 5 --end 2", "--end must be after"),
        ("-f doc", "--format must be"),
        ("-f srt -f txt", "-o FOLDER"),
        ("-o a.doc", "ends in none of txt, srt"),
        ("--hotwords none.txt", "none.txt"),
        ("--max-lines 0", "--max-lines"),
        ("--nonsense", "parakeet transcribe --help"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(parakeet, recording, arguments, cause):
    parakeet("transcribe", recording("a.wav"), *arguments.split()).refused(2, cause)


def test_variables_set_the_model_threads_and_device_and_flags_win(parakeet, recording, monkeypatch):
    for name, value in {"MODEL": "tdt-0.6b-v2", "THREADS": "3", "DEVICE": "auto"}.items():
        monkeypatch.setenv(f"PARAKEET_{name}", value)
    notes = parakeet("transcribe", recording("a.wav"), "-v").err
    assert "tdt-0.6b-v2" in notes and "1 x 3 threads" in notes
    assert "1 x 5 threads" in parakeet("transcribe", "a.wav", "-v", "--threads", 5).err


def test_cuda_without_its_package_says_what_to_install(parakeet, recording, monkeypatch):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    monkeypatch.setattr("parakeet_cli.engine.loading.find_spec", lambda name: None)  # torch is not installed
    parakeet("transcribe", recording("a.wav"), "--device", "cuda").refused(3, "onnxruntime-gpu")


def test_cuda_that_cannot_convolve_is_found_at_the_start(parakeet, recording, monkeypatch):
    """As onnxruntime-gpu without cuDNN."""
    session = MagicMock(**{"get_providers.return_value": ["CUDAExecutionProvider"], "run.side_effect": RuntimeError})
    monkeypatch.setattr("onnxruntime.get_available_providers", session.get_providers)
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_, **__: session)
    line = "transcribe", recording("a.wav"), "--backend", "onnx", "--device"
    parakeet(*line, "cuda").refused(3, "CUDA did not start")
    assert parakeet(*line, "auto")[:2] == (0, "One two six.\n")


def test_a_wav_piped_from_ffmpeg_is_transcribed_as_it_arrives(spawn, recording):
    process = spawn("transcribe", "-")
    process.stdin.write(ffmpeg("-i", recording("a.wav", SENTENCES * 6), "-f", "wav", "-"))
    process.stdin.flush()
    first = process.stdout.readline()
    process.stdin.close()
    assert ((first + process.stdout.read()).decode(), process.wait()) == (LINES * 6, 0)


@needs_fifos
def test_fifos_work_for_input_and_output(spawn, recording):
    os.mkfifo("in")
    os.mkfifo("out.txt")
    process = spawn("transcribe", "in", "-o", "out.txt")
    Path("in").write_bytes(recording("a.wav", SENTENCES).read_bytes())
    assert (Path("out.txt").read_text(), process.wait()) == (LINES, 0)


def test_output_is_utf8_in_any_locale(spawn, recording):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    assert spawn("transcribe", recording("é.wav", "café _"), env=ascii_only).communicate() == ("café\n".encode(), b"")


def test_a_reader_that_goes_away_ends_the_run_quietly(spawn, recording):
    process = spawn("transcribe", recording("a.wav", SENTENCES * 3))
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
@pytest.mark.parametrize("reading", [["transcribe"], ["stream-mic", "--input"]])
def test_a_full_disk_gets_one_line(parakeet, recording, reading):
    parakeet(*reading, recording("a.wav", "One six."), "-o", "/dev/full").refused(4, "No space left")


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_a_signal_ends_the_run_without_a_traceback_or_a_half_written_file(spawn, recording, number):
    process = spawn("transcribe", "-", "-o", "out.srt")
    process.stdin.write(ffmpeg("-i", recording("a.wav", SENTENCES * 30), "-f", "wav", "-"))
    send_signal(process, number)
    assert process.wait() == status_after(number) and re.fullmatch(
        rb"standard input: stopped at \d:\d\d\r?\n", process.stderr.read()
    )
    assert sorted(os.listdir()) == [".out.srt.incomplete", "a.wav", "out.srt"]  # a pipe cannot be read again


def on_a_terminal(spawn, *arguments, **variables):
    if WINDOWS:
        pytest.skip("Windows has no pseudo-terminals; test_windows.py uses its console")
    ours, theirs = os.openpty()
    process, shown = spawn(*arguments, stderr=theirs, env=os.environ | {"TERM": "xterm"} | variables), []
    os.close(theirs)

    def watch():
        with open(ours, "rb", buffering=0) as screen, pytest.raises((OSError, StopIteration)):
            while True:
                shown.append(next(screen))

    (watcher := threading.Thread(target=watch)).start()
    out = process.communicate()[0].decode()
    watcher.join()
    return out, b"".join(shown).decode()


def test_a_terminal_gets_a_bar_unless_quiet_and_no_colour_if_asked(spawn, recording):
    path = recording("[b].wav", SENTENCES)
    out, screen = on_a_terminal(spawn, "transcribe", path)
    assert out == LINES and "[b].wav" in screen and "━" in screen
    assert on_a_terminal(spawn, "transcribe", path, "--quiet") == (LINES, "")
    assert "\x1b[9" in screen and "\x1b[9" not in on_a_terminal(spawn, "transcribe", path, NO_COLOR="1")[1]


def test_a_terminal_gets_a_meter_and_dim_partials_and_stdout_only_final_text(spawn, recording):
    out, screen = on_a_terminal(spawn, "stream-mic", "--input", recording("a.wav", "_0.4 One two three six."))
    assert out == "One two three six.\n" and "[####" in screen and "\x1b[2mOne" in screen


def test_the_shell_can_complete_options(spawn):
    asking = {"_PARAKEET_COMPLETE": "complete_bash", "COMP_WORDS": "parakeet transcribe --skip", "COMP_CWORD": "2"}
    assert spawn(env=os.environ | asking).communicate()[0].splitlines() == [b"--skip-existing"]


def test_the_open_utterance_wraps_at_words_and_finished_text_stays_with_an_output_file(spawn, recording):
    arguments = "stream-mic", "--input", recording("a.wav", "_0.4 One " + "two three " * 4 + "six."), "-o", "a.srt"
    _, screen = on_a_terminal(spawn, *arguments, COLUMNS="40")
    assert re.search(r"One two three two three\S*\r\n\S* {15}two", screen) and re.search(r"three six\.\r\n", screen)


def test_a_gpu_package_without_a_gpu_falls_back_quietly(parakeet, recording, monkeypatch):
    monkeypatch.setattr(
        "onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    monkeypatch.setattr("onnxruntime.preload_dlls", lambda: sys.stdout.write("Failed to load cudnn"))
    with warnings.catch_warnings(action="ignore"):
        assert parakeet("transcribe", recording("a.wav"), "--device", "auto") == (0, "One two six.\n", "")
