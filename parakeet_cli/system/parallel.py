"""Using the CPU's cores: how many there are, how to share them out, and running work in other processes."""

import logging
import math
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from parakeet_cli.errors import ParakeetError

MAX_THREADS = 256

T = TypeVar("T")

SPAWN = multiprocessing.get_context("spawn")  # a model's threads do not survive a fork


def usable_cores() -> int:
    """Return the number of cores in the CPU affinity, limited by the cgroup quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return min(len(os.sched_getaffinity(0)), cgroup_quota(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")))


def cgroup_quota(membership: Path, root: Path) -> int:
    """Return the tightest quota, in cores, of this process's cgroups and their parents."""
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
    """Divide the threads for a job of about this many windows. Return the number of workers, and the threads of each.

    One thread for each window is the most efficient, but only if there are enough windows to keep them all busy.
    """
    workers = max(n for n in range(1, threads + 1) if threads % n == 0 and (n == 1 or 3 * n <= windows))
    return workers, threads // workers


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def in_processes(work: Callable[[], Iterable[T]], count: int = 1) -> Generator[T | ParakeetError, None, None]:
    """Run `work` in several processes, and yield what they yield or raise. Their log records are handled here.

    A ProcessPoolExecutor does not serve: it cannot stream results, and one death would fail the work of all the others.
    """
    pipes = [SPAWN.Pipe(duplex=False) for _ in range(count)]
    processes = [SPAWN.Process(target=_serve, args=(work, theirs), daemon=True) for _, theirs in pipes]
    try:
        for process, (_, theirs) in zip(processes, pipes, strict=True):
            process.start()
            theirs.close()
        talking: list[Any] = [ours for ours, _ in pipes]
        while talking:
            ready: list[Any] = wait(talking)
            for pipe in ready:
                try:
                    message = pipe.recv()
                except EOFError:
                    talking.remove(pipe)
                    continue
                if isinstance(message, logging.LogRecord):
                    logging.getLogger(message.name).handle(message)
                else:
                    yield message
    finally:
        for process in (process for process in processes if process.pid):
            process.terminate()
            process.join()


def _serve(work: Callable[[], Iterable[object]], pipe: Connection) -> None:
    def send(message: object) -> None:
        with sending:
            pipe.send(message)

    sending = threading.Lock()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=_die_with_parent, daemon=True).start()
    logging.getLogger("parakeet_cli").addHandler(QueueHandler(SimpleNamespace(put_nowait=send)))
    try:
        for result in work():
            send(result)
    except ParakeetError as error:
        send(error)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
