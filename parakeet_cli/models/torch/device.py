"""One GPU or other torch device: choosing it, the thread that drives it, and the copies to and from it."""

import hashlib
import tempfile
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np
import torch
from filelock import BaseFileLock, FileLock, Timeout
from numpy.typing import NDArray
from torch import Tensor

from parakeet_cli.errors import ModelError, reason

T = TypeVar("T")
Wait = Callable[[], object]  # returns when the device has done all that it had been given
_Jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "ALLOC_FAILED")


def is_present(name: str) -> bool:
    return name == "cpu" or (torch.backends.mps.is_available() if name == "mps" else torch.cuda.is_available())


def why_absent(name: str) -> str:
    """Say what to do about a missing device. On Windows, pip installs a torch without CUDA unless told otherwise."""
    if name == "cuda" and not torch.version.cuda:
        return "this torch has no CUDA support, so install the build for CUDA that pytorch.org/get-started gives"
    return "check the driver"


def fault_of(name: str) -> str | None:
    """Run a kernel, and return the error if it fails. A card counts as present even if torch has no kernels for it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=name).add(1).item()
    except RuntimeError as error:
        return reason(error)
    return None


def free_gpu_bytes() -> list[int]:
    return [torch.cuda.mem_get_info(index)[0] for index in range(torch.cuda.device_count())]


def with_spare_rows(rows: Sequence[T]) -> list[T]:
    """Repeat the last row up to 1, 2, 3, 4, 6, 8, 12, 16... rows, since the libraries plan each shape anew."""
    step = 1 << max(len(rows).bit_length() - 2, 0)
    return [*rows, *[rows[-1]] * (-len(rows) % step)]


class Device:
    """Does all its work on one thread, since torch keeps plans for each thread and never frees them."""

    def __init__(self, where: torch.device, dtype: torch.dtype) -> None:
        self.where, self.dtype, self.is_cuda = where, dtype, where.type == "cuda"
        self._jobs: _Jobs = SimpleQueue()
        threading.Thread(target=_drive, args=(self._jobs,), name="parakeet-device", daemon=True).start()
        weakref.finalize(self, self._jobs.put, None).atexit = False
        if self.is_cuda:
            self.run(lambda: torch.cuda.set_device(where))

    def run(self, work: Callable[[], T]) -> T:
        """Run `work` on the device's thread, and wait for its kernels.

        That thread is free for the next batch meanwhile.
        """
        future: Future[tuple[T, Wait]] = Future()
        self._jobs.put((lambda: (work(), self.mark()), future))
        result, wait = future.result()
        try:
            wait()
        except RuntimeError as error:
            raise _as_ours(error) from None
        return result

    def mark(self) -> Wait:
        if not self.is_cuda:
            return lambda: None
        event = torch.cuda.Event(blocking=True)  # type: ignore[no-untyped-call]
        event.record()
        return event.synchronize

    def staged(self, rows: Sequence[NDArray[Any]], multiple: int = 1) -> Tensor:
        """Pad rows of any length with zeros, in pinned host memory, so that `put` need not wait."""
        length = -(-max(map(len, rows)) // multiple) * multiple
        dtype = getattr(torch, rows[0].dtype.name)
        batch = torch.empty((len(rows), length, *rows[0].shape[1:]), dtype=dtype, pin_memory=self.is_cuda)
        for target, row in zip(batch.numpy(), rows, strict=True):
            target[: len(row)], target[len(row) :] = row, 0
        return batch

    def staged_numbers(self, numbers: Sequence[int]) -> Tensor:
        return self.staged([np.array(numbers, np.int64)])[0]

    def put(self, staged: Tensor) -> Tensor:
        return staged.to(self.where, non_blocking=self.is_cuda)

    def fetch(self, tensor: Tensor) -> Tensor:
        """Start a copy to the host. It holds the values once a later `mark` has been waited for."""
        return tensor.to("cpu", non_blocking=self.is_cuda, copy=True)

    def weight(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.where, self.dtype)


def within(lengths: Tensor, size: int) -> Tensor:
    """Return a mask [rows, size] that is true where a row is not padding."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def _drive(jobs: _Jobs) -> None:
    with torch.inference_mode():
        while _do(jobs.get()):
            pass


def _do(job: tuple[Callable[[], Any], Future[Any]] | None) -> bool:
    if job:
        work, future = job
        try:
            future.set_result(work())
            return True
        except RuntimeError as error:
            failure = _as_ours(error)  # without the traceback, which would keep the batch's memory from the next try
        except Exception as error:
            failure = error
        future.set_exception(failure)
    return bool(job)


def _as_ours(error: RuntimeError) -> Exception:
    if any(phrase in str(error) for phrase in _OUT_OF_MEMORY):
        return MemoryError()
    return ModelError(f"the model failed to run ({reason(error)}); check the driver, or give `device` cpu")


def claim_gpu(gpus: int) -> int:
    """Choose this process's GPU. The processes on a machine take the GPUs in turn, by holding numbered locks."""
    return _place()[0] % gpus


@cache
def _place() -> tuple[int, BaseFileLock]:
    user = hashlib.sha256(bytes(Path.home())).hexdigest()[:8]
    places = count()
    while True:
        lock = FileLock(
            Path(tempfile.gettempdir(), f"parakeet-{user}-gpu-{(place := next(places))}"), thread_local=False
        )
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        return place, lock
