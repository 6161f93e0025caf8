"""What a release promises: its commands, flags and public Python names, read from the running code."""

import dataclasses
import inspect

import typer

import parakeet_cli
from parakeet_cli.cli.app import app


def commands(command=None, path="parakeet"):
    """For each command: each flag's variable, default and kind."""
    command = command or typer.main.get_command(app)
    found = {path: {name: _flag(parameter) for parameter in command.params for name in parameter.opts}}
    for name, below in getattr(command, "commands", {}).items():
        found |= commands(below, f"{path} {name}")
    return found


def _flag(parameter):
    return {
        "default": repr(parameter.default),
        "variable": parameter.envvar,
        "switch": bool(getattr(parameter, "is_flag", False)),
        "repeatable": bool(parameter.multiple),
    }


def signatures():
    """The parameters of each public function, class and method. Properties and fields have None."""
    found = {}
    for name in parakeet_cli.__all__:
        value = getattr(parakeet_cli, name)
        made_by_users = inspect.isfunction(value) or dataclasses.is_dataclass(value) or name == "ParakeetError"
        found[name] = _parameters(value) if made_by_users else None
        if inspect.isclass(value) and not issubclass(value, Exception):
            for member, attribute in inspect.getmembers(value):
                if not member.startswith("_"):
                    found[f"{name}.{member}"] = _parameters(attribute) if inspect.isfunction(attribute) else None
    return found


def _parameters(function):
    def default(value):
        return "required" if value is inspect.Parameter.empty else str(value)

    return [[p.name, p.kind.name, default(p.default)] for p in inspect.signature(function).parameters.values()]
