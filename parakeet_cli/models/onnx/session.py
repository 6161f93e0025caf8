"""ONNX Runtime sessions. No other file imports onnxruntime, and this one only when it must."""

import io
import os
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parakeet_cli.errors import ModelError, install_extra, reason
from parakeet_cli.models.interface import Cancel, CancelledError, Runtime

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_INSTALL_CUDA = f"{install_extra('gpu')} (for the onnx `backend`, `onnxruntime-gpu[cuda,cudnn]`)"
_NO_CUDA = f"CUDA did not start; check the driver, {_INSTALL_CUDA}, or give `device` cpu"


def _onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read at import
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


def quantisation_tools() -> Any:
    _onnxruntime()
    return import_module("onnxruntime.quantization")


def wants_cuda(device: str) -> bool:
    """Return True if this device means a GPU on this machine. The GPU package may be installed without a GPU."""
    if device == "cpu":
        return False
    try:
        if _CUDA not in _onnxruntime().get_available_providers():
            raise ModelError(f"this ONNX Runtime has no CUDA support; {_INSTALL_CUDA}, or give `device` cpu")
        with redirect_stdout(io.StringIO()):  # where the library complains
            _onnxruntime().preload_dlls()
            _try_cuda()
    except ModelError:
        if device == "cuda":
            raise
        return False
    return True


def _try_cuda() -> None:
    """Run a convolution on the GPU, since cuDNN is loaded only then."""
    from onnx import parser

    text = '<ir_version: 9, opset_import: ["" : 17]> probe (float[1,1,3,3] x) => (float[1,1,1,1] y) { y = Conv(x, x) }'
    try:
        session = OnnxSession(parser.parse_model(text).SerializeToString(), Runtime(device="cuda"))
        session.run(["y"], {"x": np.ones((1, 1, 3, 3), np.float32)})
    except ModelError as error:
        raise ModelError(_NO_CUDA) from error


class OnnxSession:
    """One loaded graph. Safe to run from several threads."""

    def __init__(self, graph: Path | bytes, runtime: Runtime) -> None:
        ort = _onnxruntime()
        is_cuda = runtime.device == "cuda"
        options = ort.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = runtime.threads
        options.enable_mem_pattern = False  # it would keep a plan for every window length
        options.add_session_config_entry("session.disable_prepacking", str(int(not runtime.prepack)))
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = [_CUDA, _CPU] if is_cuda else [_CPU]
        try:
            self._session = ort.InferenceSession(graph, options, providers, enable_fallback=False)
        except Exception as error:  # its exceptions share no narrower base
            raise ModelError(f"cannot load {graph!s:.200} ({reason(error)}); get the model's files again") from error
        if is_cuda and _CUDA not in self._session.get_providers():
            raise ModelError(_NO_CUDA)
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
