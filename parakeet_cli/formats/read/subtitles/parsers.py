"""Parsing SRT, WebVTT and ASS into cues. Only known tags count as markup, so `a <b and c> d` is all words.

The libraries for SRT and WebVTT lose words without an error, for example where a cue has no number.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.errors import InputError
from parakeet_cli.events import Word
from parakeet_cli.formats.write.subtitles import NAME_SEPARATOR, unescaped
from parakeet_cli.system.textfile import LINE_END, normalised
from parakeet_cli.units import from_clock

STAMP = r"-?(?:\d+:)?\d\d?:\d\d?[.,]\d{1,3}|\d+:\d\d:\d\d:\d{3}"
JOINER = "\u2060"  # our writers put it where a player would see markup

_Body = list[tuple[int, str]]  # lines, each with its place in the file's text

_TIMING = re.compile(rf"\s*(?:\d+\s+)?({STAMP})\s*(?:[-–—=]+\s*>|→)\s*({STAMP})(?![\d:])(?:\s+[a-zA-Z]\w*:\S+)*(.*)")
_BROKEN_TIMING = re.compile(r"\W*(\d+\s+)?\d+:\d+:\d+.*(>|→|\d:\d\d)|.*(\d:\d\d[\d.,]*\s*-->|-->\s*\d+:\d)")
_NO_CUE = re.compile(r"\s*(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_TAG = re.compile(
    rf"""<(?P<closes>/?)(?P<name>i|b|u|s|c|em|strong|font|span|ruby|rt|br|v|lang)(?:\.[^\s<>]+)?
         (?:(?:(?<=<v)|(?<=<lang))\s[^<>]*|(?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+))*)\s*/?>
       | <v\.\S+\s[^<>]*> | <(?:{STAMP})> | \{{\\[^{{}}]*\}}""",
    re.VERBOSE | re.IGNORECASE,
)

_USUAL_FIELDS = "layer start end style name marginl marginr marginv effect text".split()  # noqa: SIM905
_ENTRY = re.compile(r"\s*(Format|Style|Dialogue|Comment):(.*)", re.IGNORECASE)


class Stamp(NamedTuple):
    """A time, and where it is written in the file's text."""

    seconds: float
    at: int
    length: int


class Subtitle(NamedTuple):
    start: Stamp
    end: Stamp
    lines: list[list[Word]]  # without times
    inner: tuple[Stamp, ...] = ()  # the times of words that are highlighted in turn


class Run(NamedTuple):
    """A stretch of a cue's text in one style."""

    text: str
    italic: bool
    speaker: str | None


def stamp_of(found: re.Match[str], group: int, line_at: int = 0) -> Stamp:
    text = re.sub(r"[,:](?=\d{3}$)|,", ".", found[group])
    seconds = round(from_clock(text.removeprefix("-")), 3)
    return Stamp(-seconds if text.startswith("-") else seconds, line_at + found.start(group), len(text))


def numbered_lines(source: str) -> Iterator[tuple[int, int, str]]:
    """Yield each line with its number, and its offset in the text."""
    at = 0
    for number, end in enumerate([*LINE_END.finditer(source), None], 1):
        yield number, at, source[at : end.start() if end else None].replace("\ufeff", " ").replace("\x1a", " ")
        at = end.end() if end else at


def lines_of(runs: Iterable[Run]) -> list[list[Word]]:
    """Split styled runs into lines of words. A word has the style of its first letter."""
    letters = [(letter, run) for run in runs for letter in normalised(run.text)]
    lines: list[list[Word]] = [[]]
    for is_space, group in groupby(letters, key=lambda pair: pair[0].isspace()):
        own = list(group)
        text = "".join(letter for letter, _ in own)
        run = next((r for letter, r in own if letter.isalnum()), own[0][1])
        if is_space:
            lines += [[]] if "\n" in text else []
        elif text := text.replace(JOINER, ""):
            lines[-1].append(Word(text, 0, 0, 1.0, speaker=run.speaker, italic=run.italic))
    return list(filter(None, lines))


def read_blocks(path: Path, source: str, is_vtt: bool) -> list[Subtitle]:
    """Parse SRT or WebVTT.

    Text after an empty line still belongs to its cue, unless it is a note or the next cue's name.
    """
    blocks: list[tuple[re.Match[str], int, _Body]] = []
    body: _Body = []
    is_note = has_numbers = False
    before = ""
    for number, at, line in numbered_lines(source):
        is_note = is_vtt and bool(line.strip()) and (is_note or (not before and bool(_NO_CUE.match(line))))
        if timing := _TIMING.match(line):
            has_numbers |= _drop_name(body, is_vtt, has_numbers or not blocks)
            body, is_note = [(at + timing.start(3), timing[3] or "\u200b")], False  # this line is not an empty one
            blocks.append((timing, at, body))
        elif not is_note:
            if _BROKEN_TIMING.match(_TAG.sub("", line)):
                example = "00:01:02,500 --> 00:01:04,000"
                raise InputError(f"{path} line {number} has no times such as {example}; correct it there")
            body.append((at, line))
        before = line
    return [_cue(*block, is_vtt) for block in blocks]


def _drop_name(body: _Body, is_vtt: bool, has_numbers: bool) -> bool:
    """Take the next cue's number or name from the end of these lines, if it is there."""
    filled = [index for index, (_, line) in enumerate(body) if line.strip()]
    if not filled:
        return False
    last = filled[-1]
    opens_block = last - 1 not in filled
    is_adjacent = last == len(body) - 1
    is_number = body[last][1].strip().isdecimal() and (opens_block or (is_adjacent and has_numbers))
    if is_number or (is_vtt and opens_block and is_adjacent):
        del body[last]
    return is_number


def _cue(timing: re.Match[str], at: int, body: _Body, is_vtt: bool) -> Subtitle:
    inner = [stamp_of(found, 1, place) for place, line in body for found in re.finditer(f"<({STAMP})>", line)]
    lines = lines_of(_runs("\n".join(line for _, line in body), is_vtt))
    return Subtitle(stamp_of(timing, 1, at), stamp_of(timing, 2, at), lines, tuple(inner))


def _runs(text: str, is_vtt: bool) -> Iterator[Run]:
    plain = html.unescape if is_vtt else str
    at, italic, speaker = 0, False, None
    for tag in _TAG.finditer(text):
        yield Run(plain(text[at : tag.start()]), italic, speaker)
        at = tag.end()
        name = (tag["name"] or "").lower()
        if name in ("i", "em"):
            italic = not tag["closes"]
        elif switch := re.search(r"\\i([01])", tag[0]):
            italic = switch[1] == "1"
        elif voice := re.fullmatch(r"</?v(?:\.\S+)?(.*)>", tag[0], re.DOTALL):
            speaker = " ".join(plain(voice[1]).replace(JOINER, "").split()) or None
            yield Run(("\n" if speaker else ""), italic, speaker)
        elif name in ("br", "rt"):
            yield Run("\n" if name == "br" else " ", italic, speaker)
    yield Run(plain(text[at:]), italic, speaker)


def read_ass(path: Path, source: str) -> list[Subtitle]:
    """Parse ASS or SSA. A comment becomes a cue without words, so that it keeps its place among the others."""
    cues = []
    names = _USUAL_FIELDS
    italic_styles = set()
    for number, at, line in numbered_lines(source):
        if line.strip().lower() == "[events]":
            names = _USUAL_FIELDS
        if not (entry := _ENTRY.match(line)):
            continue
        kind = entry[1].lower()
        values = entry[2].split(",", len(names) - 1)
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
