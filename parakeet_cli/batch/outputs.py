"""One recording's writers. Stdout, FIFOs and devices get text as it comes, and files get it whole."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from parakeet_cli.events import Event
from parakeet_cli.output.formats import open_writer
from parakeet_cli.output.saving import direct_sink, is_stream
from parakeet_cli.output.style import Style
from parakeet_cli.output.writer import RecordingInfo, Sink, encoded


class Outputs:
    def __init__(
        self,
        paths: Mapping[str, Path | None],
        stdout: Sink,
        style: Style,
        info: RecordingInfo,
        verbatim: Mapping[str, str] | None = None,
    ) -> None:
        """A format whose text is given `verbatim` needs no writer."""
        self._streams = ExitStack()
        self._texts: dict[Path, list[str | bytes]] = {}
        self._writers = []
        for kind, path in paths.items():
            sink, folder = self._sink(path, stdout), str(path.parent) if path else info.folder
            if verbatim and kind in verbatim:
                sink(verbatim[kind])
            else:
                self._writers.append(open_writer(kind, sink, style, replace(info, folder=folder)))

    def write(self, event: Event) -> None:
        for writer in self._writers:
            writer.write(event)

    def close(self, duration: float) -> dict[Path, bytes]:
        """The text of each file that is now to be saved."""
        with self._streams:
            for writer in self._writers:
                writer.close(duration)
        return {path: b"".join(map(encoded, parts)) for path, parts in self._texts.items()}

    def abandon(self) -> None:
        self._streams.close()

    def _sink(self, path: Path | None, stdout: Sink) -> Sink:
        if path is None:
            return stdout
        if is_stream(path):
            return self._streams.enter_context(direct_sink(path))
        return self._texts.setdefault(path, []).append
