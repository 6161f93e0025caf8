import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pysubs2
import pytest
import soundfile
import soxr

from parakeet_cli.engine.loading import load_engine
from tests.desktop import wait_for
from tests.models.graphs import write_voice
from tests.platforms import STOP_SIGNALS, WINDOWS, send_signal, status_after
from tests.scripted import hush, speak

TWO = "_ One two six. _2 Seven ten. _2"
INTERRUPTED = """
import signal, sys
def interrupt():
    signal.raise_signal(signal.SIGINT)
class Finalised:
    __del__ = lambda self: interrupt()
def wrapped():
    try:
        interrupt()
    except BaseException as error:
        raise ImportError from error
class Finder:
    def find_spec(name, *_):
        if name == {module!r}:
            {how}
sys.meta_path.insert(0, Finder)
sys.argv = ["parakeet", "stream-mic", "--input", "missing.wav"]
from parakeet_cli.__main__ import main
main()
"""


def pcm(samples):
    return np.rint(samples * 32767).astype("<i2").tobytes()


def piped(spawn, samples, *arguments):
    process = spawn("stream-mic", "--input", "-", *arguments)
    out, err = process.communicate(pcm(samples))
    assert (process.returncode, err) == (0, b"")
    return out.decode()


def opened(spawn, script, *arguments):
    """The process, with this speech written to it and the pipe still open."""
    process = spawn("stream-mic", "--input", "-", *arguments)
    process.stdin.write(pcm(speak(script)))
    process.stdin.flush()
    return process


def test_each_utterance_is_a_line_and_the_end_of_input_flushes_the_last(spawn):
    assert piped(spawn, speak("One two six. _2 Seven nine")) == "One two six.\nSeven nine\n"


def test_raw_input_may_have_any_rate_and_channels(spawn):
    stereo = np.stack([soxr.resample(speak(TWO), 16_000, 44_100)] * 2, axis=1)
    assert (
        piped(spawn, stereo, "--eou", "--rate", "44100", "--channels", "2") == "One two six. [EOU]\nSeven ten. [EOU]\n"
    )


def test_a_wav_is_read_by_its_header(spawn):
    stereo = np.stack([soxr.resample(speak(TWO), 16_000, 44_100)] * 2, axis=1)
    soundfile.write("a.wav", stereo, 44_100)
    out, err = spawn("stream-mic", "--input", "-").communicate(Path("a.wav").read_bytes())
    assert (out, err) == (b"One two six.\nSeven ten.\n", b"")


@pytest.mark.parametrize("line", [["stream-mic", "--input", "-"], ["transcribe", "-"]], ids=["live", "file"])
def test_a_pipe_that_stalls_gives_up_its_words_and_may_go_on(spawn, line):
    first, second = (pcm(np.stack([speak(script)] * 2, axis=1)) for script in ("_ One two three", "_ Seven ten."))
    soundfile.write("a.wav", np.zeros((0, 2)), 16_000)
    process = spawn(*line)
    process.stdin.write(Path("a.wav").read_bytes() + first)
    process.stdin.flush()
    assert process.stdout.readline() == b"One two three\n"
    assert process.communicate(second)[0].lower() == b"seven ten.\n" and process.returncode == 0


@pytest.mark.parametrize("module", ["parakeet_cli.cli.console", "typer", "numpy._core", "parakeet_cli.engine.session"])
@pytest.mark.parametrize("how", ["interrupt()", "Finalised()", "wrapped()"])
def test_ctrl_c_during_any_import_gives_no_traceback(module, how):
    ran = subprocess.run([sys.executable, "-c", INTERRUPTED.format(module=module, how=how)], capture_output=True)
    assert (ran.returncode, ran.stderr) == (status_after(signal.SIGINT), b"")


def test_a_recording_that_is_piped_faster_than_life_loses_nothing(spawn):
    assert piped(spawn, speak("_ One six. _4 " * 40)) == "One six.\n" * 40


def test_of_two_sessions_that_begin_together_with_one_output_the_second_is_refused(parakeet, recording, monkeypatch):
    def load_as_the_other_begins(*arguments, **keywords):
        Path("live.txt").write_text("theirs")
        return load_engine(*arguments, **keywords)

    monkeypatch.setattr("parakeet_cli.cli.live.load_engine", load_as_the_other_begins)
    parakeet("stream-mic", "--input", recording("a.wav"), "-o", "live.txt").refused(4, "live.txt exists")
    assert Path("live.txt").read_text() == "theirs"


@pytest.mark.parametrize("flags", [[], ["--speakers", "--speaker-model", "voice.onnx"]])
def test_ctrl_c_keeps_the_text_of_a_pipe_so_far_and_marks_it_incomplete(spawn, flags):
    write_voice(Path("voice.onnx"))
    soundfile.write("a.wav", np.zeros(0), 16_000)
    process = spawn("transcribe", "-", "-o", "notes.md", *flags)
    process.stdin.write(Path("a.wav").read_bytes() + pcm(speak(f"{TWO} " * 200)))  # returns when most has been read
    send_signal(process)
    assert process.wait() == status_after(signal.SIGINT) and Path(".notes.md.incomplete").exists()
    text = Path("notes.md").read_text()
    assert text.count("One two six.") > 50 and ("Speaker 1" in text) == bool(flags)


@pytest.mark.skipif(WINDOWS, reason="Windows cannot limit the size of a process's files")
def test_the_transcript_goes_on_when_the_disk_of_the_saved_audio_fills(spawn):
    def limit_file_size():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    process = spawn("stream-mic", "--input", "-", "--save-audio", "heard.wav", preexec_fn=limit_file_size)
    out, err = process.communicate(pcm(speak(f"{TWO} " * 3)))
    assert (process.returncode, out.count(b"Seven ten."), err.count(b"\n")) == (0, 3, 1)
    assert b"warning: cannot write heard.wav" in err and soundfile.read("heard.wav")[0].any()


def test_json_lines_whose_last_is_cut_off_give_the_others(spawn, parakeet):
    lines = piped(spawn, speak(TWO), "-f", "jsonl")
    Path("full.jsonl").write_text(lines[: lines.rindex('"confidence"')])
    ran = parakeet("render", "full.jsonl")
    assert ran.code == 0 and ran.out.startswith("One two six.") and "last line is cut off" in ran.err


def test_silence_prints_nothing(spawn):
    assert piped(spawn, hush(120), "--eou", "-f", "jsonl") == ""


def test_jsonl_has_typed_events_with_times(parakeet, recording):
    out = parakeet("stream-mic", "--input", recording("a.wav", "_0.4 One two three six. _"), "-f", "jsonl").out
    events = [json.loads(line) for line in out.splitlines()]
    utterance = {"text": "One two three six.", "start": 0.4, "end": 1.84}
    assert events[0]["type"] == "partial" and events[-1] == {
        "type": "eou",
        "time": 2.8,
        "probability": 0.6,
        **utterance,
    }
    finals = [event for event in events if event["type"] == "words"]
    assert (" ".join(event["text"] for event in finals), finals[0]["start"]) == ("One two three six.", 0.4)


def test_an_eou_event_has_its_whole_utterance_as_it_was_written(spawn):
    lines = piped(spawn, speak("_ One two _0.8 three six. _2.4 Seven ten."), "-f", "jsonl", "--replace", "six=6")
    ends = [event for event in map(json.loads, lines.splitlines()) if event["type"] == "eou"]
    assert [(end["text"], end["start"], end["end"]) for end in ends] == [
        ("One two three 6.", 0.8, 3.04),
        ("Seven ten.", 5.6, 6.24),
    ]


def test_once_exits_after_the_first_utterance(spawn):
    process = opened(spawn, "_ One two six. _1.2", "--once")
    assert (process.stdout.read(), process.wait()) == (b"One two six.\n", 0)


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_a_signal_flushes_the_last_words_and_keeps_the_audio(spawn, number):
    script = "One six. _2 Seven nine"
    process = opened(spawn, script, "--eou", "--save-audio", "heard.wav")
    assert process.stdout.readline() == b"One six. [EOU]\n"
    wait_for(lambda: soundfile.info("heard.wav").frames == len(speak(script)))
    send_signal(process, number)
    assert (process.stdout.read(), process.wait(), process.stderr.read()) == (b"Seven nine [EOU]\n", 0, b"")
    assert soundfile.read("heard.wav", dtype="int16")[0].tobytes() == pcm(speak(script))


def test_a_subtitle_file_is_whole_after_each_utterance_even_if_killed(spawn):
    process = opened(spawn, TWO + " One", "--eou", "-o", "live.srt")
    wait_for(lambda: Path("live.srt").exists() and "ten." in Path("live.srt").read_text())
    process.kill()
    assert [(cue.start, cue.text) for cue in pysubs2.load("live.srt")] == [
        (800, "One two six. [EOU]"),
        (4000, "Seven ten. [EOU]"),
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("-f json", 2, "--format jsonl"),
        ("--mic 0", 2, "not both"),
        ("--eou-silence 0", 2, "--eou-silence"),
        ("--save-audio a.mp3", 2, "WAV"),
        ("--save-audio a.wav --overwrite", 4, "is an input"),
        ("-o old.txt", 4, "--overwrite"),
    ],
)
def test_a_mistake_is_refused_before_listening(parakeet, recording, arguments, code, cause):
    Path("old.txt").write_text("mine")
    parakeet("stream-mic", "--input", recording("a.wav"), *arguments.split()).refused(code, cause)
