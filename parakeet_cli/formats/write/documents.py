"""Markdown and docx, which group sentences into paragraphs with a time and a speaker."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath
from typing import Any

from parakeet_cli.events import EndOfUtterance, Event, Segment
from parakeet_cli.formats.style import EOU_MARK, GAP_MARK, OVERLAP_MARK
from parakeet_cli.formats.write.writer import Writer
from parakeet_cli.units import whole_clock

# For each number of words, the pause that ends a paragraph of that length.
_PAUSES_BY_WORDS = {0: 2.0, 50: 1.0, 100: 0.5, 160: 0.0}
_LONG_TURN_WORDS = 100  # a shorter turn is one paragraph, whatever its pauses

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#$]")
_LIST_MARK = re.compile(r"^(\d*)([-+.)])")  # at the start of a paragraph
_OUR_MARKS = re.compile(rf"\\\[({GAP_MARK[1:-1]}|{OVERLAP_MARK[1:-1]})\\\](?= |$)")


class ParagraphWriter(Writer):
    def _begin(self) -> None:
        self._open: list[Segment] = []

    def write(self, event: Event) -> None:
        if isinstance(event, Segment):
            if self._open and _is_new(self._open, event):
                self._flush()
            self._open.append(event)
        elif isinstance(event, EndOfUtterance) and self._info.live:
            self._flush()

    def close(self, duration: float) -> None:
        self._flush()

    def _flush(self) -> None:
        segments, self._open = self._open, []
        if segments:
            self._paragraph(segments)

    def _paragraph(self, segments: list[Segment]) -> None:
        raise NotImplementedError

    def _head(self, segment: Segment) -> tuple[str, str]:
        """Return the time and the speaker that stand before a paragraph. Either may be empty."""
        name = None if self._style.no_names else speaker_of(segment)
        return "" if self._style.no_timestamps else f"[{whole_clock(segment.start)}]", f"{name}:" if name else ""


def speaker_of(segment: Segment) -> str | None:
    return segment.speaker or (None if segment.channel is None else f"Channel {segment.channel}")


def _is_new(paragraph: Sequence[Segment], segment: Segment) -> bool:
    """Return True if the segment begins a new paragraph. The page has the same rule."""
    words = sum(len(earlier.words) for earlier in paragraph)
    pause = max(segment.start - paragraph[-1].end, 0)
    is_another = speaker_of(segment) not in (None, speaker_of(paragraph[0]))
    if (chosen := segment.words[0].paragraph) is not None:
        return is_another or chosen
    is_long = words >= _LONG_TURN_WORDS or not speaker_of(paragraph[0])
    has_pause = any(words >= count and pause >= seconds for count, seconds in _PAUSES_BY_WORDS.items())
    return is_another or (is_long and has_pause)


def _escaped(text: str) -> str:
    """Escape Markdown. [inaudible] and [crosstalk] stay readable where they cannot begin a link."""
    return _OUR_MARKS.sub(r"[\1]", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


class MarkdownWriter(ParagraphWriter):
    def _begin(self) -> None:
        super()._begin()
        file = self._info.file or ""
        title = file if self._info.position is not None else PurePath(file).name
        if title := title if self._style.title is None else self._style.title:
            self._sink(f"# {_escaped(title)}\n\n")

    def _paragraph(self, segments: list[Segment]) -> None:
        time, name = self._head(segments[0])
        head = f"{time} {_escaped(name)}".strip()
        text = " ".join(_escaped(s.text) + (EOU_MARK if s.eou and self._style.eou else "") for s in segments)
        self._sink((f"**{head}** {text}" if head else _LIST_MARK.sub(r"\1\\\2", text)) + "\n\n")


def _plain(text: str) -> str:
    """Remove control characters, which XML cannot hold."""
    return "".join(letter for letter in text if letter.isprintable() or letter in "\xa0\u202f")


def _set_language(properties: Any, language: str) -> None:
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    for old in properties.findall(qn("w:lang")):
        properties.remove(old)
    properties.append(OxmlElement("w:lang", {qn("w:val"): _plain(language)}))


class DocxWriter(ParagraphWriter):
    def _begin(self) -> None:
        import docx
        from docx.oxml.ns import qn

        super()._begin()
        self._document = docx.Document()
        properties = self._document.core_properties
        title = _plain(PurePath(self._info.file or "").name if self._style.title is None else self._style.title)
        properties.author = ""
        properties.comments = ""
        properties.title = title[:255]
        for date in properties._element.xpath("dcterms:created | dcterms:modified"):  # the template's
            date.getparent().remove(date)
        for mode in self._document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
            mode.set(qn("w:val"), "15")  # today's Word
        self._languages: Counter[str] = Counter()
        if title:
            self._document.add_heading(title, 1)

    def _paragraph(self, segments: list[Segment]) -> None:
        paragraph = self._document.add_paragraph()
        if head := " ".join(self._head(segments[0])).strip():
            paragraph.add_run(_plain(head)).bold = True
        for language, run in groupby(segments, key=lambda segment: segment.language):
            texts = [f" {segment.text}" + (EOU_MARK if segment.eou and self._style.eou else "") for segment in run]
            text = _plain("".join(texts))
            element = paragraph.add_run(text if paragraph.runs else text.lstrip()).element
            if language:  # for the spelling checker
                _set_language(element.get_or_add_rPr(), language)
                self._languages[language] += len(texts)

    def close(self, duration: float) -> None:
        super().close(duration)
        for language, _ in self._languages.most_common(1):
            self._document.core_properties.language = language
            _set_language(self._document.styles.element.xpath(".//w:rPrDefault/w:rPr")[0], language)
        dated, undated = io.BytesIO(), io.BytesIO()  # the same transcript has to give the same bytes
        self._document.save(dated)
        with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
            for name in source.namelist():
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
        self._sink(undated.getvalue())
