"""SRT and WebVTT: blocks of text under a line of times. Only known tags are markup, so `a <b and c> d` is all words.

The libraries for these lose words without an error, as where a cue has no number, or its text follows its times.
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from parakeet_cli.errors import InputError
from parakeet_cli.formats.read.subtitles.cues import JOINER, STAMP, Run, Subtitle, lines_of, numbered_lines, stamp_of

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


def read_blocks(path: Path, source: str, is_vtt: bool) -> list[Subtitle]:
    """Text after an empty line still belongs to the cue before it, unless it names the next cue, or is a note."""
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
    opens_block, is_adjacent = last - 1 not in filled, last == len(body) - 1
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
        at, name = tag.end(), (tag["name"] or "").lower()
        if name in ("i", "em"):
            italic = not tag["closes"]
        elif switch := re.search(r"\\i([01])", tag[0]):
            italic = switch[1] == "1"
        elif voice := re.fullmatch(r"</?v(?:\.\S+)?(.*)>", tag[0], re.DOTALL):
            speaker = " ".join(plain(voice[1]).replace(JOINER, "").split()) or None
            yield Run("\n" * bool(speaker), italic, speaker)
        elif name in ("br", "rt"):
            yield Run("\n" if name == "br" else " ", italic, speaker)
    yield Run(plain(text[at:]), italic, speaker)
