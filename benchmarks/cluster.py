"""`--cluster` on loopback: against a local run on the real model, or from 1 to 32 workers on jobs that only sleep.

    PYTHONPATH=. python benchmarks/cluster.py [FOLDER...]

Needs the extra `test`.
"""

import logging
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import dask
import soundfile
from distributed import LocalCluster

from parakeet_cli.cli.main import run
from parakeet_cli.cpu import usable_cores
from tests import scripted
from tests.cluster.faults import sleep

FILES_PER_WORKER, JOB_SECONDS = 12, 2.0


def cluster_of(workers: int) -> LocalCluster:
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, memory_limit=0, silence_logs=logging.CRITICAL, **loopback
    )


def timed(*arguments: object, store=None) -> tuple[float, dict]:
    """The seconds, and the outputs."""
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        if run(["transcribe", "-q", "-f", "json", "-o", out, *map(str, arguments)], store):
            sys.exit("a run failed")
        return time.perf_counter() - began, {path.name: path.read_bytes() for path in Path(out).rglob("*.json")}


def against_local(folders: list[str]) -> None:
    with cluster_of(usable_cores()) as cluster:
        spread, theirs = timed(*folders, "--cluster", cluster.scheduler_address)
    local, ours = timed(*folders)
    print(f"{spread:.1f} s on the cluster, {local:.1f} s locally")
    print(f"one-thread workers: {local / spread:.0%} of a local run's speed; the same bytes: {ours == theirs}")


def scaling() -> None:
    dask.config.set({"distributed.worker.profile.enabled": False})  # 32 profilers would take the few real cores
    rates = {}
    for workers in (1, 32):
        with tempfile.TemporaryDirectory() as folder, cluster_of(workers) as cluster:
            for number in range(workers * FILES_PER_WORKER):
                soundfile.write(Path(folder, f"{number}.wav"), scripted.speak("_0.4 One six. _0.4"), scripted.RATE)
            for seconds in (0, JOB_SECONDS):  # the first run loads the modules
                store = scripted.store(before=partial(sleep, seconds))
                took, outputs = timed(folder, "--cluster", cluster.scheduler_address, store=store)
            rates[workers] = len(outputs) / took
            print(f"{workers} worker(s): {len(outputs)} files in {took:.1f} s")
    print(f"32 workers are {rates[32] / rates[1]:.1f} times as fast as one")


if __name__ == "__main__":
    if sys.argv[1:]:
        against_local(sys.argv[1:])
    else:
        scaling()
