"""Realtime and Wyoming, through their own clients."""

import asyncio
import base64
import io
import socket

import pytest
import soundfile
import soxr
from openai.types.beta.realtime import TranscriptionSessionUpdatedEvent
from openai.types.realtime import RealtimeServerEvent
from websockets import ConnectionClosedOK
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.info import Describe, Info

from tests.scripted import SENTENCES, said, speak
from tests.serve.test_uploads import checked


def pcm(script, rate=24_000, subtype="PCM_16"):
    soundfile.write(file := io.BytesIO(), soxr.resample(speak(script), 16_000, rate), rate, subtype, format="RAW")
    return file.getvalue()


@pytest.fixture
def realtime(served):
    def opened(server=served):
        client = server.client().with_options(websocket_base_url=f"ws://127.0.0.1:{server.port}/v1")
        return client.realtime.connect(extra_query={"intent": "transcription"}, max_retries=0)

    return opened


def append(connection, data):
    for at in range(0, len(data), 4801):
        connection.input_audio_buffer.append(audio=base64.b64encode(data[at : at + 4801]).decode())


def until(connection, ending):
    events = [checked(RealtimeServerEvent, connection.recv())]
    return events if events[0].type.endswith(ending) else events + until(connection, ending)


def kinds(events):
    return list(dict.fromkeys(event.type.rpartition(".")[2] for event in events))


def configure(connection, **settings):
    connection.session.update(session={"type": "transcription", "audio": {"input": settings}})
    return until(connection, "updated")[-1].session.audio.input


def test_the_server_finds_the_turns(realtime):
    with realtime() as connection:
        assert kinds(until(connection, "created")) == ["created"]
        append(connection, pcm("_ One two six. _2 Seven ten. _2"))
        first, second = until(connection, "completed"), until(connection, "completed")
    assert kinds(first) == ["speech_started", "delta", "speech_stopped", "committed", "added", "done", "completed"]
    assert (first[0].audio_start_ms, first[-5].audio_end_ms, second[-2].previous_item_id) == (
        800,
        pytest.approx(1920, abs=80),
        first[0].item_id,
    )
    assert (first[-3].item.id, first[-3].item.role, second[-3].previous_item_id) == (
        first[0].item_id,
        "user",
        first[0].item_id,
    )
    for events, text in ((first, "One two six."), (second, "Seven ten.")):
        assert events[-1].transcript == "".join(e.delta for e in events if e.type.endswith("delta")) == text
        assert len({event.item.id if hasattr(event, "item") else event.item_id for event in events}) == 1


@pytest.mark.parametrize(
    ("detection", "first"),
    [
        ({"type": "server_vad"}, "One two"),
        ({"type": "server_vad", "silence_duration_ms": 1500}, "One two three four"),
        ({"type": "server_vad", "silence_duration_ms": 3000}, "One two three four five"),
        ({"type": "semantic_vad", "eagerness": "high"}, "One two three"),
        ({"type": "semantic_vad"}, "One two three four"),
        ({"type": "semantic_vad", "eagerness": "low"}, "One two three four five"),
    ],
)
def test_a_turn_ends_after_a_set_silence_or_by_what_was_said(realtime, detection, first):
    with realtime() as connection:
        configure(connection, turn_detection=detection)
        append(connection, pcm("_ One two _0.64 three _1.2 four _2.4 five _4.8"))
        assert until(connection, "completed")[-1].transcript == first


@pytest.mark.parametrize(("format", "rate", "subtype"), [("audio/pcm", 24_000, "PCM_16"), ("audio/pcmu", 8000, "ULAW")])
def test_the_client_commits_and_clears(realtime, format, rate, subtype):
    with realtime() as connection:
        set_up = configure(connection, turn_detection=None, format={"type": format}, transcription={"language": "en"})
        assert (set_up.turn_detection, set_up.transcription.language) == (None, "en")
        append(connection, pcm("four five", rate, subtype))
        connection.input_audio_buffer.clear()
        assert kinds(until(connection, "cleared")) == ["cleared"]
        for script in ("_ One two _2 three six. _", "_1.6"):
            append(connection, pcm(script, rate, subtype))
            connection.input_audio_buffer.commit()
            events = until(connection, "completed")
            assert events[-1].transcript == said(script) and kinds(events)[-4:] == [
                "committed",
                "added",
                "done",
                "completed",
            ]
        assert events[-1].usage.seconds == pytest.approx(1.6, abs=0.01)


def test_mistakes_get_errors_and_the_session_goes_on(realtime):
    with realtime() as connection:
        connection.input_audio_buffer.commit(event_id="mine")
        error = until(connection, "error")[-1].error
        assert (error.code, error.event_id) == ("input_audio_buffer_commit_empty", "mine")
        updates = [{"type": "realtime"}, {"audio": 1}, {"audio": {"input": {"transcription": {"language": "xx"}}}}]
        for event in [
            {"type": "response.create"},
            {"type": "input_audio_buffer.append", "audio": "?"},
            *({"type": "session.update", "session": s} for s in updates),
        ]:
            connection.send(event)
            assert connection.recv().error.type == "invalid_request_error"
        append(connection, pcm("_ One six. _2"))
        assert until(connection, "completed")[-1].transcript == "One six."


def test_stopping_gives_the_open_turn_its_text(served, realtime):
    with realtime() as connection:
        append(connection, pcm("_ One two three four"))
        until(connection, "speech_started")
        configure(connection)  # its answer shows that all the audio has arrived
        served.service.stop()
        assert until(connection, "completed")[-1].transcript == "One two three four"


def test_an_idle_socket_is_closed_without_an_error_so_that_clients_reconnect(start, realtime):
    with realtime(start(idle_seconds=0.3)) as connection, pytest.raises(ConnectionClosedOK, match="connect again"):
        until(connection, "error")


def test_a_model_without_turn_detection_gives_one_text_for_one_commit(realtime):
    with realtime() as connection:
        input = {"transcription": {"model": "gpt-live-transcribe", "languages": ["en"]}}
        include = ["item.input_audio_transcription.logprobs"]
        connection.session.update(session={"type": "transcription", "audio": {"input": input}, "include": include})
        append(connection, pcm("_ One six. _2 Seven ten. _2"))
        connection.input_audio_buffer.commit()
        done = until(connection, "completed")[-1]
    assert done.transcript == "".join(word.token for word in done.logprobs) == "One six. Seven ten."
    assert [language.code for language in done.languages] == ["en"]


def test_the_betas_update_is_taken(realtime):
    with realtime() as connection:
        until(connection, "created")
        session = {
            "input_audio_format": "g711_ulaw",
            "turn_detection": None,
            "input_audio_transcription": {"model": "whisper-1"},
        }
        connection.send({"type": "transcription_session.update", "session": session})
        assert (
            TranscriptionSessionUpdatedEvent.model_validate_json(connection.recv_bytes()).session.turn_detection is None
        )
        append(connection, pcm("_ One _2 six.", 8000, "ULAW"))
        connection.input_audio_buffer.commit()
        assert until(connection, "completed")[-1].transcript == "One six."


def wyoming(served, *requests):
    """The answer to each list of events, on one connection."""

    async def run():
        async with AsyncTcpClient("127.0.0.1", served.wyoming_port) as client:
            answers = []
            for request in requests:
                for event in request:
                    await client.write_event(event.event())
                answers.append(await asyncio.wait_for(client.read_event(), 30))
            return answers

    return asyncio.run(run())


def utterance(script, rate=16_000, language="en"):
    data = pcm(script, rate)
    chunks = [AudioChunk(rate, 2, 1, data[at : at + 2048]) for at in range(0, len(data), 2048)]
    return [Transcribe(language=language), AudioStart(rate, 2, 1), *chunks, AudioStop()]


def test_wyoming_describes_itself_and_transcribes(served):
    info, *answers = wyoming(served, [Describe()], utterance(SENTENCES), utterance("_ One six.", 22_050), [AudioStop()])
    (program,) = Info.from_event(info).asr
    assert program.installed and program.attribution.url and program.models[0].languages == ["en", "ru"]
    assert [Transcript.from_event(answer).text for answer in answers] == [said(SENTENCES), "One six.", ""]
    assert (answers[0].data["language"], answers[0].data["gaps"]) == ("en", [])


def test_wyoming_refuses_in_its_own_form(served):
    assert "no language" in Error.from_event(wyoming(served, [Transcribe(language="xx")])[0]).text
    for line in (b"POST / HTTP/1.1\r\n", b"[1]\n", b'{"type": "audio-chunk", "payload_length": 99999999999}\n'):
        with socket.create_connection(("127.0.0.1", served.wyoming_port), timeout=30) as connection:
            connection.sendall(line)
            assert b'"error"' in connection.makefile("rb").readline()
    served.wait_until_idle()
