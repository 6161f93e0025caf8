"""ASS and SSA: lines of fields, in the order that their section's `Format` gives."""

import re
from dataclasses import replace
from pathlib import Path

from parakeet_cli.errors import InputError
from parakeet_cli.events import Word
from parakeet_cli.formats.read.subtitles.cues import STAMP, Run, Subtitle, lines_of, numbered_lines, stamp_of
from parakeet_cli.formats.write.subtitles.ass import NAME_SEPARATOR, unescaped

_USUAL_FIELDS = "layer start end style name marginl marginr marginv effect text".split()  # noqa: SIM905
_ENTRY = re.compile(r"\s*(Format|Style|Dialogue|Comment):(.*)", re.IGNORECASE)


def read_ass(path: Path, source: str) -> list[Subtitle]:
    """A comment is a cue without words, so that it keeps its place among the others."""
    cues, names, italic_styles = [], _USUAL_FIELDS, set()
    for number, at, line in numbered_lines(source):
        if line.strip().lower() == "[events]":
            names = _USUAL_FIELDS
        if not (entry := _ENTRY.match(line)):
            continue
        kind, values = entry[1].lower(), entry[2].split(",", len(names) - 1)
        fields = dict(zip(names, map(str.strip, values), strict=False))
        if kind == "format":
            names = [name.strip().lower() for name in entry[2].split(",")]
        elif kind == "style":
            italic_styles |= {fields.get("name")} if fields.get("italic", "0") != "0" else set()
        elif "text" in fields and (times := re.search(rf"[:,]\s*({STAMP})\s*,\s*({STAMP})\s*,", line)):
            text = fields["text"] * (kind == "dialogue")
            lines = _lines(text, fields.get("name", fields.get("actor", "")), fields.get("style") in italic_styles)
            cues.append(Subtitle(stamp_of(times, 1, at), stamp_of(times, 2, at), lines))
        elif kind == "dialogue":
            raise InputError(f"{path} line {number} lacks times such as 0:01:02.50, or some fields; correct it there")
    return cues


def _lines(text: str, name: str, italic: bool) -> list[list[Word]]:
    from pysubs2 import SSAStyle
    from pysubs2.formats.substation import parse_tags

    parts = [(part, style) for part, style in parse_tags(text, SSAStyle(italic=italic)) if not style.drawing]
    spaced = ((re.sub(r"\\[Nn]", "\n", part).replace("\\h", " "), style) for part, style in parts)
    lines = lines_of(Run(unescaped(part), style.italic, None) for part, style in spaced)
    speakers = f" {name} ".split(NAME_SEPARATOR)
    if len(speakers) != len(lines) or not all(line[0].text == "-" for line in lines):
        speakers = [name] * len(lines)
    return [
        [replace(word, speaker=unescaped(speaker).strip() or None) for word in line]
        for line, speaker in zip(lines, speakers, strict=True)
    ]
