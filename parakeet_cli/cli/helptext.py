"""The look of `--help`."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


def examples(*commands: str) -> str:
    return "Examples:\n\n" + "\n".join(f"  {command}" for command in commands)


def _without_types(parameters: list[Any]) -> list[Any]:
    """Typer shows `<bool>` beside a flag, as if it took a value, and Python's types beside arguments."""
    for parameter in parameters:
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))
