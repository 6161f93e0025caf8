"""Running the command, and turning every way in which it can end into an exit status."""

import logging
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from parakeet_cli.cli import console, signals
from parakeet_cli.errors import ExitCode, ParakeetError, ReaderGoneError, reason

if TYPE_CHECKING:
    from parakeet_cli.engine.loading import Store

_log = logging.getLogger(__name__)


def main(store: "Store | None" = None) -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would compete with the encoder's
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")
    console.set_verbosity()
    try:
        signals.stop_on_signals()
        code = run(None, store)
    except signals.Stopped as stop:
        console.clear_status()
        signals.die_of(stop.signal)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(code)  # waiting for workers and freeing the model would only cost time


def run(arguments: list[str] | None, store: "Store | None" = None) -> int:
    """Run a command line. None stands for the program's own arguments, in which Typer expands wildcards on Windows."""
    words = sys.argv[1:] if arguments is None else arguments
    try:
        if len(words) == 2 and words[0] == "dictate":
            from parakeet_cli.dictation import control

            if words[1] in control.SUBCOMMANDS:  # a key press waits for this, and the other commands are slow to import
                control.send(words[1])
                return ExitCode.OK
        return _run_command(arguments if words else ["--help"], store)
    except ParakeetError as error:
        console.show_error(error)
        return error.exit_code
    except ImportError as error:
        if "DLL load failed" not in str(error):
            raise
        fix = "install Microsoft's Visual C++ Redistributable, as with winget install Microsoft.VCRedist.2015+.x64"
        _log.error("a library cannot be loaded (%s); %s", reason(error), fix)
        return ExitCode.MODEL
    except MemoryError:
        _log.error("out of memory; close other programs, or give fewer --threads")
        return ExitCode.MODEL
    except ReaderGoneError:
        return ExitCode.BROKEN_PIPE
    finally:
        console.clear_status()


def _run_command(arguments: list[str] | None, store: "Store | None") -> int:
    import typer

    from parakeet_cli.cli.app import app

    try:
        return int(app(arguments, prog_name="parakeet", standalone_mode=False, obj=store) or ExitCode.OK)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "parakeet")
        _log.error("%s; see `%s --help`", " ".join(error.format_message().split()).rstrip("."), command)
        return ExitCode.USAGE
