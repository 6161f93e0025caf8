"""docx: a paragraph for each turn, as "[0:12] Name: text", which qualitative research tools code by speaker."""

import io
import zipfile
from collections import Counter
from itertools import groupby
from pathlib import PurePath
from typing import Any

from parakeet_cli.events import Segment
from parakeet_cli.formats.style import EOU_MARK
from parakeet_cli.formats.write.paragraphs import ParagraphWriter, head_of


def _plain(text: str) -> str:
    """XML has no place for control characters."""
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
        properties, title = self._document.core_properties, _plain(PurePath(self._info.file or "").name)
        properties.author, properties.comments, properties.title = "", "", title[:255]
        for date in properties._element.xpath("dcterms:created | dcterms:modified"):  # the template's
            date.getparent().remove(date)
        for mode in self._document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
            mode.set(qn("w:val"), "15")  # today's Word
        self._languages: Counter[str] = Counter()
        if title:
            self._document.add_heading(title, 1)

    def _paragraph(self, segments: list[Segment]) -> None:
        paragraph = self._document.add_paragraph()
        paragraph.add_run(_plain(head_of(segments[0]))).bold = True
        for language, run in groupby(segments, key=lambda segment: segment.language):
            texts = [f" {segment.text}" + EOU_MARK * (segment.eou and self._style.eou) for segment in run]
            element = paragraph.add_run(_plain("".join(texts))).element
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
