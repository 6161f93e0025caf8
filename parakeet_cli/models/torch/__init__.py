"""The torch back end, for GPUs: the checkpoint's own weights, in padded batches. Only this package imports torch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.calibration import Calibration
from parakeet_cli.models.checkpoint import Checkpoint
from parakeet_cli.models.interface import Runtime, WindowModel
from parakeet_cli.models.requests import Decode, Encode
from parakeet_cli.models.store.gpus import claim_gpu
from parakeet_cli.models.torch.decoder import Decoder, HostTransducer
from parakeet_cli.models.torch.encoder import Encoder
from parakeet_cli.models.torch.lockstep import Lockstep
from parakeet_cli.models.vocabulary import Vocabulary

_ROW_BYTES = 25_000_000  # values at the peak, for a usual window: the first convolution's output, twice
_FREE_SHARE = 0.5  # of the free memory; retries and longer windows need the rest
_MAX_BATCH = 128  # 15,000 frames fill any GPU's matrix units
_HOST_BATCH = 8  # where memory is shared with everything else


def has_device(name: str) -> bool:
    return name == "cpu" or (torch.backends.mps.is_available() if name == "mps" else torch.cuda.is_available())


def gpu_memory_bytes() -> int:
    """Of all the NVIDIA GPUs together."""
    return sum(torch.cuda.get_device_properties(index).total_memory for index in range(torch.cuda.device_count()))


class _Batches:
    def __init__(self, encoder: Encoder, decoder: Decoder) -> None:
        self._encoder, self._decoder, self._lockstep = encoder, decoder, Lockstep(decoder)
        self._device, self._lock, self.size = encoder.device, threading.Lock(), _HOST_BATCH
        if self._device.type == "cuda":
            rows = _FREE_SHARE * torch.cuda.mem_get_info(self._device)[0] / (_ROW_BYTES * encoder.dtype.itemsize)
            self.size = max(min(int(rows), _MAX_BATCH), 1)

    def answer(self, requests: Sequence[Any]) -> Sequence[Any]:
        with self._lock, torch.inference_mode(), _as_our_errors():
            if self._device.type == "cuda":
                torch.cuda.set_device(self._device)  # each thread has a current one of its own
            if isinstance(requests[0], Encode):
                return self._encoder.encode_all(requests)
            if isinstance(requests[0], Decode):
                return self._lockstep.decode_all(requests)
            return self._decoder.next_tokens(requests)

    def peak_memory_mb(self) -> float | None:
        return torch.cuda.max_memory_reserved(self._device) / 1e6 if self._device.type == "cuda" else None


@contextmanager
def _as_our_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if any(phrase in str(error) for phrase in ("out of memory", "can't allocate memory", "ALLOC_FAILED")):
            raise MemoryError from None
        raise ModelError(
            f"the model failed to run ({reason(error)}); check the driver, or use the `device` cpu"
        ) from error


def load_torch(files: Sequence[Path], runtime: Runtime, half: bool, calibration: Calibration | None) -> WindowModel:
    by_name = {path.name: path for path in files}
    torch.set_num_threads(runtime.threads)
    device = torch.device(
        f"cuda:{claim_gpu(torch.cuda.device_count())}" if runtime.device == "cuda" else runtime.device
    )
    vectors, probe = (calibration.languages(), calibration.overlap_probe()) if calibration else (None, None)
    try:
        with _as_our_errors():
            checkpoint = Checkpoint(by_name)
            encoder = Encoder(checkpoint, device, torch.float16 if half else torch.float32, vectors)
            batches = _Batches(encoder, Decoder(checkpoint, device))
    except MemoryError:
        raise ModelError(f"the model does not fit the free memory of {device}; close other programs") from None
    except SafetensorError as error:
        raise ValueError(reason(error)) from error
    transducer = HostTransducer(Decoder(checkpoint, torch.device("cpu")))
    return WindowModel(
        encoder, transducer, Vocabulary.from_tokenizer(by_name["tokenizer.json"]), vectors, probe, batches
    )
