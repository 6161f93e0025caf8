"""What a recording's outputs are called in a folder: `x.srt`, or `x.wav.srt` if that name is another recording's."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from parakeet_cli.audio.decode.reader import STDIN
from parakeet_cli.batch import saving
from parakeet_cli.batch.find import MEDIA
from parakeet_cli.errors import UsageError, writing
from parakeet_cli.formats.style import FORMATS


def stems_of(given: Sequence[Path], sources: Sequence[Path], folder: Path) -> dict[Path, str]:
    """Paths below the folder that all inputs share. A recording keeps the name that an earlier run gave it."""
    _by_stem.cache_clear()
    tops = [os.path.abspath(path if os.path.isdir(path) else path.parent) for path in given if path != STDIN]
    try:
        root = os.path.commonpath(tops or [os.getcwd()])
    except ValueError:
        raise UsageError("the inputs are on different drives; run once for each") from None
    full = {source: "stdin" if source == STDIN else os.path.relpath(source, root) for source in sources}
    short = {source: os.path.splitext(name)[0] for source, name in full.items()}
    claims = Counter(name.casefold() for source in sources for name in {full[source], short[source]})
    stems, taken = {}, set()
    for source in sources:
        is_short = claims[short[source].casefold()] == 1
        if len(_namesakes(source)) > 1 and _has_outputs(folder / full[source]):
            is_short = False
        elif len(_namesakes(source)) > 1 and _has_outputs(folder / short[source]):
            is_short = _owner(source, folder / short[source]) == source.name
        stem = base = short[source] if is_short else full[source]
        number = 1
        while stem.casefold() in taken:  # names that differ only in case, which some disks merge
            stem = f"{base}.{(number := number + 1)}"
        taken.add(stem.casefold())
        stems[source] = stem
    return stems


def note_owner(source: Path, outputs: Sequence[Path]) -> None:
    """A short name is taken to be that of the recording which was there first. Any other leaves a note."""
    for stem in {path.with_suffix("") for path in outputs if path.stem == source.stem}:
        if len(_namesakes(source)) > 1 and _owner(source, stem) != source.name:
            with writing(stem.parent):
                stem.parent.mkdir(parents=True, exist_ok=True)
                _note(stem).write_bytes(os.fsencode(source.name))


def _owner(source: Path, stem: Path) -> str:
    with suppress(OSError):
        if (noted := os.fsdecode(_note(stem).read_bytes())) in _namesakes(source):
            return noted
    return min(_namesakes(source), key=lambda name: os.lstat(source.parent / name).st_ctime_ns)


def _note(stem: Path) -> Path:
    return stem.with_name(saving.fitted(stem.name, ".source", lead="."))


def _has_outputs(stem: Path) -> bool:
    return any(os.path.isfile(f"{stem}.{kind}") for kind in (*FORMATS, "TextGrid"))


def _namesakes(source: Path) -> list[str]:
    """The recordings beside it that differ only in their extension, with itself."""
    names = _by_stem(source.parent).get(source.stem, [])
    return names if source.name in names else []


@lru_cache(maxsize=1)
def _by_stem(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    with suppress(OSError):
        for name in os.listdir(folder):
            stem, extension = os.path.splitext(name)
            names.setdefault(stem, []).extend([name] * (extension[1:].lower() in MEDIA))
    return names
