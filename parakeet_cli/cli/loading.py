"""Loading the model for a command."""

import logging
import math
import time
from contextlib import nullcontext

from parakeet_cli.cli import console, signals
from parakeet_cli.engine.loading import Prepared, load_recognizer
from parakeet_cli.engine.recognizer import Recognizer

_log = logging.getLogger(__name__)


def load(prepared: Prepared, seconds: float = math.inf, live: bool = False) -> Recognizer:
    console.clear_status()
    began = time.perf_counter()
    with nullcontext() if live else signals.dying_at_once():  # live speech is waiting to be flushed
        recognizer = load_recognizer(prepared, seconds, live)
    _log.debug("loaded %s in %.1f s: %s", recognizer.name, time.perf_counter() - began, recognizer.setup)
    return recognizer
