"""The batcher, in front of a back end that takes many requests at once."""

import gc
import os
import threading
import weakref
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

import pytest

from parakeet_cli import Model
from parakeet_cli.engine.batcher import JobQueue, ModelRunner, Stats
from parakeet_cli.engine.loading import Engine, Setup
from parakeet_cli.errors import ModelError
from parakeet_cli.models.features import EncoderInput
from parakeet_cli.models.interface import CallRequest, Cancel, EncodeRequest, answer_to
from tests import scripted
from tests.scripted import SENTENCES, hush, said, speak


class Batches:
    """Its first batch waits for `go`, so that the others gather."""

    size = 8

    def __init__(self, fits=8):
        self.fits, self.lengths, self.began, self.go = fits, [], threading.Event(), threading.Event()
        self.singly = ModelRunner(scripted.model(), Stats())

    def answer(self, requests):
        self.began.set()
        assert self.go.wait(30)
        if len(requests) > self.fits:
            raise MemoryError
        if isinstance(requests[0], EncodeRequest):
            self.lengths.append([len(request.audio.samples) // 16_000 for request in requests])
            if 13 in self.lengths[-1]:
                raise ModelError("unlucky")
        return [self.singly.answer([request], Cancel())[0] for request in requests]


def engine_of(batches, workers=2):
    return Engine(replace(scripted.model(), batches=batches), "scripted", Setup(workers=workers), ("en",))


def encoded(batches, seconds, live=()):
    batcher = engine_of(batches, workers=1).batcher

    def submit(length, is_live=False):
        return JobQueue(batcher, is_live).submit(answer_to(EncodeRequest(EncoderInput(hush(length))))).future

    futures = [submit(1)]
    assert batches.began.wait(30)
    futures += [*map(submit, seconds), *(submit(length, True) for length in live)]
    batches.go.set()
    return [future.exception(30) or len(future.result().frames) * 8 // 100 for future in futures[1:]]


def test_requests_of_all_clients_are_grouped_by_length_and_live_ones_go_first_and_alone():
    batches = Batches()
    assert encoded(batches, [2, 10] * 8, live=[4]) == [2, 10] * 8 + [4]
    assert batches.lengths == [[1], [4], [2] * 8, [10] * 8]


def test_a_second_batch_is_taken_while_one_runs_only_if_it_is_full():
    class Held(Batches):
        def answer(self, requests):
            sizes.put(len(requests))
            return super().answer(requests)

    sizes, batches = SimpleQueue(), Held()
    queue = JobQueue(engine_of(batches, workers=3).batcher)
    for count in (1, 8):
        for _ in range(count):
            queue.submit(answer_to(EncodeRequest(EncoderInput(hush(1)))))
            queue.submit(answer_to(CallRequest(lambda: None))).future.result(30)  # a worker has had its look
        assert sizes.get(timeout=30) == count
    last = [queue.submit(answer_to(EncodeRequest(EncoderInput(hush(1))))) for _ in range(8)]
    queue.submit(answer_to(CallRequest(lambda: None))).future.result(30)
    assert sizes.empty()
    batches.go.set()
    assert all(job.future.result(30) for job in last) and sizes.get() == 8


def test_out_of_memory_halves_the_batch_and_loses_nothing():
    batches = Batches(fits=3)
    assert encoded(batches, [2] * 16) == [2] * 16 and batches.lengths[1:] == [[2, 2]] * 8


def test_a_bad_request_fails_alone():
    first, bad, last = encoded(Batches(), [2, 13, 4])
    assert (first, str(bad), last) == (2, "unlucky", 4)


@pytest.mark.parametrize("chunking", ["pauses", "fixed"])
def test_batches_change_no_word(chunking):
    batches = Batches()
    with Model(engine_of(batches)).stream(chunking=chunking, center=4) as stream:
        events = stream.feed(speak(SENTENCES * 12))  # enough to fill the second batch, whatever the first has taken
        batches.go.set()
        assert scripted.text(events + stream.finish()) == said(SENTENCES * 12)
    assert max(map(len, batches.lengths)) == 8


def test_a_job_that_waits_for_another_occupies_no_worker():
    queue, earlier = JobQueue(scripted.loaded(workers=1).batcher), Future()
    waiting = queue.submit(answer_to(earlier))
    queue.submit(answer_to(CallRequest(lambda: earlier.set_result("fr"))))
    assert waiting.future.result(30) == "fr"


def test_torch_is_asked_for_in_one_line(parakeet, recording, monkeypatch):
    monkeypatch.setattr("parakeet_cli.engine.loading.find_spec", lambda name: None)
    for flags in (["--backend", "torch"], ["--device", "mps"]):
        parakeet("transcribe", recording("a.wav"), *flags).refused(2, "pip install '.[gpu]'")


@pytest.fixture
def archive(recording):
    for number in range(9):
        recording(f"in/{number}.wav", "One " + "two " * number + "six.")


def test_many_cores_share_a_folder_between_processes_and_give_the_same_files(parakeet, archive):
    Path("in/bad.wav").write_text("no audio")
    one, many = (parakeet("transcribe", "in", "-f", "json", "-o", f"{n}/", "--threads", n, "-v") for n in (1, 8))
    assert (one.code, many.code) == (1, 1) and "2 processes" in many.err and "9 transcribed, 1 failed" in many.err
    assert {p.name: p.read_bytes() for p in Path("1").glob("[!.]*")} == {
        p.name: p.read_bytes() for p in Path("8").glob("[!.]*")
    }


def die(features, cancel):
    os._exit(9)


def test_the_files_of_a_process_that_dies_are_named(command, archive):
    ran = command("transcribe", "in", "-o", "out/", "--threads", 8, store=scripted.store(before=die))
    assert ran.code == 3 and ran.err.count("its process died") == 9


def test_a_finished_job_is_freed_without_the_garbage_collector():
    def work():
        return (yield CallRequest(lambda: 1))

    batcher = engine_of(None).batcher
    gc.disable()
    try:
        job = JobQueue(batcher).submit(work())
        assert job.future.result(30) == 1
        batcher.close()
        job = weakref.ref(job)
        assert job() is None
    finally:
        gc.enable()
