import io
import os
import threading
from types import SimpleNamespace

import miniaudio
import numpy as np
import pytest

from parakeet_cli import Gap, Options, ParakeetError
from parakeet_cli.audio.live import microphone
from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.audio.live.source import piped
from parakeet_cli.engine.live import run_live
from parakeet_cli.engine.session import Session
from tests.scripted import loaded, speak, text, words


def test_raw_pcm_may_arrive_in_pieces_that_split_a_sample():
    samples, file = np.arange(-500, 500, dtype="<i2"), io.BytesIO()
    file.write(samples.tobytes())
    file.seek(0)
    trickle = SimpleNamespace(read=lambda size: file.read(3))
    np.testing.assert_array_equal(np.concatenate(list(piped(trickle, 16_000, 1).blocks))[:, 0] * 32768, samples)


def test_audio_past_the_backlog_is_dropped_with_its_times_and_the_clock_goes_on():
    overflowed, caught_up = threading.Event(), threading.Event()

    def blocks():
        yield from (speak(script)[:, None] for script in ("_ One six. _0.4", "two three four five _0.4", "_"))
        overflowed.set()
        caught_up.wait()
        yield speak("_ Seven ten. _")[:, None]

    capture, events = Capture(blocks(), backlog_seconds=2), []
    capture.start()
    assert overflowed.wait(10)  # with nothing taken, so capture did not wait for the model
    for event in run_live(Session(loaded(), Options(), live=True), capture):
        events.append(event)
        if isinstance(event, Gap):
            caught_up.set()
    assert Gap(2.0, 4.8, reason="dropped") in events
    assert (text(events), words(events)[2].start) == ("One six. Seven ten.", 5.6)


@pytest.fixture
def devices(monkeypatch):
    def offer(*names):
        listed = [{"name": name, "id": index} for index, name in enumerate(names)]
        monkeypatch.setattr(miniaudio, "Devices", lambda backends: SimpleNamespace(get_captures=lambda: listed))

    return offer


def test_a_microphone_is_chosen_by_index_or_by_a_part_of_its_name(devices):
    devices("Built-in Audio", "USB Audio 0")
    assert [microphone.choose(wanted).id for wanted in ("0", "1", "usb", None)] == [0, 1, 1, None]
    for wanted, cause in (("audio", "several"), ("2", "no microphone matches")):
        with pytest.raises(ParakeetError, match=cause):
            microphone.choose(wanted)


def test_no_microphone_is_an_error_not_endless_silence(devices, parakeet):
    devices("Discard all samples (playback) or generate zero samples (capture)")
    parakeet("stream-mic").refused(5, "no microphone found", "--input")


def test_only_zeros_get_a_warning_and_a_device_that_stops_an_error(monkeypatch, caplog):
    def start(receiver):
        for _ in range(5):
            receiver.send(bytes(4 * 16_000))

    monkeypatch.setattr(miniaudio, "CaptureDevice", lambda *_, **__: SimpleNamespace(start=start, close=lambda: None))
    monkeypatch.setattr(microphone, "WATCHDOG_SECONDS", 0.05)
    with pytest.raises(ParakeetError, match="USB stopped sending audio"):
        list(microphone.timed_blocks(microphone.Microphone("USB")))
    assert caplog.text.count("gives only zeros") == 1


@pytest.mark.parametrize("arguments", [[], ["--list-devices"]])
def test_what_alsa_prints_while_looking_is_not_shown(monkeypatch, parakeet, arguments):
    def look(backends):
        os.write(2, b"ALSA lib confmisc.c: cannot find card\n")
        return SimpleNamespace(get_captures=list)

    monkeypatch.setattr(miniaudio, "Devices", look)
    parakeet("stream-mic", *arguments).refused(5, "no microphone found")
