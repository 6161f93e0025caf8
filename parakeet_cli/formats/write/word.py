"""docx: a paragraph for each turn, as "[0:12] Name: text", which qualitative research tools code by speaker."""

import io
import zipfile
from pathlib import PurePath

from parakeet_cli.events import Segment
from parakeet_cli.formats.style import EOU_MARK
from parakeet_cli.formats.write.paragraphs import ParagraphWriter, head_of


def _plain(text: str) -> str:
    """XML has no place for control characters."""
    return "".join(letter for letter in text if letter.isprintable() or letter in "\xa0\u202f")


class DocxWriter(ParagraphWriter):
    def _begin(self) -> None:
        import docx

        super()._begin()
        self._document = docx.Document()
        properties, title = self._document.core_properties, _plain(PurePath(self._info.file or "").name)
        properties.author, properties.comments, properties.title = "", "", title[:255]
        if title:
            self._document.add_heading(title, 1)

    def _paragraph(self, segments: list[Segment]) -> None:
        paragraph = self._document.add_paragraph()
        paragraph.add_run(_plain(head_of(segments[0]))).bold = True
        paragraph.add_run(_plain("".join(f" {s.text}" + EOU_MARK * (s.eou and self._style.eou) for s in segments)))

    def close(self, duration: float) -> None:
        super().close(duration)
        dated, undated = io.BytesIO(), io.BytesIO()  # the same transcript has to give the same bytes
        self._document.save(dated)
        with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
            for name in source.namelist():
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
        self._sink(undated.getvalue())
