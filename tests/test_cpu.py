import os
import sys

import pytest

from parakeet_cli.bench.measure import cpu_name, peak_memory_mb
from parakeet_cli.system.parallel import MAX_THREADS, cgroup_quota, share, usable_cores


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, MAX_THREADS),
        ("3:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 4),
        ("3:cpuacct,cpu:/", {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, MAX_THREADS),
    ],
)
def test_the_tightest_cgroup_quota_counts(tmp_path, membership, files, cores):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroup_quota(tmp_path / "membership", tmp_path) == cores


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has an affinity")
def test_threads_follow_the_affinity(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {5})
    assert usable_cores() == 1


def test_other_systems_need_nothing_of_linux(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    assert (usable_cores(), peak_memory_mb(), bool(cpu_name())) == (os.cpu_count(), None, True)


def test_a_short_job_puts_all_threads_on_one_window_and_a_long_one_spreads_them():
    assert [share(8, windows) for windows in (1, 7, 500)] == [(1, 8), (2, 4), (8, 1)]
