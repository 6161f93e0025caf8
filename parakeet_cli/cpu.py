"""How many threads this process may use, and how to share them between windows."""

import math
import os
import sys
from pathlib import Path

MAX_THREADS = 256


def usable_cores() -> int:
    """The cores in the CPU affinity, held to the cgroup quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return min(len(os.sched_getaffinity(0)), cgroup_quota(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")))


def cgroup_quota(membership: Path, root: Path) -> int:
    """The tightest quota, in cores, of our groups and their parents, in cgroups v2 or v1."""
    cores = MAX_THREADS
    for line in _text(membership).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        relative = Path(group.lstrip("/"))
        mounts = {controllers, "cpu,cpuacct", "cpu"} if controllers else {""}  # v1 mounts go by several names
        for folder in (root / mount / part for mount in mounts for part in (relative, *relative.parents)):
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            fields = " ".join(_text(folder / name) for name in names).split()
            if len(fields) == 2 and fields[0].isdigit():
                cores = min(cores, math.ceil(int(fields[0]) / int(fields[1])))
    return cores


def share(threads: int, windows: float) -> tuple[int, int]:
    """Workers, and threads for each, for a job of about this many windows.

    One thread a window is the most efficient, but only with enough windows to keep all busy.
    """
    workers = max(n for n in range(1, threads + 1) if threads % n == 0 and (n == 1 or 3 * n <= windows))
    return workers, threads // workers


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
