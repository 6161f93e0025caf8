"""Getting a model's files from the Hugging Face hub. Imported only when one is missing."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from huggingface_hub import HfApi, constants, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError
from huggingface_hub.utils.tqdm import tqdm

from parakeet_cli.errors import ModelError, reason
from parakeet_cli.models.store import cache
from parakeet_cli.models.store.layouts import check_config, identify
from parakeet_cli.models.store.registry import Entry, File, Layout

_log = logging.getLogger(__name__)


def _progress_bars() -> type[tqdm]:
    """Return a tqdm class that turns one file's progress into log records, which the command line draws.

    A Xet download has two bars, for the bytes received and the bytes written. The one that is ahead counts.
    """
    size = furthest = 0

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **settings: Any) -> None:
            super().__init__(*arguments, **settings | {"file": io.StringIO(), "disable": False})  # type: ignore[no-untyped-call]

        def display(self, *arguments: Any, **settings: Any) -> None:
            nonlocal size, furthest
            size = size or self.total or 0
            furthest = max(furthest, min(self.n, size or self.n))
            figures = f"{furthest / 1e6:.0f} / {size / 1e6:.0f} MB"
            _log.debug("downloading", extra={"progress": (furthest, size or None, figures)})

    return Bar


def plan(entry: Entry, precision: str) -> tuple[Layout, list[File]]:
    """List the files to download, from the registry or else from the hub's listing."""
    if entry.layout:
        return entry.layout, [file for file in entry.files if file.precision in (None, precision)]
    with _hub(entry):
        sizes = _cached_listing(entry) if constants.HF_HUB_OFFLINE else {}
        listed = [] if sizes else HfApi().model_info(entry.repo, files_metadata=True).siblings or []
    sizes |= {file.rfilename: file.size for file in listed if "/" not in file.rfilename}
    contents = identify(entry.repo, sizes, precision)
    return contents.layout, [File(name, sizes[name]) for name in contents.names]


def fetch(entry: Entry, files: list[File], scratch: Path, spare_bytes: int) -> dict[str, Path]:
    """Return verified files by name. Those in the user's own hub cache are only read, and the rest go to `scratch`."""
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
                    entry.repo,
                    _remote(entry, file),
                    revision=entry.revision,
                    local_dir=scratch,
                    force_download=not constants.HF_HUB_OFFLINE,  # or it would copy a damaged one from the hub cache
                    tqdm_class=_progress_bars(),
                )
            paths[file.name] = Path(got)
            if not file.matches(Path(got)):
                message = f"{file.name} from {entry.repo} arrived damaged (wrong sha256); try again"
                raise ModelError(message)
        if file.name == "config.json":  # listed first, so another kind of model costs no download
            check_config(entry.repo, paths[file.name])
    return paths


def _cached_listing(entry: Entry) -> dict[str, int | None]:
    """List the repo's files in the user's hub cache. They are found by the vocabulary, which every layout has."""
    found = (try_to_load_from_cache(entry.repo, name) for name in ("tokenizer.json", "vocab.txt", "tokens.txt"))
    return {file.name: None for path in found if isinstance(path, str) for file in Path(path).parent.iterdir()}


def _remote(entry: Entry, file: File) -> str:
    return str(PurePosixPath(entry.folder, file.name))


def _in_hub_cache(entry: Entry, file: File) -> Path | None:
    found = try_to_load_from_cache(entry.repo, _remote(entry, file), revision=entry.revision)
    return Path(found) if isinstance(found, str) and file.matches(Path(found)) else None


@contextmanager
def _hub(entry: Entry) -> Iterator[None]:
    local = "`speaker_model` a local copy" if entry.layout == "voice" else "`model` a local folder"
    try:
        yield
    except GatedRepoError as error:
        message = f"{entry.repo} is gated; accept its terms on the hub, then run `hf auth login` or set HF_TOKEN"
        raise ModelError(message) from error
    except Exception as error:  # the hub client, its HTTP client and the disk share no narrower base
        cause = reason(error.__cause__ or error)
        response = getattr(error.__cause__ or error, "response", None)
        if (status := getattr(response, "status_code", None)) in (401, 403):
            cause = f"the hub, or a proxy before it, refused with status {status}: it is private, blocked or absent"
        message = f"cannot download {entry.repo} ({cause}); check the name, the network and the disk, or give {local}"
        raise ModelError(message) from error
