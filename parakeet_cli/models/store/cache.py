"""The folder of ready models. Each is made aside, under a lock, and renamed into place when whole."""

import json
import logging
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.system.caches import cache_home

_STAMP, _UNFINISHED = "stamp.json", "unfinished"
_ABANDONED_SECONDS = 600  # a living builder writes something more often than this
_log = logging.getLogger(__name__)


def folder_of(name: str) -> Path:
    return cache_home() / "models" / name.replace("/", "--")


def stored() -> dict[str, list[Path]]:
    """Return the ready variants of each model, by the name that `--model` takes."""
    found: dict[str, list[Path]] = {}
    for stamp in sorted(cache_home().glob(f"models/*/*/{_STAMP}")):
        found.setdefault(stamp.parent.parent.name.replace("--", "/", 1), []).append(stamp.parent)
    return found


def ensure(name: str, variant: str, recipe: str, make: Callable[[Path, Path], None], verify: bool = False) -> Path:
    """Return a variant's folder, after calling `make(target, scratch)` if it is absent, stale or damaged.

    The old folder stays until its replacement is whole. `verify` reads every file, whatever its size and time say.
    """
    folder = folder_of(name) / variant
    if is_ready(folder, recipe, verify):
        return folder
    with _locked(name):
        if is_ready(folder, recipe, verify):
            return folder
        if folder.exists():
            _log.info("the cached %s is out of date or damaged; making it again", name)
        folder.parent.mkdir(exist_ok=True)
        _sweep(folder.parent)
        # On some shared disks the lock does nothing, so each builder has a folder of its own.
        with TemporaryDirectory(prefix=_UNFINISHED, dir=folder.parent, ignore_cleanup_errors=True) as work:
            made = Path(work, "model")
            made.mkdir()
            make(made, Path(work, "download"))
            (made / _STAMP).write_text(json.dumps({"recipe": recipe, "files": _checksums(made)}))
            if not is_ready(folder, recipe, verify):
                with suppress(FileNotFoundError):
                    folder.rename(Path(work, "replaced"))
                made.rename(folder)
    return folder


def is_ready(folder: Path, recipe: str | None, verify: bool = False) -> bool:
    """Return True if the folder is whole and, if a recipe is given, was made by that recipe."""
    try:
        stamp = json.loads((folder / _STAMP).read_bytes())
        return recipe in (None, stamp["recipe"]) and all(
            _is_intact(folder / name, size, None if verify else modified, crc)
            for name, (size, modified, crc) in stamp["files"].items()
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _sweep(folder: Path) -> None:
    """Remove what killed builders left behind."""
    for work in folder.glob(f"{_UNFINISHED}*"):
        with suppress(OSError):
            if time.time() - max(path.stat().st_mtime for path in (work, *work.rglob("*"))) > _ABANDONED_SECONDS:
                shutil.rmtree(work)


def remove(name: str) -> bool:
    """Delete a model from the cache, and return False if it was not there."""
    if not folder_of(name).exists():
        return False
    with _locked(name):
        shutil.rmtree(folder_of(name))
    return True


def mark_damaged(name: str, folder: Path) -> None:
    """Remove a folder's stamp, so that it is made again when it is next wanted."""
    with _locked(name):
        (folder / _STAMP).unlink(missing_ok=True)


def require_room(size: int) -> None:
    free = shutil.disk_usage(cache_home()).free
    if free < size:
        message = (
            f"the model needs {size / 1e9:.1f} GB in {cache_home()}, which has {free / 1e9:.1f} GB free; "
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
            try:
                yield
            finally:
                with suppress(OSError):
                    folder.rmdir()  # only if a failure has left it empty
                    folder.with_name(f"{folder.name}.lock").unlink()
    except OSError as error:
        message = f"cannot write to {cache_home()} ({reason(error)}); fix that, or set PARAKEET_HOME"
        raise ModelError(message) from error


def _checksums(folder: Path) -> dict[str, tuple[int, int, int]]:
    return {p.name: (p.stat().st_size, p.stat().st_mtime_ns, _crc(p)) for p in folder.iterdir()}


def _is_intact(path: Path, size: int, modified: int | None, crc: int) -> bool:
    """Check a file against its stamp. It is read only if it was written or copied since."""
    facts = path.stat()
    return facts.st_size == size and (facts.st_mtime_ns == modified or _crc(path) == crc)


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            crc = zlib.crc32(block, crc)
    return crc
