"""Helping a user at the command line: the layout of `--help`, completion, and hints after a mistake."""

import os
import re
from collections.abc import Sequence
from copy import copy
from typing import Any

from typer.core import TyperGroup

from parakeet_cli.cli.config import SETTINGS, ConfiguredCommand
from parakeet_cli.errors import UsageError
from parakeet_cli.formats.style import FORMATS, WHOLE_FORMATS

INPUT, OUTPUT, TEXT, CUES, SPEAKERS = "Input", "Output", "Text", "Subtitles", "Speakers"
DECODING, MODEL, MESSAGES = "Decoding", "Model", "Messages"
_PANEL_ORDER = (INPUT, OUTPUT, TEXT, SPEAKERS, CUES, DECODING, MODEL, SETTINGS, MESSAGES)

# The options that most people need. They come first in `--help`, and are all that `-h` shows.
_MAIN_OPTIONS = {
    "transcribe": "--output --format --language --speakers --clean --preset --skip-existing --overwrite",
    "stream-mic": "--eou --once --output --format --mic --list-devices --system-audio --language",
    "dictate": "--type --copy --key --mic --language --digits --spoken-punctuation",
    "align": "--output --format --lines --language --overwrite",
    "render": "--output --format --speakers --rename --clean --digits --replace --preset --check --video --overwrite",
    "serve": "--host --port --api-key --wyoming --language",
    "bench": "--json --compare --max-wer --live",
}
# What to give in place of the options that other transcription tools have. The keys are regular expressions.
_OTHER_TOOLS_OPTIONS = {
    r"diari[sz](e|ation)": "--speakers",
    r"(initial-)?prompt|keywords?|vocab(ulary)?": "--hotword",
    r"out(put)?-(dir|folder|file)": "--output",
    r"(output|response)-format": "--format",
    r"(word-)?timestamps": "--words",
}


def examples(*commands: str) -> str:
    return "Examples:\n\n" + "\n".join(f"  {command}" for command in commands)


class Command(ConfiguredCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        parameters = _without_types(super().get_params(ctx))
        if not ctx.meta.get("is_showing_help") or self.name not in _MAIN_OPTIONS:
            return parameters
        main_flags = [*_MAIN_OPTIONS[self.name].split(), "--help"]
        main = [copy(option) for flag in main_flags for option in parameters if flag in option.opts]
        for option in main:
            option.rich_help_panel = None
        main[-1].help = "-h shows the main options, and --help shows all."
        arguments = [parameter for parameter in parameters if parameter.param_type_name == "argument"]
        others = [
            option for option in parameters if option not in arguments and set(option.opts).isdisjoint(main_flags)
        ]
        return [*arguments, *main, *([] if ctx.meta.get("is_short_help") else sorted(others, key=_panel_rank))]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        ctx.meta["is_showing_help"] = True
        for parameter in self.params:
            parameter.secondary_opts = []  # every switch has an opposite, which the manual says once
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["is_short_help"] = "-h" in args
        if not ctx.resilient_parsing:  # as it is during completion
            self.read_config(ctx, args)
            configured = [parameter for parameter in self.params if parameter.name in (ctx.default_map or ())]
            flags = {flag for parameter in self.params for flag in parameter.opts}
            opposites = {flag for parameter in configured for flag in parameter.secondary_opts}
            _refuse_common_mistakes(args, flags | opposites)
        return super().parse_args(ctx, args)


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        is_file = args[0] not in self.commands and os.path.exists(args[0])
        if is_file and "transcribe" in self.commands and not ctx.resilient_parsing:
            raise UsageError(f"{args[0]} is not a command; to transcribe it, run `parakeet transcribe {args[0]}`")
        return super().resolve_command(ctx, args)


def _refuse_common_mistakes(arguments: Sequence[str], flags: set[str]) -> None:
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if argument == "--":
            return
        flag, _, value = argument.partition("=")
        if flag == "--speakers" and "--num-speakers" in flags:
            count = value or ("" if os.path.exists(following) else following)
            if count.isdecimal():
                raise UsageError(f"--speakers takes no value; for {count} speakers, give --num-speakers {count}")
        if flag.startswith("--") and flag not in flags:
            for pattern, ours in _OTHER_TOOLS_OPTIONS.items():
                if ours in flags and re.fullmatch(pattern, flag[2:].replace("_", "-")):
                    raise UsageError(f"there is no option {flag}; the one for that is {ours}")


def _panel_rank(option: Any) -> int:
    """Put a command's own panels first, and then the shared ones."""
    return _PANEL_ORDER.index(option.rich_help_panel) if option.rich_help_panel in _PANEL_ORDER else -1


def _without_types(parameters: list[Any]) -> list[Any]:
    """Hide the `<bool>` that Typer shows beside a switch, as if it took a value, and the types of arguments."""
    for parameter in parameters:
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
    return parameters


def complete_formats(incomplete: str) -> list[str]:
    """Complete the last name of a list such as `srt,js`."""
    earlier, comma, _ = incomplete.rpartition(",")
    return [earlier + comma + name for name in (*FORMATS, "all")]


def complete_live_formats() -> list[str]:
    return [name for name in FORMATS if name not in WHOLE_FORMATS]


def complete_languages() -> list[tuple[str, str]]:
    from parakeet_cli.text.languages import NAMES

    return [("auto", "detect the language"), *NAMES.items()]


def complete_models() -> list[tuple[str, str]]:
    from parakeet_cli.models.store.registry import entries

    return [(name, entry.about) for name, entry in entries().items() if entry.layout != "voice"]
