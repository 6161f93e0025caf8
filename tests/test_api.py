import asyncio
import io
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from pathlib import Path

import numpy as np
import pytest
import soxr

import parakeet_cli
from parakeet_cli import EndOfUtterance, Model, Options, ParakeetError, Words
from tests import scripted
from tests.scripted import SENTENCES, loaded, said, speak


@pytest.fixture
def model():
    with parakeet_cli.Model(scripted.loaded(name="tdt-0.6b-v3")) as model:
        yield model


def test_every_public_name_exists():
    assert all(hasattr(parakeet_cli, name) for name in parakeet_cli.__all__)
    assert not hasattr(parakeet_cli, "Engine")


def test_paths_bytes_files_and_arrays_give_the_same_text(model, recording):
    samples = speak(SENTENCES)
    stereo = np.stack([soxr.resample(samples, 16_000, 44_100)] * 2, axis=1)
    transcripts = [
        model.transcribe(recording("a.wav", SENTENCES)),
        model.transcribe("a.wav"),
        model.transcribe(samples.astype(np.float64)),
        model.transcribe((samples * 32767).astype(np.int16)),
        model.transcribe(stereo, rate=44_100),
        model.transcribe(stereo.T, rate=44_100.0),
        model.transcribe((stereo, 44_100)),
        model.transcribe(samples[None], hotwords=None),
        model.transcribe((samples * 32767).astype(np.int64)),
        model.transcribe((samples * 32767).astype(np.int16).tolist()),
        model.transcribe(Path("a.wav").read_bytes()),
        model.transcribe(io.BytesIO(Path("a.wav").read_bytes()), language="en"),
    ]
    assert {(transcript.text, transcript.duration) for transcript in transcripts} == {(said(SENTENCES), 5.6)}


@pytest.mark.parametrize("format", ["txt", "srt", "vtt", "tsv", "json", "jsonl"])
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
        lambda model: model.transcribe(np.zeros((200, 16_000))),
        lambda model: model.transcribe(np.zeros(100), rate=0),
        lambda model: model.transcribe(b"RIFF"),
        lambda model: model.transcribe(np.zeros(100), Options(language="xx")),
        lambda model: model.stream().feed(np.zeros((100, 2))),
        lambda model: model.stream(Options(chunking="fixed"), live=True),
        lambda model: model.transcribe(np.zeros(100), langauge="en"),
        lambda model: model.transcribe(np.zeros(100), 8000),
        lambda model: model.transcribe(np.zeros(100), rate=8000.5),
        lambda model: model.transcribe(io.StringIO("text")),
        lambda model: model.transcribe(None),
        lambda model: model.transcribe([10**9]),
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


def test_a_part_and_its_channels_can_be_selected(model):
    call = np.stack([speak("One six. _4 two six. _"), speak("_2.4 Seven ten. _3.2")], axis=1)
    assert model.transcribe(call, channel=2).text == "Seven ten."
    split = model.transcribe(call, start=2, end=6, split_channels=True)
    assert [(s.channel, s.start, s.text) for s in split.segments] == [(2, 2.4, "Seven ten."), (1, 4.8, "two six.")]


def test_segments_come_before_the_rest_is_done_and_closing_stops_the_work():
    engine = scripted.loaded()
    with parakeet_cli.Model(engine).segments(speak(SENTENCES * 100)) as segments:
        assert next(segments).text == "One two three four five six."
    assert len(engine.model.encoder.lengths) < 20


def test_closing_leaves_no_thread_and_no_use():
    before = set(threading.enumerate())
    with parakeet_cli.Model(scripted.loaded()) as model, model.stream() as stream:
        stream.feed(speak(SENTENCES * 10))
    assert set(threading.enumerate()) <= before
    with pytest.raises(ParakeetError, match="closed"):
        model.transcribe(speak("One"))


def test_results_and_errors_survive_pickling(model, recording):
    path = recording("a.wav", SENTENCES * 2)
    path.write_bytes(path.read_bytes()[:180_000])
    with pytest.raises(ParakeetError) as raised:
        model.transcribe(path)
    for error in (raised.value, *(kind("a cause") for kind in ParakeetError.__subclasses__())):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
    assert raised.value.transcript.text == said(SENTENCES)


def test_many_inputs_give_a_result_or_an_error_each_in_order(model, recording):
    seen = []
    audios = [recording("a.wav", SENTENCES * 3), "missing.wav", speak("One six.")]
    first, bad, last = model.transcribe_many(iter(audios), progress=lambda *progress: seen.append(progress))
    assert (first.text, last.text) == (said(SENTENCES * 3), "One six.") and "missing.wav" in str(bad)
    assert seen == sorted(seen) and (0, 16.8, 16.8) in seen and seen[-1] == (2, 0.8, 0.8)
    with pytest.raises(ParakeetError, match="transcribe_many"):
        model.transcribe(["a.wav", "a.wav"])


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tobytes, lambda block: memoryview(block.tobytes())])
@pytest.mark.parametrize(("rate", "channels"), [(16_000, 1), (48_000, 2)])
def test_a_stream_takes_what_sounddevice_gives_and_its_events_can_be_rendered(model, form, rate, channels):
    samples = np.tile(
        (
            soxr.resample(speak("_ One two three four five six. _2 Seven eight, nine ten. _"), 16_000, rate) * 32767
        ).astype(np.int16)[:, None],
        channels,
    )
    with model.stream(live=True, rate=rate, channels=channels) as stream:
        events = [event for at in range(0, len(samples), 999) for event in stream.feed(form(samples[at : at + 999]))]
        events += stream.finish()
    assert parakeet_cli.render(events) == "One two three four five six. [EOU]\nSeven eight, nine ten. [EOU]\n"


async def blocks_of(samples, taken=None, error=None):
    for start in range(0, len(samples), 1600):
        yield samples[start : start + 1600]
        await asyncio.sleep(0)
    if taken:
        taken.set()
    if error:
        raise error


def test_an_asyncio_stream_gives_utterances_and_reads_on_while_the_caller_is_busy():
    async def listen():
        taken, utterances = asyncio.Event(), []
        source = blocks_of(speak("_ One two _0.8 six. _2.4 Seven ten. _4"), taken)
        async for event in Model(loaded()).stream_async(source, live=True):
            await asyncio.wait_for(taken.wait(), 60)
            if isinstance(event, EndOfUtterance):
                utterances.append((event.text, event.start))
        return utterances

    assert asyncio.run(listen()) == [("One two six.", 0.8), ("Seven ten.", 5.2)]


def test_an_asyncio_source_that_fails_raises_after_its_last_words():
    texts = []

    async def listen():
        async for event in Model(loaded()).stream_async(blocks_of(speak("One two six."), error=ConnectionError())):
            texts.extend([event.text] if isinstance(event, Words) else [])

    with pytest.raises(ConnectionError):
        asyncio.run(listen())
    assert " ".join(texts) == "One two six."


def test_leaving_an_asyncio_stream_stops_its_source():
    async def endless():
        while True:
            yield speak("_ One six. _2")

    async def listen():
        async with aclosing(Model(loaded()).stream_async(endless(), live=True)) as events:
            await anext(events)
        return asyncio.all_tasks()

    assert len(asyncio.run(listen())) == 1
