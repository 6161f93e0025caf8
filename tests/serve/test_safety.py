import http.client
import json
import re
import socket
import sys
import threading
import time

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests import scripted
from tests.desktop import wait_for
from tests.places import ffmpeg
from tests.platforms import TERMINATE, WINDOWS, send_signal
from tests.scripted import SENTENCES, said
from tests.serve.conftest import Served

UPLOAD = "/v1/audio/transcriptions"
FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


def form(data):
    return b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + data + b"\r\n--edge--\r\n"


def send(served, method, path, body=None, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", served.port, timeout=30)
    connection.request(method, path, body, headers or {})
    return connection


def ask(*request, **headers):
    response = send(*request, **headers).getresponse()
    response.body = response.read()
    return response


def socket_status(served, **settings):
    try:
        connect(f"ws://127.0.0.1:{served.port}/v1/realtime", **settings).__enter__().close()
    except InvalidStatus as error:
        return error.response.status_code
    return 101


def test_the_key_guards_every_route_but_health(start):
    served = start(api_key="secret")
    routes = [("GET", "/v1/models"), ("POST", UPLOAD), ("GET", "/other"), ("GET", "/health")]
    assert [ask(served, *route, None, {"Authorization": "Bearer é"}).status for route in routes] == [401, 401, 401, 200]
    assert served.client(key="secret").models.list().data and socket_status(served) == 401
    assert socket_status(served, subprotocols=["realtime", "openai-insecure-api-key.secret"]) == 101


def test_browsers_are_refused_unless_listed(start):
    served, listed, other = (
        start(api_key="k", allow_origin=["app://obsidian.md"]),
        "app://obsidian.md",
        "https://page.example",
    )
    key, preflight = (
        {"Authorization": "Bearer k"},
        {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"},
    )
    assert (
        ask(served, "OPTIONS", UPLOAD, None, {"Origin": listed} | preflight).headers["Access-Control-Allow-Origin"]
        == listed
    )
    assert [ask(served, "GET", "/v1/models", None, {"Origin": origin} | key).status for origin in (listed, other)] == [
        200,
        403,
    ]
    assert [socket_status(served, origin=origin, additional_headers=key) for origin in (listed, other)] == [101, 403]
    assert ask(start(), "POST", UPLOAD, None, {"Origin": "null"}).status == 403


def test_size_and_length_are_limited_with_or_without_a_header(start, recording):
    served, long = start(max_upload_mb=0.5, max_hours=10 / 3600), recording("a.wav", "_12")
    assert ask(served, "POST", UPLOAD, None, FORM | {"Content-Length": str(10**10)}).status == 413
    assert ask(served, "POST", UPLOAD, iter([form(bytes(600_000))]), FORM).status == 413
    for data in (long.read_bytes(), ffmpeg("-i", long, "-f", "flac", "-")):
        assert json.loads(ask(served, "POST", UPLOAD, form(data), FORM).body)["error"]["code"] == "audio_too_long"
    assert ask(served, "POST", UPLOAD, iter([form(recording("b.wav").read_bytes())]), FORM).status == 200


@pytest.mark.parametrize("limit", ["max_queue", "max_connections"])
def test_a_full_server_says_so_at_once_and_recovers(start, recording, limit):
    started, release = threading.Event(), threading.Event()
    served = start(scripted.loaded(before=lambda *_: started.set() or release.wait(30)), **{limit: 1})
    body = form(recording("a.wav").read_bytes())
    first = send(served, "POST", UPLOAD, body, FORM)
    assert started.wait(30)
    refused = ask(served, "POST", UPLOAD, body, FORM)
    assert (refused.status, refused.headers["Retry-After"], ask(served, "GET", "/health").status) == (429, "1", 200)
    release.set()
    assert first.getresponse().status == 200


HEAD = f"POST {UPLOAD} HTTP/1.1\r\nHost: a\r\nContent-Type: {FORM['Content-Type']}\r\nContent-Length: 99\r\n\r\n"


@pytest.mark.parametrize("sent", [b"", b"POST /v1", HEAD.encode()])
def test_a_silent_client_is_dropped(start, sent):
    with socket.create_connection(("127.0.0.1", start(idle_seconds=0.2).port), timeout=30) as connection:
        connection.sendall(sent)
        assert connection.recv(99)[:12] == (b"HTTP/1.1 408" if len(sent) > 20 else b"")


@pytest.mark.parametrize(
    ("body", "headers"), [(b"junk", FORM), (b"{}", {"Content-Type": "application/json"}), (form(b""), FORM)]
)
def test_a_malformed_body_gets_400(served, body, headers):
    response = ask(served, "POST", UPLOAD, body, headers)
    assert response.status == 400 and json.loads(response.body)["error"]["message"]


@pytest.mark.parametrize("stream", ["true", "false"])
def test_a_client_that_leaves_cancels_its_work(start, recording, stream):
    started = threading.Event()
    served = start(scripted.loaded(before=lambda *_: started.set() or time.sleep(0.1)))
    field = f'--edge\r\nContent-Disposition: form-data; name="stream"\r\n\r\n{stream}\r\n'.encode()
    connection = send(served, "POST", UPLOAD, field + form(recording("a.wav", SENTENCES * 100).read_bytes()), FORM)
    assert started.wait(30)
    connection.close()
    served.wait_until_idle()
    assert len(served.service.engine.model.encoder.lengths) < 25  # of about 70


def test_sigterm_finishes_what_is_running_and_the_log_holds_no_text_or_key(spawn, recording):
    process = spawn("serve", "--port", "0", "--api-key", "secret", "--verbose", text=True)
    while not (found := re.search(r"127.0.0.1:(\d+)/v1", line := process.stderr.readline())):
        assert line
    client = Served(None, int(found[1]), 0).client(key="secret")
    events = iter(client.audio.transcriptions.create(file=recording("a.wav", SENTENCES * 200), model="x", stream=True))
    next(events)
    send_signal(process, TERMINATE)
    assert list(events)[-1].text == said(SENTENCES * 200)
    out, log = process.communicate(timeout=30)
    assert (process.returncode, out) == (0, "") and " 200 " in log and not re.search("secret|three", log)


def test_a_stalled_upload_does_not_keep_a_stopping_server_alive(start):
    served = start()
    with socket.create_connection(("127.0.0.1", served.port), timeout=30) as connection:
        connection.sendall(HEAD.encode())
        wait_for(lambda: not served.service.is_idle)
        served.service.stop()
        assert connection.recv(99).startswith(b"HTTP/1.1 408")
    served.wait_until_idle()


def test_unsafe_or_impossible_settings_are_refused_before_the_model_is_fetched(command, monkeypatch):
    def serve(*flags):
        return command("serve", *flags, store=scripted.never_fetched)

    serve("--host", "0.0.0.0").refused(2, "--api-key", "--allow-no-key")
    serve("--host", "0.0.0.0", "--api-key", "k", "--wyoming", 0).refused(2, "Wyoming has no keys")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve("--port", taken.getsockname()[1]).refused(2, "cannot listen" if WINDOWS else "in use", "--port")
    monkeypatch.setitem(sys.modules, "wyoming", None)
    serve().refused(2, "pip install '.[serve]'")
