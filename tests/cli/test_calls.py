"""Several live sides, on the scripted model."""

import json
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from parakeet_cli.audio.live import microphone
from tests.cli.test_stream_mic import piped
from tests.desktop import on_both_sound_servers, wait_for
from tests.platforms import send_signal
from tests.scripted import hush, speak

NEAR, FAR = "_0.4 One two six. _3.2 four five six. _0.4", "_2.4 Seven eight, nine ten. _2.4"


@pytest.fixture
def listening(spawn, sound_server):
    def start(*arguments):
        process = spawn("stream-mic", *arguments, text=True)
        assert process.stderr.readline().startswith("listening to")
        return process

    return start


def stopped(process):
    send_signal(process)
    out, err = process.communicate(timeout=60)
    assert process.returncode == 0, err
    return out, err


@on_both_sound_servers
def test_both_sides_of_a_call_are_written_and_saved(listening, sound_server, recording, parakeet):
    process = listening("--system-audio", "--save-audio", "call.wav")
    # Both begin with a pause, since PipeWire may stutter while a stream starts.
    sound_server.play(room=recording("near.wav", f"_1.2 {NEAR}"), speakers=recording("far.wav", f"_1.2 {FAR}"))
    call = "Me: One two six.\nThem: Seven eight, nine ten.\nMe: Four five six.\n"
    assert stopped(process) == (call, "")
    again = parakeet("transcribe", "call.wav", "--split-channels", "--rename", "1=Me", "--rename", "2=Them")
    assert again.out.lower() == call.lower()


def test_a_silent_computer_gets_no_warning_and_is_heard_when_it_plays(listening, sound_server, recording):
    process = listening("--system-audio")
    sound_server.play(room=recording("near.wav", "One six. _4"))
    sound_server.play(room=recording("near.wav", "_2"), speakers=recording("far.wav", "_0.4 Seven ten."))
    assert stopped(process) == ("Me: One six.\nThem: Seven ten.\n", "")


def test_a_microphone_that_vanishes_gets_a_gap_and_is_taken_up_again(listening, sound_server, recording):
    desk, hiss = sound_server.plug_in("desk"), recording("hiss.wav", "_1.2")
    process = listening("--mic", "room", "--mic", "desk", "--rename", "1=Ana", "--rename", "2=Bo", "-f", "jsonl")
    sound_server.play(room=hiss, desk=recording("a.wav", "One six. _0.4"))
    sound_server.unplug(desk)
    sound_server.play(room=recording("a.wav", "Seven ten. _4"))
    assert "desk has gone" in process.stderr.readline()
    sound_server.plug_in("desk")
    wait_for(lambda: "desk is back" in process.stderr.readline())
    sound_server.play(room=hiss, desk=recording("a.wav", "_0.4 One two six. _0.4"))
    events = [json.loads(line) for line in stopped(process)[0].splitlines()]
    sides = groupby((event for event in events if event["type"] == "words"), key=lambda event: event["speaker"])
    said = [(speaker, " ".join(event["text"] for event in own)) for speaker, own in sides]
    assert said == [("Bo", "One six."), ("Ana", "Seven ten."), ("Bo", "One two six.")]
    (gap,) = (event for event in events if event["type"] == "gap")
    assert (gap["channel"], gap["reason"]) == (2, "dropped") and gap["end"] - gap["start"] > 4


@on_both_sound_servers
def test_both_sides_get_a_gap_when_the_sound_server_restarts(listening, sound_server, recording):
    process = listening("--system-audio", "-f", "jsonl")
    # The sides come into step during the pause. During a word that bends its pitch, which the scripted model hears.
    sound_server.play(room=recording("near.wav", "_2.4"), speakers=recording("far.wav", "_1.2 One six. _0.4"))
    sound_server.stop()
    sound_server.start()
    wait_for(lambda: sound_server.listeners == 2)
    sound_server.play(room=recording("near.wav", "_2.8"), speakers=recording("far.wav", "_1.2 Seven ten."))
    events = [json.loads(line) for line in stopped(process)[0].splitlines()]
    assert [event["text"] for event in events if event["type"] == "eou"] == ["One six.", "Seven ten."]
    assert {event["channel"] for event in events if event.get("reason") == "dropped"} == {1, 2}


def test_piped_channels_are_sides_whose_lines_come_in_the_order_in_which_they_began(spawn):
    long, short = speak("_0.4 One two three four five nine six. _2.4"), speak("_0.8 café _4.4")
    samples = np.stack([long, short + hush(5.6, seed=5) - hush(5.6)], axis=1)
    out = piped(spawn, samples, "--channels", "2", "--split-channels", "--rename", "2=Bo", "--eou")
    assert out == "[1] One two three four five nine six. [EOU]\nBo: café [EOU]\n"


def test_a_live_call_is_read_again_from_json_lines(spawn, parakeet):
    samples = np.stack([speak(NEAR), speak(FAR) + hush(6.4, seed=5) - hush(6.4)], axis=1)
    arguments = "--channels", "2", "--split-channels", "--eou"
    Path("call.jsonl").write_text(piped(spawn, samples, *arguments, "-f", "jsonl"))
    assert parakeet("render", "call.jsonl").out == piped(spawn, samples, *arguments)


def test_macos_is_told_what_to_install(parakeet, monkeypatch):
    monkeypatch.setattr(microphone, "sys", SimpleNamespace(platform="darwin"))
    parakeet("stream-mic", "--system-audio").refused(5, "BlackHole", "--mic")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--system-audio --input a.wav", "not both"),
        ("--split-channels", "--mic once for each"),
        ("--system-audio --once", "one source"),
        ("--mic room --mic 0", "twice"),
    ],
)
def test_a_mistake_about_sides_is_refused(parakeet, sound_server, arguments, cause):
    soundfile.write("a.wav", hush(1), 16_000)
    parakeet("stream-mic", *arguments.split()).refused(2, cause)


@on_both_sound_servers
def test_the_computer_is_followed_to_another_output(listening, sound_server, recording):
    process = listening("--system-audio")
    sound_server.plug_in("headset")
    sound_server.control("set-default-sink", "headset")
    sound_server.play(room=recording("near.wav", "_4.8"))
    sound_server.play(room=recording("near.wav", "_2"), headset=recording("far.wav", "_0.4 One six."))
    assert stopped(process) == ("Them: One six.\n", "")
