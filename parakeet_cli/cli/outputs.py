"""One recording's writers. Stdout, FIFOs and devices get text as it comes, and files get it whole."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from parakeet_cli.batch.plan import Task
from parakeet_cli.cli import console
from parakeet_cli.errors import writing
from parakeet_cli.events import Event
from parakeet_cli.output import saving
from parakeet_cli.output.formats import WRITERS
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo, Sink


def direct_sink(path: Path | None, stack: ExitStack) -> Sink:
    """Every call is written at once. None is standard output."""
    if path is None:
        return console.write
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab" if saving.is_stream(path) else "wb")

    @stack.callback
    def close() -> None:
        with suppress(OSError):  # it repeats a failed write, whose own error is on its way to the user
            file.close()

    return partial(console.write_to, file, path)


class Outputs:
    def __init__(self, task: Task, style: Style, info: RecordingInfo, stack: ExitStack) -> None:
        self._stack = stack
        self._texts: dict[Path, list[str]] = {}
        self._writers = [WRITERS[kind](self._sink(path), style, info) for kind, path in task.outputs.items()]

    def write(self, events: Iterable[Event]) -> None:
        for event in events:
            for writer in self._writers:
                writer.write(event)

    def close(self, duration: float, whole: bool, overwrite: bool) -> None:
        for writer in self._writers:
            writer.close(duration)
        self._stack.close()
        for path, parts in self._texts.items():
            saving.save(path, "".join(parts), whole, overwrite)

    def _sink(self, path: Path | None) -> Sink:
        if path is None or saving.is_stream(path):
            return direct_sink(path, self._stack)
        return self._texts.setdefault(path, []).append
