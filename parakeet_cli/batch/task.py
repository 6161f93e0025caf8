"""One task: a recording or a saved transcript, and the outputs to make of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from parakeet_cli.audio.decode.reader import name_of
from parakeet_cli.audio.recording import Recording, open_conversation, open_recording
from parakeet_cli.errors import ModelError, OutputError, ParakeetError, UnreadableError
from parakeet_cli.events import PossibleLoss, RecordingId
from parakeet_cli.formats.style import JSON, WHOLE_FORMATS, Style
from parakeet_cli.options import Options, Selection
from parakeet_cli.outputs.records import RECORDING, TRANSCRIPT
from parakeet_cli.outputs.status import Inputs
from parakeet_cli.system.identity import digest_of
from parakeet_cli.system.paths import is_stream


@dataclass(frozen=True)
class Settings:
    """What the tasks of one batch share."""

    options: Options = field(default_factory=Options)
    selection: Selection = field(default_factory=Selection)
    style: Style = field(default_factory=Style)
    overwrite: bool = False
    skip_existing: bool = False
    shares_stdout: bool = False  # several recordings go there, and have to be told apart
    video: Path | None = None  # that the subtitles of a saved transcript are for
    folder: Path = Path()  # where relative paths begin, for a process that runs elsewhere

    @property
    def fingerprint(self) -> str:
        """Hash the options that affect the text. Stored voices do not count, since `voices apply` adds their names."""
        options = replace(self.options, stored_voices=())
        style = self.style
        return digest_of(options, self.selection, style.clean, style.digits_from or style.digits, style.rename)


@dataclass(frozen=True)
class Task:
    source: Path
    outputs: dict[str, Path | None]  # by format; None is standard output
    settings: Settings = field(default_factory=Settings)
    others: tuple[Path, ...] = ()  # read with the source: the other sides of a conversation, or a text to align
    role: str = RECORDING  # of the source and the others
    names: Sequence[Mapping[str, Path]] = ()  # the names that the output files may have, with the usual one first
    is_in_folder: bool = False  # the user has named a folder for the outputs, and not a file
    saved_json: Path | None = None  # the transcript to render. For a recording, it takes the place of the model
    identified: Sequence[Inputs] = ()

    @property
    def all_inputs(self) -> Sequence[Inputs]:
        """List the files that the outputs are judged by. The last are those that are really read."""
        if self.identified:
            return self.identified
        paths, selection = (self.source, *self.others), self.settings.selection
        files = [path if is_stream(path) else self.settings.folder / path for path in paths]
        own = Inputs(self.role, files, "" if selection == Selection() else digest_of(selection))
        saved = [Inputs(TRANSCRIPT, [self.saved_json])] if self.saved_json else []
        return saved if self.role == TRANSCRIPT else [own, *saved]

    @property
    def inputs(self) -> Inputs:
        return self.all_inputs[0]

    def with_identities(self) -> "Task":
        """Hash the inputs, just before they are read. Plain text for standard output needs no hashes."""
        is_needed = any(path or kind in ("json", "jsonl", "html") for kind, path in self.outputs.items())
        return replace(self, identified=[inputs.identified() for inputs in self.all_inputs]) if is_needed else self

    @property
    def recordings(self) -> tuple[RecordingId, ...]:
        """Name the recordings as a JSON transcript does."""
        files = self.inputs.files if self.role == RECORDING else self.inputs.files[:1]
        pairs = zip((self.source, *self.others), files, strict=False)
        return tuple(RecordingId(str(path), file.size, file.sha256) for path, file in pairs)

    @property
    def video(self) -> Path | None:
        """Return the file whose picture the subtitles belong to. A pipe cannot be read twice, so it is none."""
        is_recording = self.role != TRANSCRIPT and self.source.suffix.lower() not in JSON
        is_conversation = self.role == RECORDING and self.others
        path = self.settings.video or (self.source if is_recording and not is_conversation else None)
        return self.settings.folder / path if path and not is_stream(path) else None

    @property
    def is_awaited(self) -> bool:
        """Return True if someone can read any of its text before the end."""
        outputs = self.outputs.items()
        return any(kind not in WHOLE_FORMATS and (not path or is_stream(path)) for kind, path in outputs)

    @property
    def is_all_files(self) -> bool:
        """Return True if it uses no pipe or standard stream, so that another process can run it."""
        return all(path and not is_stream(path) for path in [self.source, *self.others, *self.outputs.values()])


@dataclass(frozen=True)
class TaskResult:
    source: Path
    losses: tuple[PossibleLoss, ...] = ()  # the probable ones
    error: ParakeetError | None = None
    stdout: bytes = b""  # the text for standard output, if the task ran in another process
    notices: tuple[str | None, ...] = ()

    @property
    def is_worth_retrying(self) -> bool:
        """Return True if it failed for a cause that may pass, and not because of its input."""
        return isinstance(self.error, OutputError | ModelError | UnreadableError)


def open_task(task: Task) -> Recording:
    if task.others:
        paths = task.source, *task.others
        return open_conversation(
            [task.settings.folder / p for p in paths], task.settings.selection, list(map(name_of, paths))
        )
    return open_recording(task.settings.folder / task.source, task.settings.selection, name=name_of(task.source))
