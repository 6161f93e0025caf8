"""The recordings to measure on, with their references."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.batch.find import find
from parakeet_cli.bench.speakers import Turn, read_rttm
from parakeet_cli.errors import InputError, ParakeetError
from parakeet_cli.options import Selection
from parakeet_cli.system.textfile import read_lines

_MANIFEST_MB, _REFERENCE_MB = 200, 10


@dataclass(frozen=True)
class Item:
    path: Path
    text: str | None = None
    language: str | None = None
    turn_ends: tuple[float, ...] | None = None
    selection: Selection = field(default_factory=Selection)
    seconds: float = 0.0  # as its header has it
    turns: tuple[Turn, ...] | None = None  # who speaks when
    words: tuple[tuple[str, float], ...] = ()  # each with its start


def read_dataset(paths: Sequence[Path]) -> list[Item]:
    """Read manifests, folders and files. Each recording is opened, so that a bad one is known before the long work."""
    items = []
    for path in paths:
        manifest = path / "manifest.jsonl" if os.path.isfile(path / "manifest.jsonl") else path
        if manifest.suffix.lower() in (".jsonl", ".json"):
            items += _manifest(manifest)
        else:
            items += [_checked(Item(file, _reference(file))) for file in find([path])]
    return items


def _checked(item: Item) -> Item:
    if str(item.path) == "-" or (os.path.exists(item.path) and not os.path.isfile(item.path)):
        raise InputError(f"{item.path} is not a plain file, and bench reads each twice; save it first")
    return replace(item, seconds=open_recording(item.path, item.selection).duration or 0.0)


def _reference(audio: Path) -> str | None:
    if os.path.isfile(audio) and os.path.isfile(beside := audio.with_suffix(".txt")):
        return " ".join(read_lines(beside, _REFERENCE_MB))
    return _chapter(audio.parent / f"{audio.stem.rpartition('-')[0]}.trans.txt").get(audio.stem)


@lru_cache(maxsize=1)
def _chapter(path: Path) -> dict[str, str]:
    """Read a LibriSpeech chapter's references, which are lines of `utterance-id TEXT`."""
    lines = read_lines(path, _REFERENCE_MB) if os.path.isfile(path) else []
    return {name: text for name, _, text in (line.strip().partition(" ") for line in lines)}


def _manifest(path: Path) -> list[Item]:
    items = []
    for number, line in enumerate(read_lines(path, _MANIFEST_MB), 1):
        try:
            items += [_checked(_item(json.loads(line), path.parent))] if line.strip() else []
        except (ValueError, RecursionError):
            raise InputError(f"{path} line {number} is not JSON; write one object on each line") from None
        except ParakeetError as error:
            raise InputError(f"{path} line {number}: {error}") from None
    if not items:
        raise InputError(f"{path} lists no recordings; write one JSON object on each line")
    return items


def _item(row: Any, folder: Path) -> Item:
    if not isinstance(row, dict) or not isinstance(row.get("audio_filepath"), str):
        raise InputError("audio_filepath is missing; give it as a string")
    for key in ("text", "lang", "text_filepath", "rttm_filepath"):
        if not isinstance(row.get(key), str | None):
            raise InputError(f"{key} must be a string")
    ends = row.get("turn_ends")
    selection = Selection()
    if ends is not None and not (isinstance(ends, list) and all(map(_is_time, ends))):
        raise InputError("turn_ends must be a list of seconds")
    if (offset := row.get("offset")) is not None:  # as in NeMo, a duration without an offset cuts nothing
        duration = row.get("duration")
        if not _is_time(offset) or not (duration is None or _is_time(duration)):
            raise InputError("offset and duration must be seconds")
        selection = Selection(start=offset, end=offset + (duration or math.inf))
    text = row.get("text")
    language = (row.get("lang") or "").strip() or None
    if text is None and row.get("text_filepath"):
        text = " ".join(read_lines(_located(row["text_filepath"], folder), _REFERENCE_MB))
    path = _located(row["audio_filepath"], folder)
    turns = read_rttm(_located(row["rttm_filepath"], folder), path.stem) if row.get("rttm_filepath") else None
    return Item(path, text, language, None if ends is None else tuple(ends), selection, turns=turns, words=_words(row))


def _words(row: dict[str, Any]) -> tuple[tuple[str, float], ...]:
    words = row.get("words") or []
    if not isinstance(words, list) or not all(
        isinstance(word, dict) and isinstance(word.get("word"), str) and _is_time(word.get("start")) for word in words
    ):
        raise InputError("words must be a list of objects, each with a word and its start")
    return tuple((word["word"], word["start"]) for word in words)


def _located(name: str, folder: Path) -> Path:
    """Find a file beside the manifest or, as NeMo also allows, from the working folder."""
    path = Path(os.path.expanduser(name))
    return path if os.path.exists(path) and not os.path.exists(folder / path) else folder / path


def _is_time(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e9
