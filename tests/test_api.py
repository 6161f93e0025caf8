from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr

import parakeet_cli
from parakeet_cli import Options, ParakeetError
from tests import scripted
from tests.scripted import SENTENCES, said, speak


@pytest.fixture
def model(monkeypatch):
    scripted.install(monkeypatch.setattr)
    return parakeet_cli.load(threads=2)


def test_every_public_name_exists():
    assert all(hasattr(parakeet_cli, name) for name in parakeet_cli.__all__)
    assert not hasattr(parakeet_cli, "Recognizer")


def test_paths_and_arrays_give_the_same_text(model, recording):
    samples = speak(SENTENCES)
    stereo = np.stack([soxr.resample(samples, 16_000, 44_100)] * 2, axis=1)
    transcripts = [
        model.transcribe(recording("a.wav", SENTENCES)),
        model.transcribe("a.wav"),
        model.transcribe(samples.astype(np.float64)),
        model.transcribe((samples * 32767).astype(np.int16)),
        model.transcribe(stereo, rate=44_100),
    ]
    assert {(transcript.text, transcript.duration) for transcript in transcripts} == {(said(SENTENCES), 5.6)}


@pytest.mark.parametrize("format", ["txt", "srt", "vtt", "tsv"])
def test_render_gives_what_the_command_writes(model, parakeet, recording, format):
    transcript = model.transcribe(recording("a.wav", SENTENCES * 3 + "_3 One ten."), Options(eou=True))
    assert parakeet_cli.render(transcript, format) == parakeet("transcribe", "a.wav", "--eou", "-f", format).out


def test_threads_can_share_a_model(model):
    scripts = [SENTENCES * count for count in range(1, 9)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda script: model.transcribe(speak(script)).text, scripts)) == list(map(said, scripts))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda model: model.transcribe("missing.wav"),
        lambda model: model.transcribe(np.full(16_000, np.nan)),
        lambda model: model.transcribe(np.zeros((2, 16_000))),
        lambda model: model.transcribe(np.zeros(100), rate=0),
        lambda model: model.transcribe(b"RIFF"),
        lambda model: model.transcribe(np.zeros(100), Options(language="xx")),
        lambda model: model.stream().feed(np.zeros((100, 2))),
        lambda model: Options(center=100),
        lambda model: Options(hotwords="Servadac"),
        lambda model: parakeet_cli.load("v4"),
        lambda model: parakeet_cli.render(model.transcribe(np.zeros(100)), "doc"),
    ],
)
def test_a_mistake_raises_our_error_and_prints_nothing(model, capfd, mistake):
    with pytest.raises(ParakeetError):
        mistake(model)
    assert capfd.readouterr() == ("", "")


def test_a_finished_stream_takes_no_more(model):
    stream = model.stream()
    stream.finish()
    with pytest.raises(ParakeetError, match="ended"):
        stream.feed(np.zeros(10))
