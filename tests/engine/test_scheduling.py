import multiprocessing
import subprocess
import sys
import threading
import time
from itertools import repeat

import numpy as np
import pytest

from parakeet_cli import Model, Options, ParakeetError, Words
from parakeet_cli.audio.live.capture import Capture
from parakeet_cli.engine.batcher import JobQueue
from parakeet_cli.engine.session import Session
from parakeet_cli.errors import ModelError
from parakeet_cli.models.interface import CallRequest, answer_to
from tests.platforms import WINDOWS
from tests.scripted import SENTENCES, hush, loaded, said, speak, text


def call(work):
    return answer_to(CallRequest(work))


def held(batcher):
    """Occupy the only worker until the event is set."""
    started, release = threading.Event(), threading.Event()
    JobQueue(batcher).submit(call(lambda: started.set() or release.wait(30)))
    assert started.wait(30)
    return release


def test_live_goes_before_files_before_partials_and_files_take_turns():
    batcher, order = loaded(1).batcher, []
    release, live, first, second = held(batcher), JobQueue(batcher, True), JobQueue(batcher), JobQueue(batcher)
    plan = [(live, "partial"), (first, "a1"), (first, "a2"), (first, "a3"), (second, "b1"), (live, "live")]
    jobs = [queue.submit(call(lambda name=name: order.append(name)), partial=name == "partial") for queue, name in plan]
    release.set()
    jobs[0].future.result(30)
    assert order == ["live", "a1", "b1", "a2", "a3", "partial"]


def test_audio_is_not_taken_faster_than_the_workers_can_hear_it(monkeypatch):
    class WaitedError(Exception):
        pass

    def wait(timeout):
        raise WaitedError

    engine = loaded(1)
    release, queue = held(engine.batcher), JobQueue(engine.batcher)
    monkeypatch.setattr(queue._changed, "wait", wait)
    session = Session(engine, Options(), queue=queue)
    with pytest.raises(WaitedError):
        session.feed(speak(SENTENCES * 40)[:, None])
    release.set()
    assert 30 < session.position <= 60


def test_polling_returns_while_every_worker_is_held():
    engine = loaded(1)
    release, stream = held(engine.batcher), Model(engine).stream(live=True)
    events = stream.feed(speak("_ One two three")) + stream.poll(0) + stream.poll(0)
    assert not release.is_set() and not engine.model.encoder.lengths and not text(events)
    release.set()
    assert text(stream.finish()) == "One two three"


def test_a_cancelled_stream_stops_the_window_in_hand_and_starts_no_other():
    started, stopped = threading.Event(), threading.Event()

    def wait_for_abort(features, cancel):
        cancel.on_set(stopped.set)
        started.set()
        stopped.wait(5)

    engine = loaded(1, before=wait_for_abort)
    stream = Model(engine).stream()
    stream.feed(speak(SENTENCES * 4))
    assert started.wait(30)
    stream.cancel()
    assert stopped.is_set()
    JobQueue(engine.batcher).submit(call(lambda: None)).future.result(30)
    assert len(engine.model.encoder.lengths) == 1


def test_the_words_before_a_failure_are_delivered_and_then_the_error():
    def fail_on_the_short_window(features, cancel):
        if len(features) < 700:  # with its lead-in
            raise ModelError("the model failed")

    model, script = Model(loaded(before=fail_on_the_short_window)), SENTENCES * 2 + "_2 One two three"
    with pytest.raises(ParakeetError, match="the model failed") as raised:
        model.transcribe(speak(script))
    assert said(script).startswith(raised.value.transcript.text) and len(raised.value.transcript.words) >= 16
    stream = model.stream()
    events = stream.feed(speak(script))
    stream.end()
    with pytest.raises(ParakeetError, match="the model failed"):
        while True:
            events += stream.poll(1)
    assert sum(len(event.words) for event in events if isinstance(event, Words)) >= 16


def fork_after_loading():
    model, context = Model(loaded()), multiprocessing.get_context("fork")
    model.transcribe(speak(SENTENCES))
    results = context.Queue()

    def child():
        with pytest.raises(ParakeetError) as raised:
            model.transcribe(speak(SENTENCES))
        results.put((str(raised.value), Model(loaded()).transcribe(speak(SENTENCES)).text))

    context.Process(target=child, daemon=True).start()
    message, own = results.get(timeout=60)
    assert "fork" in message and own == said(SENTENCES)


@pytest.mark.skipif(WINDOWS, reason="Windows cannot fork")
def test_a_forked_child_is_told_to_load_its_own_model():
    """In a new process, since a child of this one would inherit the locks of other tests' threads."""
    code = "from tests.engine.test_scheduling import fork_after_loading; fork_after_loading()"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_captures_that_were_closed_leave_no_thread():
    before = set(threading.enumerate())
    for _ in range(5):
        capture = Capture(repeat(hush(1)))
        capture.start()
        assert isinstance(capture.take(30), np.ndarray)
        capture.close()
    deadline = time.monotonic() + 30
    while set(threading.enumerate()) - before:
        assert time.monotonic() < deadline
