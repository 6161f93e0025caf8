"""A server on loopback, in this process, on the scripted model."""

import threading
import time
from contextlib import ExitStack
from typing import NamedTuple

import openai
import pytest

from parakeet_cli import Options
from parakeet_cli.serve.server import listen, serve
from parakeet_cli.serve.service import Service
from parakeet_cli.serve.settings import ServerSettings
from tests import scripted
from tests.models.graphs import write_voice


class Served(NamedTuple):
    service: Service
    port: int
    wyoming_port: int

    def client(self, kind=openai.OpenAI, key="key"):
        return kind(base_url=f"http://127.0.0.1:{self.port}/v1", api_key=key, max_retries=0, timeout=30)

    def wait_until_idle(self):
        deadline = time.monotonic() + 30
        while not self.service.is_idle:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def start(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def started(engine=None, **limits):
        settings = ServerSettings(port=0, wyoming=0, **limits)
        options = Options(speaker_model=write_voice(tmp_path / "voice.onnx"))
        service, sockets = Service(engine or scripted.loaded(), options, settings), listen(settings)
        served = Served(service, sockets.http.getsockname()[1], sockets.wyoming.getsockname()[1])
        thread = threading.Thread(target=serve, args=(service, sockets), daemon=True)
        thread.start()
        stack.callback(thread.join, 30)
        stack.callback(service.stop)
        return served

    with ExitStack() as stack:
        yield started
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def served(start):
    return start()
