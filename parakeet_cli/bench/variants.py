"""`--compare`: the settings of each run."""

from dataclasses import dataclass, replace
from typing import Any

from parakeet_cli.errors import UsageError
from parakeet_cli.options import ModelChoice, Options, require_choice

_NAMES = ("chunking", "precision", "threads", "repair", "fast", "model", "backend", "device")
_SWITCH = {"on": True, "off": False, "true": True, "false": False, "yes": True, "no": False}


@dataclass(frozen=True)
class Variant:
    label: str
    choice: ModelChoice
    options: Options


def variants(compare: str | None, choice: ModelChoice, options: Options) -> list[Variant]:
    if compare is None:
        return [Variant("", choice, options)]
    name, _, listed = compare.partition("=")
    values = [value.strip() for value in listed.split(",")]
    require_choice("the name in --compare", name, _NAMES)
    if len(values) < 2 or not all(values):
        raise UsageError("--compare needs two or more values, as in chunking=pauses,fixed")

    def variant(text: str) -> Variant:
        value: Any = text
        if name in ("repair", "fast"):
            require_choice(name, text.lower(), tuple(_SWITCH))
            value = _SWITCH[text.lower()]
        elif name == "threads":
            if not text.isdecimal():
                raise UsageError(f"threads must be a whole number, not {text!r}")
            value = int(text)
        if hasattr(choice, name):
            return Variant(f"{name}={text}", replace(choice, **{name: value}), options)
        return Variant(f"{name}={text}", choice, replace(options, **{name: value}))

    return [variant(value) for value in values]
