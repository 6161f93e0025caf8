"""One HTML file that plays a recording beside its words, and lets them be corrected. It needs no network."""

import json
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

# They share one scope, and each uses only those before it.
_SCRIPTS = "words transcript files storage history saving text player editing finding tools".split()  # noqa: SIM905


def page_of(title: str, language: str, data: dict[str, Any]) -> str:
    assets = files(__name__)
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        language=escape(language),
        title=escape(title),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        style=(assets / "page.css").read_text("utf-8"),
        script="\n".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
    )
