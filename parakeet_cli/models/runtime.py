"""ONNX Runtime sessions. No other file imports onnxruntime, and this one only when it must."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from parakeet_cli.errors import (
    ModelError,
    reason,
)
from parakeet_cli.models.interface import Cancel, CancelledError, Runtime

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_INSTALL_CUDA = "replace the onnxruntime package with `onnxruntime-gpu[cuda,cudnn]`"


def _onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read at import
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


def wants_cuda(device: str) -> bool:
    """Whether `--device` means a GPU on this machine."""
    available = device != "cpu" and _CUDA in _onnxruntime().get_available_providers()
    if device == "cuda" and not available:
        message = f"this ONNX Runtime has no CUDA support; {_INSTALL_CUDA}, or use the `device` cpu"
        raise ModelError(message)
    return available


class OnnxSession:
    """One loaded graph. Safe to run from several threads."""

    def __init__(self, graph: Path | bytes, runtime: Runtime) -> None:
        ort = _onnxruntime()
        options = ort.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = runtime.threads
        options.enable_mem_pattern = False  # it would keep a plan for every window length
        options.add_session_config_entry("session.disable_prepacking", str(int(not runtime.prepack)))
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if runtime.cuda:
            ort.preload_dlls()
        providers = [_CUDA, _CPU] if runtime.cuda else [_CPU]
        try:
            self._session = ort.InferenceSession(graph, options, providers, enable_fallback=False)
        except Exception as error:  # its exceptions share no narrower base
            message = f"cannot load {graph!s:.200} ({reason(error)}); get the model's files again"
            raise ModelError(message) from error
        if runtime.cuda and _CUDA not in self._session.get_providers():
            message = f"CUDA did not start; check the driver, {_INSTALL_CUDA}, or use the `device` cpu"
            raise ModelError(message)
        self._run_options = ort.RunOptions
        self.inputs: dict[str, list[Any]] = {i.name: i.shape for i in self._session.get_inputs()}
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(
        self, outputs: list[str], inputs: Mapping[str, NDArray[Any]], cancel: Cancel | None = None
    ) -> list[NDArray[Any]]:
        options = None
        if cancel:
            options = self._run_options()
            cancel.on_set(lambda: setattr(options, "terminate", True))
        try:
            results: list[NDArray[Any]] = self._session.run(outputs, inputs, options)
        except Exception as error:
            if cancel and cancel.is_set:
                raise CancelledError from error
            message = f"the model failed to run ({reason(error)}); check its files and free memory"
            raise ModelError(message) from error
        return results
