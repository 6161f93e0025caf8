"""The folder of ready models. Each is made aside, under a lock, and renamed into place when whole."""

import json
import logging
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from parakeet_cli.errors import (
    ModelError,
    reason,
)

_STAMP = "stamp.json"
_log = logging.getLogger(__name__)


def home() -> Path:
    return Path(os.environ.get("PARAKEET_HOME") or user_cache_path("parakeet")).expanduser()


def folder_of(name: str) -> Path:
    return home() / "models" / name.replace("/", "--")


def stored() -> dict[str, list[Path]]:
    """The ready variants of each model, by the name that `--model` takes."""
    found: dict[str, list[Path]] = {}
    for stamp in sorted(home().glob(f"models/*/*/{_STAMP}")):
        found.setdefault(stamp.parent.parent.name.replace("--", "/", 1), []).append(stamp.parent)
    return found


def ensure(name: str, variant: str, recipe: str, make: Callable[[Path, Path], None]) -> Path:
    """The variant's folder. `make(target, scratch)` runs if it is absent, stale or damaged."""
    folder = folder_of(name) / variant
    if _is_ready(folder, recipe):
        return folder
    with _locked(name):
        if not _is_ready(folder, recipe):
            if folder.exists():
                _log.info("the cached %s is out of date or damaged; making it again", name)
            work = folder.with_name("unfinished")
            for stale in (work, folder):
                shutil.rmtree(stale, ignore_errors=True)
            try:
                (work / "model").mkdir(parents=True)
                make(work / "model", work / "download")
                stamp = {"recipe": recipe, "files": _checksums(work / "model")}
                (work / "model" / _STAMP).write_text(json.dumps(stamp))
                (work / "model").rename(folder)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    return folder


def _is_ready(folder: Path, recipe: str) -> bool:
    try:
        stamp = json.loads((folder / _STAMP).read_bytes())
        return stamp["recipe"] == recipe and all(
            _is_intact(folder / name, *facts) for name, facts in stamp["files"].items()
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False


def remove(name: str) -> bool:
    """Whether there was anything to remove."""
    if not folder_of(name).exists():
        return False
    with _locked(name):
        shutil.rmtree(folder_of(name))
    return True


def require_room(size: int) -> None:
    free = shutil.disk_usage(home()).free
    if free < size:
        message = (
            f"the model needs {size / 1e9:.1f} GB in {home()}, which has {free / 1e9:.1f} GB free; "
            "make room, or set PARAKEET_HOME to a larger disk"
        )
        raise ModelError(message)


@contextmanager
def _locked(name: str) -> Iterator[None]:
    from filelock import FileLock

    folder = folder_of(name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            yield
    except OSError as error:
        message = f"cannot write to {home()} ({reason(error)}); fix that, or set PARAKEET_HOME"
        raise ModelError(message) from error


def _checksums(folder: Path) -> dict[str, tuple[int, int, int]]:
    return {p.name: (p.stat().st_size, p.stat().st_mtime_ns, _crc(p)) for p in folder.iterdir()}


def _is_intact(path: Path, size: int, modified: int, crc: int) -> bool:
    """Only a file that was written or copied since the stamp has to be read."""
    facts = path.stat()
    return facts.st_size == size and (facts.st_mtime_ns == modified or _crc(path) == crc)


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            crc = zlib.crc32(block, crc)
    return crc
