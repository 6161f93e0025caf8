"""A model's folder, whose layout is known, and loading it with the right back end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.calibration import Calibration
from parakeet_cli.models.interface import Runtime, StreamingModel, WindowModel
from parakeet_cli.models.onnx.layouts import load_eou, load_exported, load_native, load_sherpa
from parakeet_cli.models.store.layouts import Contents
from parakeet_cli.models.store.registry import entries


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    contents: Contents
    calibration: Calibration | None = None  # if the graphs were specialised with one
    verified: Callable[[], "ModelFolder"] | None = field(default=None, compare=False)  # checks the files, and rebuilds

    @property
    def precision(self) -> str:
        return self.contents.precision

    @property
    def is_streaming(self) -> bool:
        return self.contents.layout == "eou"

    @property
    def fingerprint(self) -> str:
        return str([(str(file), file.stat().st_mtime_ns) for file in sorted(self.path.iterdir()) if file.is_file()])

    def __str__(self) -> str:
        return str(self.path)

    def load(self, runtime: Runtime) -> WindowModel | StreamingModel:
        try:
            return self._load(runtime)
        except ModelError:
            if not self.verified:
                raise
        return self.verified()._load(runtime)

    def _load(self, runtime: Runtime) -> WindowModel | StreamingModel:
        files = [self.path / name for name in self.contents.names]
        try:
            match self.contents.layout:
                case "native":
                    return load_native(self.path, runtime, self.calibration)
                case "transformers":
                    from parakeet_cli.models.torch import load_torch

                    return load_torch(files, runtime, self.precision == "fp16", self.calibration)
                case "sherpa":
                    return load_sherpa(files[0], files[1], files[2], files[3], runtime)
                case "eou":
                    layers = next(entry.layers for entry in entries().values() if entry.layout == "eou")
                    return load_eou(files[0], files[1], files[2], layers, runtime)
                case _:
                    return load_exported(files[0], files[1], files[2], runtime)
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = f"no {error}" if isinstance(error, KeyError) else reason(error)
            raise ModelError(f"{self} is not a Parakeet TDT, RNN-T or EOU model ({cause}); check its files") from error
