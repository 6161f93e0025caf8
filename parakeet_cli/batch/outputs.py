"""One recording's writers. Stdout, FIFOs and devices get text as it comes, and files get it whole."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from parakeet_cli.events import Event
from parakeet_cli.output.formats import open_writer
from parakeet_cli.output.saving import direct_sink, is_stream
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo, Sink


class Outputs:
    def __init__(self, paths: Mapping[str, Path | None], stdout: Sink, style: Style, info: RecordingInfo) -> None:
        self._streams = ExitStack()
        self._texts: dict[Path, list[str]] = {}
        self._writers = [
            open_writer(
                kind, self._sink(path, stdout), style, replace(info, folder=str(path.parent) if path else info.folder)
            )
            for kind, path in paths.items()
        ]

    def write(self, event: Event) -> None:
        for writer in self._writers:
            writer.write(event)

    def close(self, duration: float) -> dict[Path, str]:
        """The text of each file that is now to be saved."""
        with self._streams:
            for writer in self._writers:
                writer.close(duration)
        return {path: "".join(parts) for path, parts in self._texts.items()}

    def abandon(self) -> None:
        self._streams.close()

    def _sink(self, path: Path | None, stdout: Sink) -> Sink:
        if path is None:
            return stdout
        if is_stream(path):
            return self._streams.enter_context(direct_sink(path))
        return self._texts.setdefault(path, []).append
