"""Getting a model's files from the Hugging Face hub. Imported only when one is missing."""

import hashlib
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils.tqdm import tqdm

from parakeet_cli.errors import (
    ModelError,
    reason,
)
from parakeet_cli.models.store import cache
from parakeet_cli.models.store.layouts import check_config, identify
from parakeet_cli.models.store.registry import Entry, File, Layout

_log = logging.getLogger(__name__)


class _Progress(tqdm):
    """The hub client's progress bar, as log records that the command line draws."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings | {"file": io.StringIO(), "disable": False})  # type: ignore[no-untyped-call]

    def display(self, *arguments: Any, **settings: Any) -> None:
        figures = f"{self.n / 1e6:.0f} / {(self.total or 0) / 1e6:.0f} MB"
        _log.debug("downloading", extra={"progress": (self.n, self.total, figures)})


def plan(entry: Entry, precision: str) -> tuple[Layout, list[File]]:
    """The files to get: from the registry, or else from the hub's listing."""
    if entry.layout:
        return entry.layout, [file for file in entry.files if file.precision in (None, precision)]
    with _hub(entry):
        listed = HfApi().model_info(entry.repo, files_metadata=True).siblings or []
    sizes = {file.rfilename: file.size for file in listed if "/" not in file.rfilename}
    contents = identify(entry.repo, sizes, precision)
    return contents.layout, [File(name, sizes[name]) for name in contents.names]


def fetch(entry: Entry, files: list[File], scratch: Path, spare_bytes: int) -> dict[str, Path]:
    """Verified files by name: the user's own hub cache is only read, and the rest go to `scratch`."""
    paths = {file.name: path for file in files if (path := _in_hub_cache(entry, file))}
    wanted = [file for file in files if file.name not in paths]
    size = sum(file.size or 0 for file in wanted)
    cache.require_room(size + spare_bytes)
    if wanted:
        _log.info("downloading %s%s", entry.repo, f" ({size / 1e9:.1f} GB)" if size > 1e8 else "")
    for file in files:
        if file in wanted:
            with _hub(entry):
                got = hf_hub_download(
                    entry.repo, _remote(entry, file), revision=entry.revision, local_dir=scratch, tqdm_class=_Progress
                )
            paths[file.name] = Path(got)
            if not _matches(Path(got), file):
                message = f"{file.name} from {entry.repo} arrived damaged (wrong sha256); try again"
                raise ModelError(message)
        if file.name == "config.json":  # listed first, so another kind of model costs no download
            check_config(entry.repo, paths[file.name])
    return paths


def _remote(entry: Entry, file: File) -> str:
    return str(PurePosixPath(entry.folder, file.name))


def _in_hub_cache(entry: Entry, file: File) -> Path | None:
    found = try_to_load_from_cache(entry.repo, _remote(entry, file), revision=entry.revision)
    return Path(found) if isinstance(found, str) and _matches(Path(found), file) else None


def _matches(path: Path, file: File) -> bool:
    if file.size not in (None, path.stat().st_size):
        return False
    with path.open("rb") as data:
        return not file.sha256 or hashlib.file_digest(data, "sha256").hexdigest() == file.sha256


@contextmanager
def _hub(entry: Entry) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub client, its HTTP client and the disk share no narrower base
        message = (
            f"cannot download {entry.repo} ({reason(error.__cause__ or error)}); "
            "check the name, the network and the disk, or give `model` a local folder"
        )
        raise ModelError(message) from error
