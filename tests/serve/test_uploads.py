import asyncio
import base64
import json
from pathlib import Path

import numpy as np
import openai
import pytest
from openai.types import Model
from openai.types.audio import Transcription, TranscriptionDiarized, TranscriptionStreamEvent, TranscriptionVerbose
from pydantic import TypeAdapter

from tests.scripted import SENTENCES, said, speak, tone
from tests.speakers.test_labels import BOB, TALK


@pytest.fixture
def create(served, recording):
    recording("a.wav", SENTENCES)
    return lambda file="a.wav", **fields: served.client().audio.transcriptions.create(
        file=Path(file), model="any", **fields
    )


def checked(kind, answer):
    """The client itself lets any field be missing."""
    return TypeAdapter(kind).validate_python(answer.model_dump(exclude_unset=True, warnings=False))


def test_json(create):
    answer = checked(
        Transcription, create(language="en", include=["logprobs"], temperature=0, chunking_strategy="auto")
    )
    assert (answer.text, answer.usage.seconds, answer.languages[0].code, answer.gaps) == (
        said(SENTENCES),
        5.6,
        "en",
        [],
    )
    assert "".join(entry.token for entry in answer.logprobs) == answer.text


def test_text_and_subtitles_are_those_of_the_command(create, parakeet):
    assert create(response_format="text") == said(SENTENCES) + "\n"
    assert all(
        create(response_format=kind) == parakeet("transcribe", "a.wav", "-f", kind).out for kind in ("srt", "vtt")
    )


def test_verbose_json(create):
    answer = create(response_format="verbose_json", timestamp_granularities=["word", "segment"], language="en")
    answer = checked(TranscriptionVerbose, answer)
    assert (answer.language, answer.duration, len(answer.words), answer.words[1].start) == ("english", 5.6, 10, 0.4)
    assert [(s.id, s.start, s.text, s.avg_logprob) for s in answer.segments][1] == (1, 3.2, "Seven eight, nine ten.", 0)


def test_diarized_json_with_a_known_speaker(create, recording):
    reference = "data:audio/wav;base64," + base64.b64encode(recording("bob.wav", BOB * 2).read_bytes()).decode()
    known = {"known_speaker_names": ["A"], "known_speaker_references": [reference]}
    answer = checked(
        TranscriptionDiarized, create(recording("talk.wav", TALK), response_format="diarized_json", **known)
    )
    assert [segment.speaker for segment in answer.segments] == list("BABCA")
    events = [
        checked(TranscriptionStreamEvent, e) for e in create("talk.wav", response_format="diarized_json", stream=True)
    ]
    assert [event.speaker for event in events if event.type.endswith("segment")] == list("ABACB")


def test_a_stream_of_events(create):
    *deltas, done = (checked(TranscriptionStreamEvent, event) for event in create(stream=True))
    assert "".join(event.delta for event in deltas) == done.text == said(SENTENCES) and len(deltas) == 2


def test_prompts_and_keywords_become_hotwords(served):
    options = served.service.options_for(
        ["en", "ru"], "Servadac, yacht club. We then spoke of Timascheff at length", ["a b"]
    )
    assert (options.hotwords, options.language) == (("a b", "Servadac", "yacht club", "Timascheff"), None)


def test_gaps_and_damage_reach_the_client(served, create, recording):
    path = recording("cut.wav", np.concatenate([speak("_ One six. _2"), tone(350, 20), speak("_2 Seven ten. _4")]))
    path.write_bytes(path.read_bytes()[:-64_000])
    answer = create(path)
    assert [gap["reason"] for gap in answer.gaps] == ["no-words", "damaged"] and "cut off" in answer.warning
    assert list(create(path, stream=True))[-1].gaps == answer.gaps
    raw = served.client().audio.transcriptions.with_raw_response.create(file=path, model="", response_format="srt")
    assert json.loads(raw.headers["x-parakeet-gaps"]) == answer.gaps and "cut off" in raw.headers["x-parakeet-warning"]


def test_many_asynchronous_clients_get_their_own_text(served, recording):
    async def run():
        async with served.client(openai.AsyncOpenAI) as client:
            files = (recording(f"{count}.wav", SENTENCES * count) for count in range(1, 9))
            return await asyncio.gather(
                *(client.audio.transcriptions.create(file=f, model="x", keywords=["nine"]) for f in files)
            )

    assert [answer.text for answer in asyncio.run(run())] == [said(SENTENCES * count) for count in range(1, 9)]


def test_models_and_translation(served, recording):
    assert [checked(Model, model).id for model in served.client().models.list()] == ["scripted"]
    with pytest.raises(openai.BadRequestError, match="cannot translate"):
        served.client().audio.translations.create(file=recording("a.wav"), model="x")


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({"response_format": "doc"}, "response_format"),
        ({"language": "xx"}, "no language"),
        ({"file": "text.wav"}, "not audio"),
        ({"file": "text.wav", "stream": True}, "not audio"),
        ({"file": "list.wav"}, "not audio"),
        ({"keywords": ["x" * 300]}, "hotword"),
        (
            {"response_format": "diarized_json", "known_speaker_names": ["A"], "known_speaker_references": ["a.wav"]},
            "data URL",
        ),
        (
            {
                "response_format": "diarized_json",
                "known_speaker_names": ["A"],
                "known_speaker_references": ["data:;base64,AAAA"],
            },
            "clip of A",
        ),
    ],
)
def test_a_bad_request_gets_400_and_its_cause(create, fields, phrase):
    Path("text.wav").write_text("hello")
    Path("list.wav").write_text("ffconcat version 1.0\nfile a.wav\n")  # a playlist must not reach the server's files
    with pytest.raises(openai.BadRequestError, match=phrase) as raised:
        create(**fields)
    assert set(raised.value.body) == {"message", "type", "param", "code"}


def test_possible_languages_may_include_unknown_ones(served, create):
    assert create(languages=["en", "ja"]).text == said(SENTENCES)
    assert served.service.options_for(["en", "ja"], None, []).language is None


def test_a_stream_gives_signs_of_life_through_a_long_silence(served, recording, monkeypatch):
    monkeypatch.setattr("parakeet_cli.serve.uploads._SIGN_OF_LIFE_SECONDS", 0)
    create = served.client().audio.transcriptions.with_streaming_response.create
    with create(file=recording("a.wav", "_40 One six."), model="any", stream=True) as answer:
        lines = list(filter(None, answer.iter_lines()))
    assert lines[0] == ": working" and "One six." in lines[-1]


def test_a_temporary_folder_that_cannot_be_written_is_named(create, recording, monkeypatch):
    recording("large.wav", SENTENCES * 10)
    monkeypatch.setattr("tempfile.tempdir", "missing")
    with pytest.raises(openai.APIStatusError, match="temporary folder") as raised:
        create("large.wav")
    assert raised.value.status_code == 507 and create().text == said(SENTENCES)
