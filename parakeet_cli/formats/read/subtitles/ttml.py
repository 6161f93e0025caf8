"""Parsing TTML into cues. pysubs2's reader refuses times in frames or ticks, and skips nested divisions."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from parakeet_cli.errors import InputError, reason
from parakeet_cli.formats.read.subtitles.parsers import Run, Stamp, Subtitle, lines_of
from parakeet_cli.options import MAX_SECONDS

_CLOCK_TIME = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)(?::(\d+(?:\.\d+)?))?")
_OFFSET_TIME = re.compile(r"(\d+(?:\.\d+)?)(h|ms|m|s|f|t)")


def read_ttml(path: Path, source: str) -> list[Subtitle]:
    try:
        root = ElementTree.fromstring(source.strip())
        return list(_Document(root).cues_in(root, 0.0, math.inf, italic=False))
    except (ElementTree.ParseError, ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is not valid TTML ({reason(error)}); correct it there") from None


def _name(qualified: str) -> str:
    """Remove the namespace, which differs between TTML and its forerunner DFXP."""
    return qualified.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_name(key): value for key, value in element.items()}


class _Document:
    def __init__(self, root: Element) -> None:
        own = _attributes(root)
        numerator, denominator = map(float, own.get("frameRateMultiplier", "1 1").split())
        frame_rate = float(own.get("frameRate", 30)) * numerator / denominator
        tick_rate = float(own.get("tickRate", frame_rate if "frameRate" in own else 1))
        self._units = {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "f": 1 / frame_rate, "t": 1 / tick_rate}
        # A timecode counts frames, so its second is as long as that many frames.
        self._clock_second = denominator / numerator if own.get("timeBase") == "smpte" else 1.0
        styles = (_attributes(element) for element in root.iter() if _name(element.tag) == "style")
        self._font_styles = {style.get("id"): style["fontStyle"] for style in styles if "fontStyle" in style}

    def cues_in(self, element: Element, start: float, end: float, italic: bool) -> Iterator[Subtitle]:
        """Yield a cue for each paragraph. An element's times count from the start of its parent."""
        start, end = self._times(element, start, end)
        italic = self._is_italic(element, italic)
        if _name(element.tag) != "p":
            for child in (child for child in element if _name(child.tag) in ("body", "div", "p")):
                yield from self.cues_in(child, start, end, italic)
            return
        lines = lines_of(self._runs(element, italic))
        if end == math.inf and len(element):  # its spans have the times
            spans = [self._times(child, start, end) for child in element if _name(child.tag) == "span"] or [(0, end)]
            start, end = min(first for first, _ in spans), max(last for _, last in spans)
        if lines and end > MAX_SECONDS:
            raise ValueError(f"the cue that begins with {lines[0][0].text!r:.30} has no end")
        yield Subtitle(
            Stamp(round(start, 3), 0, 0), Stamp(round(min(end, MAX_SECONDS) if lines else start, 3), 0, 0), lines
        )

    def _times(self, element: Element, parent_start: float, parent_end: float) -> tuple[float, float]:
        own = _attributes(element)
        start = parent_start + self._seconds(own.get("begin", "0s"))
        ends = [parent_end]
        ends += [parent_start + self._seconds(own["end"])] if "end" in own else []
        ends += [start + self._seconds(own["dur"])] if "dur" in own else []
        return start, min(ends)

    def _seconds(self, text: str) -> float:
        if clock := _CLOCK_TIME.fullmatch(text.strip()):
            hours, minutes, seconds, frames = (float(part or 0) for part in clock.groups())
            return (3600 * hours + 60 * minutes + seconds) * self._clock_second + frames * self._units["f"]
        if offset := _OFFSET_TIME.fullmatch(text.strip()):
            return float(offset[1]) * self._units[offset[2]]
        raise ValueError(f"{text!r:.30} is not a time")

    def _is_italic(self, element: Element, inherited: bool) -> bool:
        own = _attributes(element)
        named = [self._font_styles[name] for name in own.get("style", "").split() if name in self._font_styles]
        font_style = own.get("fontStyle") or next(reversed(named), None)
        return font_style != "normal" if font_style else inherited

    def _runs(self, element: Element, italic: bool) -> Iterator[Run]:
        """Yield the text of a paragraph or a span. Only `br` breaks a line."""
        yield Run(re.sub(r"\s+", " ", element.text or ""), italic, None)
        for child in element:
            if _name(child.tag) == "br":
                yield Run("\n", italic, None)
            elif _name(child.tag) == "span":
                yield from self._runs(child, self._is_italic(child, italic))
            yield Run(re.sub(r"\s+", " ", child.tail or ""), italic, None)
