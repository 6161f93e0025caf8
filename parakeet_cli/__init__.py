"""Speech to text with NVIDIA's Parakeet models. Only the names below are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from parakeet_cli.about import __version__ as __version__

__all__ = [
    "EndOfUtterance",
    "Event",
    "Gap",
    "Model",
    "Options",
    "Overlap",
    "ParakeetError",
    "Partial",
    "Progress",
    "Segment",
    "Segments",
    "Stream",
    "Transcript",
    "Word",
    "Words",
    "add_speakers",
    "load",
    "read_transcripts",
    "render",
]

if TYPE_CHECKING:
    from parakeet_cli.api import Model, Options, Segments, Stream, add_speakers, load, read_transcripts, render
    from parakeet_cli.errors import ParakeetError
    from parakeet_cli.events import (
        EndOfUtterance,
        Event,
        Gap,
        Overlap,
        Partial,
        Progress,
        Segment,
        Transcript,
        Word,
        Words,
    )
else:

    def __getattr__(name: str) -> object:
        """Import on demand, so that the command handles Ctrl-C before the slow imports begin."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{part}") for part in ("errors", "events", "api"))
        return next(getattr(module, name) for module in modules if hasattr(module, name))
