"""The one error that users see, and the exit codes."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    INPUT = 1
    USAGE = 2
    MODEL = 3
    OUTPUT = 4
    MICROPHONE = 5
    WER = 6
    INTERRUPTED = 130
    BROKEN_PIPE = 141
    TERMINATED = 143


class ParakeetError(Exception):
    """A fault that the user can act on. The message is one line with the cause and the fix."""

    def __init__(self, message: str, exit_code: ExitCode = ExitCode.INPUT) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def reason(error: BaseException) -> str:
    """The cause of a library's error, short enough to quote inside a message."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.strip().splitlines()[0].rstrip(".")[:200]


@contextmanager
def writing(name: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot write {name} ({reason(error)}); check the path, its permissions and the disk"
        raise ParakeetError(message, ExitCode.OUTPUT) from None
