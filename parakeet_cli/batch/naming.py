"""Choosing the names of each input's outputs."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN
from parakeet_cli.batch.task import Task
from parakeet_cli.errors import UsageError
from parakeet_cli.formats.style import FORMATS, MEDIA, VIDEO_FORMATS
from parakeet_cli.system.paths import common_folder, fitted, is_stream, name_on_any_disk, path_below

_ONE_TO_A_FILE = ("srt", "vtt", "ass", "ttml", "html", "textgrid")


def name_outputs(
    given: Sequence[Path],
    sources: Sequence[Path],
    formats: Sequence[str],
    output: str | None,
    defaults: Mapping[Path, str] | None = None,
) -> list[Task]:
    """Make a task for each source. Without a format, a source gets its default, or txt."""
    formats = list(dict.fromkeys(formats))
    wanted = {source: formats or [(defaults or {}).get(source, "txt")] for source in sources}
    if output is None or output == "-":
        if len(formats) > 1:
            raise UsageError("standard output takes one format; give -o FOLDER for more")
        if len(sources) > 1 and any(kinds[0] in _ONE_TO_A_FILE for kinds in wanted.values()):
            raise UsageError("subtitles or pages of several files cannot share stdout; give -o FOLDER")
        if formats == ["docx"]:
            raise UsageError("a Word file is no text for stdout; give -o FILE.docx")
        return [Task(source, dict.fromkeys(kinds)) for source, kinds in wanted.items()]
    path = Path(output)
    extension = path.suffix[1:].lower()
    named_format = extension in (*FORMATS, *VIDEO_FORMATS)
    is_folder = output.endswith(("/", os.sep)) or os.path.isdir(path)
    if is_folder or not (
        named_format or os.path.exists(path) or is_stream(path) or (path.suffix and len(sources) == 1)
    ):
        tasks = []
        for source, stems in _stems_of(given, sources).items():
            names = [{kind: _with_suffix(path / stem, _suffix(kind)) for kind in wanted[source]} for stem in stems]
            tasks.append(Task(source, dict(names[0]), names=names, is_in_folder=True))
        return tasks
    if len(sources) > 1:
        raise UsageError(f"-o {output} is one file, for {len(sources)} inputs; give a folder")
    if extension in VIDEO_FORMATS:
        if formats or is_stream(path):
            raise UsageError(f"-o {output} writes a video with its own kind of subtitles; give a file, and no --format")
        return [Task(sources[0], {extension: path}, names=[{extension: path}])]
    several = {kind: path.with_suffix(_suffix(kind)) for kind in formats if len(formats) > 1}
    paths = several or {formats[0] if formats else format_of(path): path}
    return [Task(sources[0], dict(paths), names=[paths])]


def numbered_names(paths: Mapping[str, Path]) -> Iterator[dict[str, Path]]:
    """Yield the names for a text whose usual name is taken: `x.2.srt`, `x.3.srt` and so on, for each format."""
    for number in count(2):
        yield {kind: _with_suffix(path.with_suffix(""), f".{number}{path.suffix}") for kind, path in paths.items()}


def format_of(path: Path) -> str:
    extension = path.suffix[1:].lower() or "txt"
    if extension not in FORMATS:
        raise UsageError(
            f"{path} ends in none of {', '.join(FORMATS)}; use one of them, give --format, or end a folder with /"
        )
    return extension


def _with_suffix(stem: Path, suffix: str) -> Path:
    return stem.with_name(fitted(stem.name, suffix))


def _suffix(format: str) -> str:
    return ".TextGrid" if format == "textgrid" else f".{format}"


def _stems_of(given: Sequence[Path], sources: Sequence[Path]) -> dict[Path, list[str]]:
    """Give each source its path below the folder that all share, without its extension.

    `x.wav` beside `x.mp3` may have either `x` or `x.wav`, since an earlier run may have seen only one of the two.
    """
    root = common_folder([path for path in given if path != STDIN])
    full = {source: "stdin" if source == STDIN else path_below(root, source) for source in sources}
    short = {source: os.path.splitext(name)[0] for source, name in full.items()}
    claims = Counter(name_on_any_disk(name) for source in sources for name in {full[source], short[source]})
    recordings_by_stem = cache(_count_recordings)
    used = Counter[str]()
    stems = {}
    for source in sources:
        own = [short[source], full[source]]
        if claims[name_on_any_disk(short[source])] > 1:
            own.reverse()
        elif recordings_by_stem(source.parent)[source.stem] < 2:
            own.pop()
        used[name_on_any_disk(own[0])] += 1
        stems[source] = own if (number := used[name_on_any_disk(own[0])]) == 1 else [f"{own[0]}.{number}"]
    return stems


def _count_recordings(folder: Path) -> Counter[str]:
    with suppress(OSError):
        return Counter(path.stem for path in folder.iterdir() if path.suffix[1:].lower() in MEDIA)
    return Counter()
