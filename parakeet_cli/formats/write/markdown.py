"""Markdown: paragraphs, each with its time and speaker."""

import re
from pathlib import PurePath

from parakeet_cli.events import Segment
from parakeet_cli.formats.style import EOU_MARK, GAP_MARK, OVERLAP_MARK
from parakeet_cli.formats.write.paragraphs import ParagraphWriter, head_of

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#$]")
_OUR_MARKS = re.compile(rf"\\\[({GAP_MARK[1:-1]}|{OVERLAP_MARK[1:-1]})\\\](?= |$)")


def _escaped(text: str) -> str:
    """Our own marks are left readable, where they cannot begin a link."""
    return _OUR_MARKS.sub(r"[\1]", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


class MarkdownWriter(ParagraphWriter):
    def _begin(self) -> None:
        super()._begin()
        if self._info.file:
            title = self._info.file if self._info.position is not None else PurePath(self._info.file).name
            self._sink(f"# {_escaped(title)}\n\n")

    def _paragraph(self, segments: list[Segment]) -> None:
        time, space, name = head_of(segments[0]).partition(" ")
        head = time + space + _escaped(name)
        text = " ".join(_escaped(s.text) + EOU_MARK * (s.eou and self._style.eou) for s in segments)
        self._sink(f"**{head}** {text}\n\n")
