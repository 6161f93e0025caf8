"""A real scheduler and worker processes, on loopback and without dashboards."""

import os
import subprocess
import sys
from contextlib import closing, suppress

import psutil
import pytest
from distributed import Client

from tests.places import ROOT

# Dask's own monitoring costs more than the work of these tests.
UNWATCHED = {
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "60s",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}


class Cluster:
    def __init__(self, folder):
        self.file, self._folder, self._processes = folder / "scheduler.json", folder, []
        self.scheduler = self._start(
            "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", "--idle-timeout", "300s"
        )
        self.client = Client(scheduler_file=self.file, timeout=60, set_as_default=False)
        self.address = self.client.scheduler.address

    def add_worker(self, threads=1, nanny=False, path=ROOT, memory="0"):
        count = len(self.client.nthreads())
        flags = "--nthreads", str(threads), "--nanny" if nanny else "--no-nanny", "--death-timeout", "30"
        flags += "--memory-limit", memory
        worker = self._start("worker", *flags, "--dashboard-address", "127.0.0.1:0", path=path)
        self.client.wait_for_workers(count + 1, timeout=60)
        return worker

    def _start(self, role, *flags, path=ROOT):
        line = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1", "--no-dashboard", *flags]
        settings = {"cwd": self._folder, "env": os.environ | UNWATCHED | {"PYTHONPATH": str(path)}}
        self._processes.append(
            subprocess.Popen([*line, "--scheduler-file", self.file], stderr=subprocess.DEVNULL, **settings)
        )
        return self._processes[-1]

    def close(self):
        self.client.close(timeout=2)
        for process in self._processes:
            if process.poll() is None:
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        yield started
