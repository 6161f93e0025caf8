"""From a command's parsed flags to the library's settings. A flag that a command lacks keeps its default."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from parakeet_cli.errors import ParakeetError, UsageError
from parakeet_cli.options import ModelChoice, Options, require_choice
from parakeet_cli.output.style import FORMATS, Style
from parakeet_cli.textfile import read_lines

Flags = Mapping[str, Any]


def choice_of(flags: Flags) -> ModelChoice:
    return ModelChoice(**fields_of(ModelChoice, flags))


def options_of(flags: Flags) -> Options:
    derived: dict[str, Any] = {
        "repair": not flags.get("no_repair"),
        "hotwords": _hotwords(flags.get("hotword_files") or (), flags.get("hotword_phrases") or ()),
        "voices": _pairs("--voice", "Ana=ana.wav", flags.get("voices")),
    }
    return Options(**fields_of(Options, flags) | derived)


def style_of(flags: Flags, eou: bool = True) -> Style:
    derived: dict[str, Any] = {"eou": eou, "rename": _pairs("--rename", "'Speaker 1=Ana'", flags.get("rename"))}
    return Style(**fields_of(Style, flags) | derived)


def files_read(flags: Flags) -> list[Path]:
    """Besides the recordings. No output may replace one."""
    clips = _pairs("--voice", "Ana=ana.wav", flags.get("voices")).values()
    return list(map(Path, [*(flags.get("hotword_files") or ()), *clips]))


def format_names(given: Sequence[str] | None, speakers: bool) -> list[str]:
    """`all` has RTTM only if there are speakers."""
    names: list[str] = []
    for name in (part.strip().lower() for text in given or () for part in text.split(",")):
        require_choice("--format", name, (*FORMATS, "all"))
        names += [kind for kind in FORMATS if speakers or kind != "rttm"] if name == "all" else [name]
    return names


def fields_of(kind: Any, flags: Flags) -> dict[str, Any]:
    return {field.name: flags[field.name] for field in fields(kind) if field.name in flags}


def _pairs(flag: str, example: str, texts: Iterable[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        name, _, value = text.partition("=")
        if not name.strip() or not value.strip():
            raise UsageError(f"{flag} takes two things with = between them, as in {flag} {example}, not {text!r:.90}")
        if pairs.setdefault(name.strip(), value) != value:
            raise UsageError(f"{flag} is given twice for {name.strip()!r}; keep one")
    return pairs


def _hotwords(files: Sequence[str], phrases: Sequence[str]) -> tuple[str, ...]:
    try:
        lines = [line for file in files for line in read_lines(Path(file), limit_mb=2)]
    except ParakeetError as error:
        raise UsageError(str(error)) from None
    listed = [line for line in lines if not line.lstrip().startswith("#")]
    return tuple(dict.fromkeys(" ".join(text.split()) for text in [*listed, *phrases] if text.strip()))
