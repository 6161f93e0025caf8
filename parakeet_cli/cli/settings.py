"""From a command's parsed flags to the library's settings. A flag that a command lacks keeps its default."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import typer

from parakeet_cli.errors import ParakeetError, UsageError
from parakeet_cli.options import MAX_HOTWORD_LETTERS, ModelChoice, Options, Selection, require_choice
from parakeet_cli.output.style import ALL_FORMATS, FORMATS, Style
from parakeet_cli.textfile import read_lines

Flags = Mapping[str, Any]


def choice_of(flags: Flags) -> ModelChoice:
    return ModelChoice(**fields_of(ModelChoice, flags))


def options_of(flags: Flags) -> Options:
    derived: dict[str, Any] = {
        "repair": not flags.get("no_repair"),
        "hotwords": _hotwords(flags.get("hotword_files") or (), flags.get("hotword_phrases") or ()),
        "replacements": _replacements(flags.get("replacement_files") or (), flags.get("replace_pairs") or ()),
        "voices": _pairs("--voice", "Ana=ana.wav", flags.get("voices")),
    }
    return Options(**fields_of(Options, flags) | derived)


def selection_of(ctx: typer.Context) -> Selection:
    asked = {name: value for name, value in fields_of(Selection, ctx.params).items() if value is not None}
    if (source := ctx.get_parameter_source("track")) and source.name == "DEFAULT":
        del asked["track"]
    return Selection(**asked)


def style_of(flags: Flags, eou: bool = True) -> Style:
    derived: dict[str, Any] = {"eou": eou, "rename": _pairs("--rename", "'Speaker 1=Ana'", flags.get("rename"))}
    return Style(**fields_of(Style, flags) | derived)


def files_read(flags: Flags) -> list[Path]:
    """Besides the recordings. No output may replace one."""
    clips = _pairs("--voice", "Ana=ana.wav", flags.get("voices")).values()
    return list(map(Path, [*(flags.get("hotword_files") or ()), *(flags.get("replacement_files") or ()), *clips]))


def format_names(given: Sequence[str] | None, speakers: bool) -> list[str]:
    """`all` has RTTM only if there are speakers."""
    names: list[str] = []
    for name in (part.strip().lower() for text in given or () for part in text.split(",")):
        require_choice("--format", name, (*FORMATS, "all"))
        names += [kind for kind in ALL_FORMATS if speakers or kind != "rttm"] if name == "all" else [name]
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
    listed = [text for _, text in _entries(files, "--hotword", phrases)]
    return tuple(dict.fromkeys(listed))


def _replacements(files: Sequence[str], given: Sequence[str]) -> dict[str, str]:
    """A later one for the same phrase wins."""
    pairs = {}
    for place, text in _entries(files, "--replace", given):
        old, sign, new = text.partition("=")
        if not sign or not any(map(str.isalnum, old)):
            raise UsageError(f"{place} needs words, then =, then what to write, as in open ai=OpenAI, not {text!r:.60}")
        pairs[old.strip()] = new.strip()
    return pairs


def _entries(files: Sequence[str], flag: str, given: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Of the user's lists and flags, each with its place. Lines that begin with # are comments."""
    try:
        lines = [(f"{file} line {n}", line) for file in files for n, line in enumerate(read_lines(Path(file), 2), 1)]
    except ParakeetError as error:
        raise UsageError(str(error)) from None
    listed = [(place, line) for place, line in lines if not line.lstrip().startswith("#")]
    for place, line in [*listed, *((flag, text) for text in given)]:
        if len(text := " ".join(line.split())) > MAX_HOTWORD_LETTERS:
            raise UsageError(f"{place} has over {MAX_HOTWORD_LETTERS} characters; give one entry on each line")
        if text:
            yield place, text
