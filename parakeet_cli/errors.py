"""The errors that users see: a kind, and a message with the cause and the fix.

A message names an option as the Python API does, in backticks: `eou_silence`. The command line shows it as its flag.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parakeet_cli.events import Transcript


class ExitCode(IntEnum):
    OK = 0
    INPUT = 1
    USAGE = 2
    MODEL = 3
    OUTPUT = 4
    MICROPHONE = 5
    WER = 6
    CUES = 7
    INTERRUPTED = 130
    BROKEN_PIPE = 141
    TERMINATED = 143


class ParakeetError(Exception):
    """A fault that the user can act on. `transcript` has the text so far, if it broke off a transcription."""

    transcript: "Transcript | None" = None

    def __init__(self, message: str, exit_code: ExitCode = ExitCode.INPUT) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class InputError(ParakeetError):
    """A recording or a text file is missing, unreadable or damaged."""


class NoTranscriptError(InputError):
    """A file is valid JSON, but is not a transcript."""


class UnreadableError(InputError):
    """The system refused or failed to read a file. Unlike damage, that may pass."""


class UsageError(ParakeetError):
    """An option or an argument is wrong."""

    def __init__(self, message: str) -> None:
        super().__init__(message, ExitCode.USAGE)


class ModelError(ParakeetError):
    """A model cannot be found, downloaded, built or run."""

    def __init__(self, message: str) -> None:
        super().__init__(message, ExitCode.MODEL)


class OutputError(ParakeetError):
    """An output exists or cannot be written."""

    def __init__(self, message: str) -> None:
        super().__init__(message, ExitCode.OUTPUT)


class MicrophoneError(ParakeetError):
    """The microphone is missing or went away."""

    def __init__(self, message: str) -> None:
        super().__init__(message, ExitCode.MICROPHONE)


class ReaderGoneError(Exception):
    """The other end of a pipe has read enough. Typer would turn a BrokenPipeError into status 1."""


def reason(error: BaseException) -> str:
    """Return the cause of a library's error, short enough to quote inside a message."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.strip().splitlines()[0].rstrip(".")[:200]


def install_extra(extra: str) -> str:
    """Return the advice for a missing extra, which holds however parakeet was installed."""
    return f"install parakeet again with [{extra}] after its path, as in pip install '.[{extra}]'"


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn an OSError into an OutputError that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot write {name} ({reason(error)}); check the path, its permissions and the disk"
        raise OutputError(message) from None


@contextmanager
def temporary_files() -> Iterator[None]:
    """Turn an OSError into an error that names the system's temporary folder, which is often small."""
    try:
        yield
    except OSError as error:
        message = f"cannot write to the temporary folder ({reason(error)}); make room there, or set TMPDIR to another"
        raise OutputError(message) from None
