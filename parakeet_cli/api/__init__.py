"""The public Python interface. `docs/api.md` describes it."""

import logging

from parakeet_cli.api.model import Model, Segments, add_speakers, load
from parakeet_cli.api.stream import Stream
from parakeet_cli.api.transcripts import read_transcripts, render
from parakeet_cli.options import Options

__all__ = ["Model", "Options", "Segments", "Stream", "add_speakers", "load", "read_transcripts", "render"]
logging.getLogger("parakeet_cli").addHandler(logging.NullHandler())
