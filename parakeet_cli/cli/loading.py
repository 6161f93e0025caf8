"""Loading the model for a command."""

import logging
import math
import time

from parakeet_cli.cli import console, signals
from parakeet_cli.engine.recognizer import Prepared, Recognizer, load_recognizer

_log = logging.getLogger(__name__)


def load(prepared: Prepared, seconds: float = math.inf, live: bool = False) -> Recognizer:
    console.clear_status()
    began = time.perf_counter()
    with signals.dying_at_once():
        recognizer = load_recognizer(prepared, seconds, live)
    _log.debug("loaded %s in %.1f s: %s", recognizer.name, time.perf_counter() - began, recognizer.setup)
    return recognizer
