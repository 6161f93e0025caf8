"""What a release promises: its commands, flags and the Python names that its manual shows, read from running code."""

import dataclasses
import inspect

import typer

import parakeet_cli
from parakeet_cli.cli.app import app


def commands(command=None, path="parakeet"):
    """For each command: each flag's variable, kind, and default as `--help` shows it."""
    command = command or typer.main.get_command(app)
    found = {path: {name: _flag(parameter) for parameter in command.params for name in parameter.opts}}
    for name, below in getattr(command, "commands", {}).items():
        found |= commands(below, f"{path} {name}")
    return found


def _flag(parameter):
    shown = getattr(parameter, "show_default", None)
    return {
        "default": shown if isinstance(shown, str) else repr(parameter.default),
        "variable": parameter.envvar,
        "switch": bool(getattr(parameter, "is_flag", False)),
        "repeatable": bool(parameter.multiple),
    }


def signatures():
    """The parameters of each public function and method, and of `Options`. Other classes and fields have None."""
    found = {}
    for name in parakeet_cli.__all__:
        value = getattr(parakeet_cli, name)
        found[name] = _parameters(value) if inspect.isfunction(value) or name == "Options" else None
        if dataclasses.is_dataclass(value):
            found |= {f"{name}.{field.name}": None for field in dataclasses.fields(value)}
        if inspect.isclass(value) and not issubclass(value, Exception):
            for member, attribute in inspect.getmembers(value):
                if not member.startswith("_"):
                    found[f"{name}.{member}"] = _parameters(attribute) if inspect.isfunction(attribute) else None
    return found


def _parameters(function):
    def default(value):
        return "required" if value is inspect.Parameter.empty else str(value)

    return [[p.name, p.kind.name, default(p.default)] for p in inspect.signature(function).parameters.values()]
