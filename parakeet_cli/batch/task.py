"""One task: a recording or a saved transcript, and the outputs to make of it."""

from dataclasses import dataclass, field
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN, name_of
from parakeet_cli.audio.recording import Recording, open_conversation, open_recording
from parakeet_cli.batch import saving, sources
from parakeet_cli.engine.journal import digest_of
from parakeet_cli.errors import ParakeetError
from parakeet_cli.events import Mark
from parakeet_cli.formats.style import WHOLE_FORMATS, Style
from parakeet_cli.options import Options, Selection


@dataclass(frozen=True)
class Settings:
    """What the tasks of one batch share."""

    options: Options = field(default_factory=Options)
    selection: Selection = field(default_factory=Selection)
    style: Style = field(default_factory=Style)
    overwrite: bool = False
    skip_existing: bool = False
    shares_stdout: bool = False  # several recordings go there, and have to be told apart
    folder: Path = Path()  # where relative paths begin, for a process that runs elsewhere

    @property
    def fingerprint(self) -> str:
        """Of all that shapes the words of a saved transcript."""
        return digest_of(self.options, self.selection, self.style.clean, self.style.digits, self.style.rename)


@dataclass(frozen=True)
class Task:
    source: Path
    outputs: dict[str, Path | None]  # by format; None is standard output
    settings: Settings = field(default_factory=Settings)
    others: tuple[Path, ...] = ()  # read with the source: the other sides of a conversation, or a text to align
    made_from: sources.Sources = field(default_factory=dict)  # as they were when the task was planned

    @property
    def is_awaited(self) -> bool:
        """Whether any of its text can be read before the end."""
        outputs = self.outputs.items()
        return any(kind not in WHOLE_FORMATS and (not path or saving.is_stream(path)) for kind, path in outputs)

    @property
    def is_all_files(self) -> bool:
        """Whether another process can do it."""
        paths = [self.source, *self.others, *self.outputs.values()]
        return all(path and path != STDIN and not saving.is_stream(path) for path in paths)


@dataclass(frozen=True)
class TaskResult:
    source: Path
    losses: tuple[Mark, ...] = ()  # the probable ones
    error: ParakeetError | None = None
    stdout: bytes = b""  # from `run_task`, which has none of its own
    notice: str | None = None


def open_task(task: Task) -> Recording:
    if task.others:
        paths = task.source, *task.others
        return open_conversation(
            [task.settings.folder / p for p in paths], task.settings.selection, list(map(name_of, paths))
        )
    return open_recording(task.settings.folder / task.source, task.settings.selection, name=name_of(task.source))
