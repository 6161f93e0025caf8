"""The public Python interface. `docs/api.md` describes it."""

from parakeet_cli.api.model import Model, load
from parakeet_cli.api.segments import Segments
from parakeet_cli.api.stream import Stream
from parakeet_cli.api.transcripts import render
from parakeet_cli.options import Options

__all__ = ["Model", "Options", "Segments", "Stream", "load", "render"]
