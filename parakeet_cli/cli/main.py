"""The entry point. Every way out of the program passes through here."""

import logging
import os
import sys
from contextlib import suppress
from typing import NoReturn

from parakeet_cli.cli import console, signals
from parakeet_cli.errors import ExitCode, ParakeetError

_log = logging.getLogger(__name__)


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would compete with the encoder's
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")
    console.set_verbosity()
    try:
        signals.stop_on_signals()
        code = run(sys.argv[1:])
    except signals.Stopped as stop:
        console.clear_status()
        signals.die_of(stop.signal)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(code)  # waiting for workers and freeing the model would only cost time


def run(arguments: list[str]) -> int:
    import typer

    from parakeet_cli.cli.app import app

    try:
        return int(app(arguments or ["--help"], prog_name="parakeet", standalone_mode=False) or ExitCode.OK)
    except ParakeetError as error:
        _log.error("%s", error)
        return error.exit_code
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "parakeet")
        _log.error("%s; see `%s --help`", " ".join(error.format_message().split()).rstrip("."), command)
        return ExitCode.USAGE
    except console.ReaderGoneError:
        return ExitCode.BROKEN_PIPE
    finally:
        console.clear_status()
