"""Turning a command's parsed options into the library's settings. An option that a command lacks keeps its default."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from parakeet_cli.errors import ParakeetError, UsageError, install_extra
from parakeet_cli.formats.style import FORMATS, Style
from parakeet_cli.options import MAX_HOTWORD_LETTERS, ModelChoice, Options, Selection, require_choice
from parakeet_cli.system.textfile import read_lines
from parakeet_cli.text.glossary import GlossaryChoice, load_glossary

Given = Mapping[str, Any]

_MODULES = {"serve": ("starlette", "uvicorn", "python_multipart", "websockets", "wyoming"), "cluster": ("distributed",)}


def choice_of(given: Given) -> ModelChoice:
    return ModelChoice(**fields_of(ModelChoice, given))


def options_of(given: Given) -> Options:
    derived: dict[str, Any] = {
        "repair": not given.get("no_repair"),
        "hotwords": _hotwords(given.get("hotword_files") or (), given.get("hotword_phrases") or ()),
        "glossary": _glossary(given),
        "replacements": _replacements(given.get("replacement_files") or (), given.get("replace_pairs") or ()),
        "voices": _pairs("--voice", "Ana=ana.wav", given.get("voices")),
    }
    return Options(**fields_of(Options, given) | derived)


def selection_of(given: Given) -> Selection:
    return Selection(**{name: value for name, value in fields_of(Selection, given).items() if value is not None})


def style_of(given: Given, eou: bool = True) -> Style:
    derived: dict[str, Any] = {"eou": eou, "rename": _pairs("--rename", "'Speaker 1=Ana'", given.get("rename"))}
    return Style(**fields_of(Style, given) | derived)


def video_of(given: Given, input_count: int) -> Path | None:
    if given["video"] and input_count > 1:
        raise UsageError(f"`video` is one video, for {input_count} inputs; give one input")
    return Path(given["video"]) if given["video"] else None


def files_read(given: Given) -> list[Path]:
    """List the files that are read besides the recordings, which no output may replace."""
    clips = _pairs("--voice", "Ana=ana.wav", given.get("voices")).values()
    lists = [*(given.get("hotword_files") or ()), *(given.get("replacement_files") or ())]
    return [Path(path) for path in (*lists, *clips, given.get("video"), given.get("glossary")) if path]


def format_names(given: Sequence[str] | None, speakers: bool) -> list[str]:
    """Parse the values of `--format`. `all` includes RTTM only if there are speakers."""
    names: list[str] = []
    for name in (part.strip().lower() for text in given or () for part in text.split(",")):
        require_choice("--format", name, (*FORMATS, "all"))
        names += [kind for kind in FORMATS if speakers or kind != "rttm"] if name == "all" else [name]
    return names


def fields_of(kind: Any, given: Given) -> dict[str, Any]:
    return {field.name: given[field.name] for field in fields(kind) if field.name in given}


def _pairs(flag: str, example: str, texts: Iterable[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        name, _, value = text.partition("=")
        if not name.strip() or not value.strip():
            raise UsageError(f"{flag} takes two things with = between them, as in {flag} {example}, not {text!r:.90}")
        if pairs.setdefault(name.strip(), value) != value:
            raise UsageError(f"{flag} is given twice for {name.strip()!r}; keep one")
    return pairs


def _glossary(given: Given) -> GlossaryChoice:
    """Choose the glossary, and check that it can be read. A command uses the user's own if it has `--no-glossary`."""
    if given.get("no_glossary") and given["glossary"]:
        raise UsageError("give `glossary` or `no_glossary`, not both")
    choice: GlossaryChoice = given.get("glossary") or given.get("no_glossary") is False
    load_glossary(choice)
    return choice


def _hotwords(files: Sequence[str], phrases: Sequence[str]) -> tuple[str, ...]:
    listed = [text for _, text in _entries(files, "--hotword", phrases)]
    return tuple(dict.fromkeys(listed))


def _replacements(files: Sequence[str], given: Sequence[str]) -> dict[str, str]:
    """Read the replacements. If a phrase is given twice, the later one wins."""
    pairs = {}
    for place, text in _entries(files, "--replace", given):
        old, sign, new = text.partition("=")
        if not sign or not any(map(str.isalnum, old)):
            raise UsageError(f"{place} needs words, then =, then what to write, as in open ai=OpenAI, not {text!r:.60}")
        pairs[old.strip()] = new.strip()
    return pairs


def _entries(files: Sequence[str], flag: str, given: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each entry of the files and the options, with its place for messages.

    Lines that begin with # are skipped.
    """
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


def require_extra(extra: str, wanted_by: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise UsageError(f"{wanted_by} needs more packages; {install_extra(extra)}")
