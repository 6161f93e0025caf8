"""Loading a prepared folder, whichever layout it has."""

from pathlib import Path

from parakeet_cli.errors import ExitCode, ParakeetError, reason
from parakeet_cli.models.exported import load_eou, load_exported
from parakeet_cli.models.interface import StepModel, WindowModel
from parakeet_cli.models.native import load_native
from parakeet_cli.models.runtime import Runtime
from parakeet_cli.models.store.layouts import identify
from parakeet_cli.models.store.prepare import file_names
from parakeet_cli.models.store.registry import entries


def load_folder(folder: Path, precision: str, runtime: Runtime) -> tuple[WindowModel | StepModel, str]:
    """The model, and the precision that it has: a folder may hold only the other one."""
    names = file_names(folder)
    try:
        if "predictor.onnx" in names:
            return load_native(folder, runtime), precision
        layout, (encoder, decoder, vocabulary, *_) = identify(str(folder), names, precision)
        paths = folder / encoder, folder / decoder, folder / vocabulary
        if layout == "eou":
            layers = next(entry.layers for entry in entries().values() if entry.layout == "eou")
            return load_eou(*paths, layers, runtime), "fp32"
        return load_exported(*paths, runtime), "int8" if ".int8." in encoder else "fp32"
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else reason(error)
        message = f"{folder} is not a Parakeet TDT, RNN-T or EOU model ({cause}); check its files"
        raise ParakeetError(message, ExitCode.MODEL) from error
