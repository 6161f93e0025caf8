"""What a click plays, and the copies that make it exact."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import soundfile

from parakeet_cli import render
from tests.page.browsers import NAME, made
from tests.places import ffmpeg, read

RATE, SECONDS = 16_000, 300
# The pitch that is played, less the one that the player's time calls for. The sound is taken after the decoder.
LAG = """const done = arguments[0], context = new AudioContext();
    const analyser = new AnalyserNode(context, {smoothingTimeConstant: 0});
    const player = document.querySelector('#player'), levels = new Float32Array(analyser.frequencyBinCount), lags = [];
    context.createMediaElementSource(player).connect(analyser).connect(context.destination);
    const timer = setInterval(() => {
        analyser.getFloatFrequencyData(levels);
        const hz = levels.indexOf(Math.max(...levels)) * context.sampleRate / analyser.fftSize;
        if (hz && player.currentTime > 92.5) lags.push((hz - 500) / 200 - player.currentTime % 10);
        if (lags.length == 9) { clearInterval(timer); done(lags.sort((a, b) => a - b)[4]) }
    }, 50)"""


def sweeps(name, *flags):
    """The pitch tells the time, to within ten seconds. Noise makes the bitrate vary."""
    time = np.arange(RATE * SECONDS) / RATE
    tone = 0.3 * np.sin(2 * np.pi * np.cumsum(500 + 200 * (time % 10)) / RATE)
    soundfile.write("sweeps.wav", tone + np.random.default_rng(0).normal(0, 0.1, len(time)) * (time < 91), RATE)
    ffmpeg("-i", "sweeps.wav", *flags, name)
    transcript = made([("Ana", 92, "Here."), ("Bo", SECONDS - 1, "End.")], file=name)
    Path("a.json").write_text(render(type(transcript)(transcript.segments, (), SECONDS, "", file=name), "json"))


@pytest.mark.parametrize(
    ("name", "flags", "copy"),
    [
        ("a.mp3", ["-ar", 44_100, "-ac", 2, "-q:a", 0, "-write_xing", 0], "a.html.mp4"),
        ("a.mp3", ["-b:a", "32k"], None),
        ("a.wma", [], "a.html.mp4"),
    ],
)
def test_a_click_plays_that_word(page, command, name, flags, copy):
    sweeps(name, *flags)
    ran = command("render", "a.json", "-o", "a.html")
    assert (ran.code, [path.name for path in Path().glob("a.html.*")]) == (0, [copy] * bool(copy))
    assert (copy or "") in ran.err
    page.browser.get(Path("a.html").absolute().as_uri())
    page.wait_for("player.duration > 299")
    assert page.run("return player.src").endswith(copy or name) and not page.find("#trouble").is_displayed()
    if page.browser.name == "firefox":
        pytest.skip("it lets a page listen only where there is a sound card")
    page.run("document.querySelector('#trouble').hidden = false")  # a page may listen only to a file that was chosen
    page.find("#chooser").send_keys(str(Path(copy or name).absolute()))
    page.wait_for("player.src.startsWith('blob:') && player.readyState")
    page.point_at("Here").click().perform()
    assert abs(page.browser.execute_async_script(LAG)) < 0.25


def test_a_copy_is_protected_like_an_output_and_is_no_recording(parakeet, recording):
    ffmpeg("-i", recording("in.wav", "_ One two six. _"), "a.aiff")
    os.remove("in.wav")
    Path("a.html.mp4").write_text("mine")
    assert "plays a.2.html.mp4" in parakeet("transcribe", ".", "-f", "html", "-o", ".").err
    assert Path("a.html.mp4").read_text() == "mine" and "a.2.html.mp4" in Path("a.html").read_text("utf-8")
    assert "a.html.mp4" in parakeet("transcribe", ".", "-f", "html", "-o", ".", "--overwrite").err
    assert parakeet("transcribe", ".", "-f", "html", "-o", ".", "--overwrite") == (0, "", "")
    assert "give -o FILE.html" in parakeet("transcribe", "a.aiff", "-f", "html").err


@pytest.mark.parametrize(
    ("flags", "heard"),
    [(["a.mkv", "--track", 2], "Seven ten."), (["--conversation", "1.wav", "2.wav"], "One six. Seven ten.")],
)
def test_the_copy_has_the_sound_that_was_heard_and_the_picture(parakeet, recording, flags, heard):
    recording("1.wav", "_ One six. _2.4"), recording("2.wav", "_2.4 Seven ten. _")
    picture = ["-f", "lavfi", "-i", "testsrc=d=4:r=5:s=64x64"]
    ffmpeg(
        *picture, "-i", "1.wav", "-i", "2.wav", "-map", 0, "-map", 1, "-map", 2, "-c:a", "ac3", "-ar", 48_000, "a.mkv"
    )
    assert parakeet("transcribe", *flags, "-o", "a.html").code == 0
    assert (b"avc1" in Path("a.html.mp4").read_bytes()) == ("a.mkv" in flags)
    samples = read("a.html.mp4")
    starts = np.flatnonzero(
        np.diff(np.abs(samples[: 4 * RATE - 1280]).reshape(-1, 1280).mean(axis=1) > 0.05, prepend=False)
    )[::2]
    assert starts.tolist() == [10, 15, 30, 35][-len(heard.split()) :]


def test_another_recording_of_the_same_name_is_named(page, recording):
    recording(NAME, "_20")
    page.browser.get("about:blank")
    page.open(made(), "again.html")
    page.wait_for("trouble.textContent.includes('is 0:20 long')")


def test_a_server_without_ranges_is_named(page):
    if page.browser.name == "firefox":
        pytest.skip("it seeks in what it has loaded")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=os.getcwd())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.browser.get(f"http://127.0.0.1:{server.server_port}/page.html")
        page.wait_for("trouble.textContent.includes('only whole')")
        server.shutdown()


def test_choosing_the_inexact_recording_in_the_place_of_its_copy_leaves_a_warning(page, command):
    sweeps("a.mp3", "-q:a", 0)
    command("render", "a.json", "-o", "a.html"), os.rename("a.html.mp4", "copy.mp4")
    os.link("a.mp3", "renamed.mp3")
    page.browser.get(Path("a.html").absolute().as_uri())
    for name in ("a.mp3", "renamed.mp3", "copy.mp4"):
        page.wait_for("!trouble.hidden")
        before = page.run("return player.src")
        page.find("#chooser").send_keys(str(Path(name).absolute()))
        page.wait_for(f"player.src != '{before}' && player.readyState > 1")
        assert ("may not play its word" in page.texts("#trouble")[0]) == name.endswith("mp3")


def test_joined_wavs_get_a_copy_with_all_their_sound(parakeet, recording):
    Path("joined.wav").write_bytes(recording("a.wav", "_ One two six. _").read_bytes() * 3)
    assert parakeet("transcribe", "joined.wav", "-o", "a.html").code == 0
    assert len(read("a.html.mp4")) == pytest.approx(3 * len(read("a.wav")), abs=2000)
