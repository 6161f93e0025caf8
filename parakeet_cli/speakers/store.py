"""The voices that the user has named, in a versioned file of their data folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from platformdirs import user_data_path

from parakeet_cli.atomic import remove_leftovers, replacing
from parakeet_cli.errors import InputError, reason, writing
from parakeet_cli.options import Options, StoredVoice

_VERSION = 1


def store_path() -> Path:
    return user_data_path("parakeet") / "voices.json"


def stored_voices() -> list[StoredVoice]:
    path = store_path()
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            raise InputError(f"{path} is from a later release; upgrade parakeet, or move that file away")
        return [StoredVoice(v["name"], v["model"], tuple(map(float, v["vector"]))) for v in stored["voices"]]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"cannot read the voices in {path} ({reason(error)}); restore it, or move it away") from None


def with_stored_voices(options: Options) -> Options:
    return replace(options, stored_voices=tuple(stored_voices())) if options.has_speakers else options


@contextmanager
def changing_voices() -> Iterator[list[StoredVoice]]:
    """The list is saved afterwards. Others who would change it wait meanwhile."""
    from filelock import FileLock

    path = store_path()
    with writing(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            yield (voices := stored_voices())
            stored = {"version": _VERSION, "voices": [voice._asdict() for voice in voices]}
            remove_leftovers(path.parent)
            with replacing(path, private=True) as file:
                file.write(json.dumps(stored).encode())
