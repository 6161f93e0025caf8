"""Defaults and presets from `config.toml`, which reach a command through Click's default map.

The file's keys are the long flags. A flag wins over a preset, and a preset wins over the command's own table.
"""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NoReturn

import typer
from platformdirs import user_config_path
from typer.core import TyperCommand, TyperGroup

from parakeet_cli.errors import ModelError, ParakeetError, UsageError
from parakeet_cli.formats.style import FORMATS, VIDEO_FORMATS
from parakeet_cli.system.textfile import read_lines

SETTINGS = "Settings"
_BUILT_IN = Path(__file__).with_name("presets.toml")
_LIMIT_MB = 2

# Options that cannot be given together. Whichever is given with more weight takes the other's place.
_RIVALS = (
    {"num_speakers", "max_speakers"},
    {"channel", "split_channels"},
    {"split_channels", "split_tracks", "conversation"},
    {"track", "split_tracks"},
    {"source", "mic"},
    {"source", "system_audio"},
    {"glossary", "no_glossary"},
    {"overwrite", "skip_existing"},
    {"quiet", "verbose"},
)
# Options that would turn a switch on again, and so go when it is turned off.
_IMPLYING = {
    "speakers": {"num_speakers", "max_speakers", "voices"},
    "digits": {"digits_from"},
    "on_frames": {"fps", "close_gaps", "hold_seconds", "shot_seconds"},
}


class _Table(NamedTuple):
    file: Path
    name: str
    entries: Mapping[str, Any]

    def refuse(self, key: str, cause: str) -> NoReturn:
        raise UsageError(f"{self.file}: {key} in [{self.name}] {cause}")


class _Setting(NamedTuple):
    value: Any
    table: _Table
    key: str


def config_path() -> Path:
    return user_config_path("parakeet") / "config.toml"


class ConfiguredCommand(TyperCommand):
    """A command that takes its defaults from the file, and has an opposite flag for each of its switches."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._settings: dict[str, _Setting] = {}
        options = _options_of(self)
        taken = {flag for option in options for flag in option.opts}
        for switch in (option for option in options if option.is_flag):
            switch.secondary_opts = [_opposite_of(_long_flag(switch), taken)]
        if options:
            self.params += _own_options()

    def read_config(self, ctx: Any, args: list[str]) -> None:
        """Fill the context's default map. The arguments are parsed once beforehand, to see what they override."""
        lenient = self.context_class(self, parent=ctx.parent, resilient_parsing=True)
        given = self.make_parser(lenient).parse_args(list(args))[0]
        if given.get("help") or not _options_of(self):
            return
        tables = _read_tables(_BUILT_IN, None)
        if not given.get("no_config") and os.path.lexists(config_path()):
            tables += _read_tables(config_path(), ctx.find_root().command)

        name = ctx.command_path.partition(" ")[2].replace(" ", ".")
        for table in tables:
            if table.name == name:
                self._take(table, ctx)
        default_presets = self._settings["presets"].value if "presets" in self._settings else []
        for preset in given.get("presets") or default_presets:
            for table in _preset_tables(preset, tables):
                self._take(table, ctx)
        self._drop_displaced(given)
        ctx.default_map = {name: setting.value for name, setting in self._settings.items()}

    def invoke(self, ctx: Any) -> Any:
        """Run the command. If it refuses an option that was set in a file, add where that is."""
        try:
            return super().invoke(ctx)
        except (UsageError, ModelError) as error:
            for name, setting in self._settings.items():
                if ctx.get_parameter_source(name).name == "DEFAULT_MAP" and _is_named_in(str(error), setting):
                    place = f"{setting.key} is set in [{setting.table.name}] of {setting.table.file}"
                    raise ParakeetError(f"{error} ({place})", error.exit_code) from None
            raise

    def _take(self, table: _Table, ctx: Any) -> None:
        settings = _settings_in(table, self, ctx)
        self._drop_displaced({name: setting.value for name, setting in settings.items()})
        self._settings |= settings

    def _drop_displaced(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            for other in _displaced_by(name, value):
                self._settings.pop(other, None)


def _own_options() -> list[Any]:
    """Make `--preset` and `--no-config`. Typer makes options only from a function's parameters."""
    hidden: dict[str, Any] = {"rich_help_panel": SETTINGS, "expose_value": False}
    preset_help = "Use netflix, bbc, or a preset from config.toml. Repeatable."

    def options(
        presets: Annotated[list[str], typer.Option("--preset", help=preset_help, metavar="NAME", **hidden)] = [],  # noqa: B006
        no_config: Annotated[bool, typer.Option("--no-config", help="Ignore config.toml.", **hidden)] = False,
    ) -> None: ...

    holder = typer.Typer(add_completion=False)
    holder.command()(options)
    return typer.main.get_command(holder).params


def _options_of(command: Any) -> list[Any]:
    return [option for option in command.params if option.param_type_name == "option" and option.name != "no_config"]


def _long_flag(option: Any) -> str:
    return str(max(option.opts, key=len))


def _opposite_of(flag: str, taken: set[str]) -> str:
    if not flag.startswith("--no-"):
        return f"--no-{flag[2:]}"
    plain = flag.replace("--no-", "--")
    return flag.replace("--no-", "--with-") if plain in taken else plain


def _options_by_key(command: Any) -> dict[str, Any]:
    options = _options_of(command)
    return {flag[2:]: option for option in options for flag in (_long_flag(option), *option.secondary_opts)}


def _commands_below(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each command with the name of its table, such as `transcribe` or `models.pull`."""
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from _commands_below(command, f"{prefix}{name}.")
        else:
            yield prefix + name, command


def _read_tables(file: Path, root: Any) -> list[_Table]:
    """Read a file's tables. Given the `root` command, also refuse any table or key that no command takes."""
    try:
        document = tomllib.loads("\n".join(read_lines(file, _LIMIT_MB)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}; correct it, or give --no-config") from None
    except ParakeetError as error:
        raise UsageError(str(error)) from None
    commands = dict(_commands_below(root)) if root else {}
    groups = {"preset", *(name.partition(".")[0] for name in commands if "." in name)}

    tables = []
    for name, entries in document.items():
        is_group = name in groups and isinstance(entries, dict)
        for inner, own in entries.items() if is_group else [(name, entries)]:
            if not isinstance(own, dict):
                raise UsageError(f"{file}: {inner} must stand in a table such as [transcribe] or [preset.NAME]")
            tables.append(_Table(file, f"{name}.{inner}" if is_group else name, own))
    for table in tables if root else ():
        _check_keys(table, commands)
    return tables


def _check_keys(table: _Table, commands: Mapping[str, Any]) -> None:
    if table.name.startswith("preset."):
        known = {key for command in commands.values() for key in _options_by_key(command)} - {"preset"}
    elif table.name in commands:
        known = set(_options_by_key(commands[table.name]))
    else:
        raise UsageError(f"{table.file}: there is no command [{table.name}]; {_advice(table.name, {*commands})}")
    for key in table.entries:
        if key.replace("_", "-") not in known:
            table.refuse(key, f"is not an option there; {_advice(key, known)}")


def _advice(wrong: str, known: set[str]) -> str:
    return next((f"did you mean {close}?" for close in get_close_matches(wrong, known)), "correct or remove it")


def _preset_tables(preset: str, tables: list[_Table]) -> list[_Table]:
    """Return the preset's tables. The user's comes last, and so can change a built-in preset."""
    if found := [table for table in tables if table.name == f"preset.{preset}"]:
        return found
    names = dict.fromkeys(table.name.removeprefix("preset.") for table in tables if table.name.startswith("preset."))
    raise UsageError(f"`preset` must be one of {', '.join(names)}, not {preset!r}; add others to {config_path()}")


def _settings_in(table: _Table, command: Any, ctx: Any) -> dict[str, _Setting]:
    """Return a table's settings by the names of the command's parameters. A preset may have more, for others."""
    options, settings = _options_by_key(command), {}
    for key in table.entries:
        if option := options.get(key.replace("_", "-")):
            value = _switch_value(table, key, option) if option.is_flag else _text_value(table, key, option)
            try:
                option.process_value(ctx, value)
            except typer.BadParameter as error:
                table.refuse(key, f"has a wrong value: {' '.join(error.message.split()).rstrip('.')}")
            settings[option.name] = _Setting(value, table, key)
    return settings


def _switch_value(table: _Table, key: str, option: Any) -> bool:
    if not isinstance(value := table.entries[key], bool):
        table.refuse(key, f"must be true or false, without quotes, not {value!r:.40}")
    is_opposite = f"--{key.replace('_', '-')}" in option.secondary_opts
    return value != is_opposite


def _text_value(table: _Table, key: str, option: Any) -> str | list[str]:
    """Return a value as it would be typed after the flag. An input file is looked for beside the settings."""
    value, metavar = table.entries[key], option.metavar or ""
    if isinstance(value, dict) and "=" in metavar:
        value = [f"{left}={right}" for left, right in value.items()]
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, bool | list | dict) for item in items) or not (option.multiple or len(items) == 1):
        table.refuse(key, f"must be {'texts' if option.multiple else 'one text or number'}, not {value!r:.40}")
    texts = list(map(str, items))
    if metavar in ("FILE", "PATH", "FOLDER"):
        texts = list(map(os.path.expanduser, texts))
    if metavar == "FILE" and option.name != "save_audio":
        texts = [text if text == "-" else str(table.file.parent / text) for text in texts]
    return texts if option.multiple else texts[0]


def _displaced_by(name: str, value: Any) -> set[str]:
    """Return the options whose defaults no longer hold once this one has this value."""
    if name == "output" and Path(value).suffix[1:].lower() in (*FORMATS, *VIDEO_FORMATS):
        return {"format", "formats"}
    if not value:
        return _IMPLYING.get(name, set())
    return {other for rivals in _RIVALS if name in rivals for other in rivals} - {name}


def _is_named_in(message: str, setting: _Setting) -> bool:
    """Return True if a message names the setting's option, or quotes its value."""
    key = re.sub("[-_]", "[-_]", setting.key)
    texts = setting.value if isinstance(setting.value, list) else [setting.value]
    is_quoted = any(isinstance(text, str) and (repr(text) in message or f" {text} " in f" {message}") for text in texts)
    return is_quoted or re.search(f"(--|`){key}(?![\\w-])", message) is not None
