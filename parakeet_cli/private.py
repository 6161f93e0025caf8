"""Where the user's own text and voices are kept, in files that nobody else can read."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path


def cache_home() -> Path:
    return Path(os.environ.get("PARAKEET_HOME") or user_cache_path("parakeet")).expanduser()


def private_cache(kind: str) -> Path:
    """Several users may share one cache for its models, so each has a folder of their own. It is made when needed."""
    return cache_home() / (f"{kind}-{os.getuid()}" if hasattr(os, "getuid") else kind)


def write_private(path: Path, data: bytes, durable: bool = False) -> None:
    """Whole, or not at all. If it is `durable`, that holds through a power cut too."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)
