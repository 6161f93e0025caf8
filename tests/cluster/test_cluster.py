import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from parakeet_cli import ParakeetError
from parakeet_cli.batch.cluster import client
from parakeet_cli.batch.cluster.worker import Order, check_disk
from parakeet_cli.batch.sharing import longest_first
from parakeet_cli.batch.task import Task
from tests import scripted
from tests.cluster import faults
from tests.platforms import OWN_CONSOLE, send_signal
from tests.scripted import SENTENCES, said


def tree(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.parent.name != ".parakeet"
    }


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def test_outputs_messages_and_status_are_those_of_a_local_run(cluster, parakeet, recording):
    cluster.add_worker(), cluster.add_worker(threads=2)
    for index in range(30):  # more than are submitted at once
        recording(f"in/{index % 3}/é {index}.wav", SENTENCES * (1 + index % 4))
    Path("in/0/bad.wav").write_text("no audio")
    Path("in/cut.wav").write_bytes(recording("whole.wav", SENTENCES * 2).read_bytes()[:180_000])
    assert parakeet("glossary", "add", "Tuthri", "--sounds-like", "two three").code == 0
    flags = "transcribe", "in", "-f", "all", "--eou", "--hotword", "nine", "--start", 0.4
    here, there = parakeet(*flags, "-o", "here/"), parakeet(*flags, "-o", "there/", "--cluster", cluster.address)
    assert tree("here") == tree("there") and len(tree("here")) == 32 * 13
    assert "Tuthri" in Path("there/1/é 1.txt").read_text("utf-8")
    assert here.code == there.code == 1 and "30 transcribed, 2 failed" in there.err
    assert sorted(here.err.splitlines()[:-1]) == sorted(there.err.splitlines()[:-1])
    assert "30 already done" in parakeet(*flags, "-o", "there/", "--cluster", cluster.file, "--skip-existing").err
    flags = "transcribe", "in/0", "-f", "tsv"
    assert parakeet(*flags, "--cluster", cluster.file) == parakeet(*flags)
    assert not list(Path().glob(".parakeet*"))


def test_a_killed_workers_file_is_done_by_one_that_joins_later(cluster, command, recording, tmp_path):
    first, store = cluster.add_worker(), scripted.store(before=partial(faults.slowly, tmp_path))
    recording("a.wav", SENTENCES * 10)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(command, "transcribe", "a.wav", "-o", "a.txt", "--cluster", cluster.address, store=store)
        wait_for(Path(f"windows-{first.pid}").exists)
        first.kill()
        wait_for(lambda: not cluster.client.nthreads())
        assert not Path("a.txt").exists()
        cluster.add_worker()
        assert running.result().code == 0 and Path("a.txt").read_text().split() == said(SENTENCES * 10).split()


def test_a_file_that_kills_its_worker_three_times_fails_alone(cluster, command, recording, tmp_path):
    cluster.add_worker(threads=2, nanny=True)
    for name in "abcd":
        recording(f"in/{name}.wav", SENTENCES)
    recording("in/killer.wav", "One six. _60")
    store = scripted.store(before=partial(faults.die_on_a_short_window, tmp_path))
    ran = command("transcribe", "in", "-o", "out/", "--cluster", cluster.address, store=store)
    assert ran.code == 1 and "killer.wav: its worker died 3 times" in ran.err and Path("deaths").read_text() == "..."
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["a.txt", "b.txt", "c.txt", "d.txt"]


def test_ctrl_c_stops_the_workers_and_leaves_nothing(cluster, recording, tmp_path):
    windows = Path(f"windows-{cluster.add_worker().pid}")
    recording("a.wav", SENTENCES * 100)
    program = (
        "import functools, pathlib; from tests import scripted; from tests.cluster import faults;"
        "from parakeet_cli.cli.main import main;"
        "main(scripted.store(before=functools.partial(faults.slowly, pathlib.Path.cwd())))"
    )
    line = [sys.executable, "-c", program, "transcribe", "a.wav", "-o", "out/", "--cluster", cluster.address]
    with subprocess.Popen(line, stderr=subprocess.PIPE, **OWN_CONSOLE) as process:
        wait_for(windows.exists)
        send_signal(process)
        assert process.communicate(timeout=30)[1] == b"" and process.returncode in (130, -signal.SIGINT)
    wait_for(lambda: not any(cluster.client.run(lambda dask_worker: dask_worker.state.executing_count).values()))
    assert len(windows.read_text()) < 40 and sorted(os.listdir()) == [
        ".cache",
        "a.wav",
        windows.name,
    ]  # with the journal


def test_no_scheduler_no_workers_and_another_version_each_get_one_line(
    cluster, parakeet, recording, monkeypatch, tmp_path
):
    def on(address, source="a.wav"):
        return parakeet("transcribe", source, "--cluster", address)

    monkeypatch.setattr(client, "_CONNECT_SECONDS", 1)
    monkeypatch.setattr(client, "_FIRST_WORKER_SECONDS", 0.2)
    recording("a.wav")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        on(f"tcp://127.0.0.1:{closed.getsockname()[1]}").refused(3, "no Dask scheduler")
    on("missing.json").refused(2, "no scheduler file")
    on(cluster.address, "-").refused(2, "pipe")
    on(cluster.address).refused(3, "no workers")
    Path("old/parakeet_cli").mkdir(parents=True)
    Path("old/parakeet_cli/__init__.py").write_text("__version__ = '0.0.1'")
    cluster.add_worker(path=tmp_path / "old")
    on(cluster.address).refused(3, "has parakeet 0.0.1", "tcp://127.0.0.1")


def test_a_scheduler_that_dies_gets_one_line(cluster, command, recording, tmp_path):
    windows, store = (
        Path(f"windows-{cluster.add_worker().pid}"),
        scripted.store(before=partial(faults.slowly, tmp_path)),
    )
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            command, "transcribe", recording("a.wav", SENTENCES * 100), "--cluster", cluster.address, store=store
        )
        wait_for(windows.exists)
        cluster.scheduler.kill()
        running.result().refused(3, "lost the scheduler")


def test_a_worker_without_the_disk_says_which_part_it_lacks(recording):
    for source, probe, phrase in ((Path("gone.wav"), None, "inputs"), (recording("a.wav"), Path("gone"), "outputs")):
        with pytest.raises(ParakeetError, match=f"cannot see .*the {phrase}"):
            check_disk(Order("run", None, None, source, probe))


def test_long_files_go_first_whatever_their_format(recording):
    paths = [recording("a.wav", "_4"), recording("b.ogg", "_8"), Path("missing.wav"), recording("c.wav", "_6")]
    assert [task.source.stem for task in longest_first([Task(path, {}) for path in paths])] == [
        "b",
        "c",
        "a",
        "missing",
    ]


def test_workers_that_pause_for_memory_are_named_with_their_limit(cluster, parakeet, recording, monkeypatch):
    monkeypatch.setattr(client, "_FIRST_WORKER_SECONDS", 1)
    monkeypatch.setattr(client, "_PAUSED_SECONDS", 0.5)
    cluster.add_worker(memory="400MB")
    for index in range(3):
        recording(f"in/{index}.wav")
    for store in (scripted.store(before=faults.hoard), scripted.store()):  # during a run, and before the next
        parakeet("transcribe", "in", "-o", "out/", "--overwrite", "--cluster", cluster.address, store=store).refused(
            3, "400 MB", "--memory-limit"
        )


def test_in_a_process_of_its_own_a_lost_scheduler_is_still_one_line(cluster, spawn, recording):
    cluster.add_worker()
    process = spawn("transcribe", recording("a.wav"), recording("b.wav", SENTENCES * 300), "--cluster", cluster.address)
    process.stdout.readline()
    cluster.scheduler.kill()
    message = f"error: lost the scheduler at {cluster.address}; start it, and resume with --skip-existing"
    assert process.stderr.read().decode() == message + os.linesep
