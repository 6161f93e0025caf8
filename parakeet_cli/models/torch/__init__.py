"""The torch back end for GPUs, which runs the checkpoint's weights in padded batches.

Only this package imports torch.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.calibration import Calibration
from parakeet_cli.models.checkpoint import Checkpoint
from parakeet_cli.models.interface import DecodeRequest, EncodeRequest, Runtime, WindowModel
from parakeet_cli.models.torch.decoder import Decoder, HostTransducer, Lockstep
from parakeet_cli.models.torch.device import Device, claim_gpu
from parakeet_cli.models.torch.encoder import Encoder
from parakeet_cli.models.torch.speaker_model import load_speaker_model
from parakeet_cli.models.vocabulary import Vocabulary

_ROW_BYTES = 25_000_000  # values at the peak, for a usual window: the first convolution's output, twice
_FREE_SHARE = 0.5  # of the free memory; retries and longer windows need the rest
_MAX_BATCH = 128  # 15,000 frames fill any GPU's matrix units
_HOST_BATCH = 8  # where memory is shared with everything else


class _Batches:
    def __init__(self, device: Device, encoder: Encoder, decoder: Decoder) -> None:
        self._device = device
        self._encoder = encoder
        self._lockstep = Lockstep(device, decoder)
        self.size = _HOST_BATCH
        if device.is_cuda:
            rows = _FREE_SHARE * torch.cuda.mem_get_info(device.where)[0] / (_ROW_BYTES * device.dtype.itemsize)
            self.size = 1 << max(min(int(rows), _MAX_BATCH).bit_length() - 1, 0)  # a full batch needs no spare rows

    def answer(self, requests: Sequence[Any]) -> Sequence[Any]:
        if isinstance(requests[0], EncodeRequest):
            return self._encoder.encode_all(requests)
        if isinstance(requests[0], DecodeRequest):
            return self._lockstep.decode_all(requests)
        return self._lockstep.next_tokens(requests)

    def peak_memory_mb(self) -> float | None:
        return torch.cuda.max_memory_reserved(self._device.where) / 1e6 if self._device.is_cuda else None


def load_torch(files: Sequence[Path], runtime: Runtime, half: bool, calibration: Calibration | None) -> WindowModel:
    by_name = {path.name: path for path in files}
    torch.set_num_threads(runtime.threads)
    name = f"cuda:{claim_gpu(torch.cuda.device_count())}" if runtime.device == "cuda" else runtime.device
    vectors = calibration.languages() if calibration else None
    try:
        checkpoint = Checkpoint(by_name)
        device = Device(torch.device(name), torch.float16 if half else torch.float32)
        encoder = device.run(lambda: Encoder(checkpoint, device, vectors))
        batches = device.run(lambda: _Batches(device, encoder, Decoder(checkpoint, device.where)))
    except MemoryError:
        raise ModelError(f"the model does not fit the free memory of {name}; close other programs") from None
    except SafetensorError as error:
        raise ValueError(reason(error)) from error
    transducer = HostTransducer(Decoder(checkpoint, torch.device("cpu")))
    vocabulary = Vocabulary.from_tokenizer(by_name["tokenizer.json"])
    model = WindowModel(encoder, transducer, vocabulary, vectors, None, batches, partial(load_speaker_model, device))
    return model.calibrated(calibration)
