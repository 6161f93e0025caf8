"""Recognising the timestamps and speakers' names around the words of a written transcript."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from parakeet_cli.units import from_clock

_CLOCK = r"\d+:\d\d(?::\d\d)?"
_TIME = rf"{_CLOCK}(?:[.,:;-]\d{{1,3}}(?![\d:]))?"
_SPAN = rf"{_TIME}(?:\s*(?:,|[-–—]+>?|→)\s*{_TIME})?"
_ENCLOSED = re.compile(rf"\[(?:[a-z]+ )?\s*{_SPAN}\s*\]|#{_SPAN}#|<{_SPAN}>|{{{_SPAN}}}")
_NAME = r"[^\W\d][\w.'’/-]*(?:,?\s[\w.'’/-]+){0,3}"
_LABEL = re.compile(rf"\s*({_NAME})(?:\s*(\([^()]*\)))?\s*:(?!//|(?<=\d:)\d)\s*")
_LONE_NAME = re.compile(rf"\[?({_NAME}(?:\s\([^()]*\))?)\]?:?")
# At the start of a line, beside the name there, or at its end.
_AT_AN_EDGE = (
    re.compile(rf"^(\s*)\(?({_SPAN})\)?(?:\s*[-–—|:](?=\s|$))?(?=\s|$)"),
    re.compile(rf"^(\s*\[?{_NAME}\]?:?)\s*(?:[-–—|]\s*)?\(({_SPAN})\)"),
    re.compile(rf"^(\s*{_NAME}:)\s+({_SPAN})(?=\s|$)"),
    re.compile(rf"^(.*?)\s+(?:[-–—|]\s+)?\(?({_SPAN})\)?(?=:|\s*$)"),
)
_RARE = 0.05  # of the lines
_NO_NAMES = re.compile(r"(note|warning|caution|title|chapter|part|episode|step|previously|subtitles|date)\b.*")


def is_time(text: str) -> bool:
    return bool(re.fullmatch(rf"\W*{_SPAN}\W*", text))


def is_name(text: str) -> bool:
    """Return True for a few words of which the first and the last begin with a capital or a digit."""
    words = text.partition("(")[0].split()
    has_capitals = bool(words) and not any(word[0].islower() for word in (words[0], words[-1]))
    return has_capitals and bool(_LONE_NAME.fullmatch(text)) and not _NO_NAMES.fullmatch(text.casefold())


def without_times(lines: Sequence[str]) -> list[str]:
    """Remove the timestamps, and add a colon to a name that stood alone with one.

    A time in brackets is always a timestamp. A bare time is one if other lines have times in the same place, and they
    run forwards.
    """
    bare = [_ENCLOSED.sub(" ", line) for line in lines]
    for edge in _AT_AN_EDGE:
        found = {index: match for index, line in enumerate(bare) if (match := edge.match(line))}
        if len(found) <= max(1, len(lines) * _RARE):  # then one after other words is spoken: "he ran it in 2:03:59"
            found = {index: match for index, match in found.items() if not match[1].strip() or _is_lone_name(match[1])}
        if _are_stamps([match[2] for match in found.values()], len(lines)):
            for index, match in found.items():
                bare[index] = match[1] + bare[index][match.end() :]
    for index, (line, following) in enumerate(pairwise(lines)):
        heads_a_turn = bare[index] != line and bare[index + 1] == following
        if heads_a_turn and _is_lone_name(bare[index]):
            bare[index] = f"{bare[index].strip().strip('[]: ')}:"
    return bare


def _is_lone_name(line: str) -> bool:
    name = line.strip().strip("[]: ")
    return is_name(name) and not name.endswith(".")


def _are_stamps(times: Sequence[str], line_count: int) -> bool:
    """Return True unless the times seem to be spoken ("at 10:30"), which are few, unordered and without seconds."""
    seconds = [from_clock(re.findall(_CLOCK, time)[0]) for time in times]
    has_seconds = all(re.match(r"\d+:\d\d[:.,]\d|0+:", time) for time in times)
    forwards = sum(a <= b for a, b in pairwise(seconds))
    return has_seconds or (len(times) > max(1, line_count * _RARE) and forwards >= 0.9 * (len(times) - 1))


def label_of(line: str) -> tuple[str, str]:
    """Split a line into the label before its colon, if any, and the rest. "(quietly)" is not part of a name."""
    if not (found := _LABEL.match(line)):
        return "", line
    role = found[2] if found[2] and found[2].istitle() and "." not in found[2] else ""
    return " ".join(f"{found[1]} {role}".split()), line[found.end() :]


def names_in(lines: Sequence[str]) -> set[str]:
    """Return the speakers' names, if the text begins with one or has one twice.

    In other texts, a colon is just a colon.
    """
    labels = [label_of(line) for line in lines]
    counts = Counter(label for label, _ in labels if label)
    first = labels[0][0] if labels else ""

    def may_be_one(label: str) -> bool:
        is_lower = label.islower() and " " not in label  # as those of `--conversation` are
        return is_name(label) or (is_lower and (first.islower() or counts[label] > 1))

    names = set(filter(may_be_one, counts))
    return names if first in names or any(counts[name] > 1 for name in names) else set()
