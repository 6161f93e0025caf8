"""Loading the model for a command."""

import logging
import math
import time
from contextlib import nullcontext

from parakeet_cli.cli import console, signals
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.engine.loading import Prepared, load_engine

_log = logging.getLogger(__name__)


def load(prepared: Prepared, seconds: float = math.inf, live: bool = False) -> Engine:
    console.clear_status()
    began = time.perf_counter()
    with nullcontext() if live else signals.dying_at_once():  # live speech is waiting to be flushed
        engine = load_engine(prepared, seconds, live)
    _log.debug("loaded %s in %.1f s: %s", engine.name, time.perf_counter() - began, engine.setup)
    return engine
